"""Finding the series in a table, their times, and what to expect of each value."""
