"""Settings in a user's terms, solved for the bias that meets them."""
