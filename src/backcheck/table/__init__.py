"""Reading, typing, encoding and writing tables."""
