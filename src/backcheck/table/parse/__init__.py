"""What a cell's text means: numbers, dates, times and blanks, as people write them."""
