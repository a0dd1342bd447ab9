"""Writing a mended copy of a table, and a log that can undo it."""
