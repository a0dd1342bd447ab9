"""Rules that a person states in a file, and drafting that file from a table."""
