"""What checks report of a cell, and the one decision that is drawn from it."""
