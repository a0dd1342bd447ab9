"""Where a table lives, such as a file, a folder or a frame, and its rows in batches."""
