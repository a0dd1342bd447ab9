"""Copies of a table in its own format, which differ from it only in the cells that were edited."""
