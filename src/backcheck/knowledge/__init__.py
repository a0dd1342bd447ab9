"""What an analyst knows without the table: words, formats, and what a header says."""
