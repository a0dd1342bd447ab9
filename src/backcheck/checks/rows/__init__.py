"""Checks on whole rows, and on the file that holds them."""
