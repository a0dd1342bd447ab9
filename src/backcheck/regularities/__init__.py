"""What the cells of a column, or of several, have in common. Checks and rules build on it."""
