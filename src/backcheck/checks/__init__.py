"""Checks that find wrong cells, a file each, and the table of suspect cells that they fill."""
