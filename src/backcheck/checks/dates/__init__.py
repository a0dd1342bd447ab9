"""Checks on a cell in a column of dates."""
