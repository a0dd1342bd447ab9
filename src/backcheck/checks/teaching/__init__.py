"""Learning from a person's verdicts on a few cells which others are wrong, and what is right."""
