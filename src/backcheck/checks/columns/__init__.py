"""Checks on a cell against the other columns of its row."""
