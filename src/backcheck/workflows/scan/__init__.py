"""Scanning a table. `job` is the whole line of data, and the other files are its steps."""
