"""What kind each column is, and a table's cells as the numbers that models work on."""
