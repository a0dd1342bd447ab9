"""Proposing rules from a table: a file for each kind that can be proposed."""
