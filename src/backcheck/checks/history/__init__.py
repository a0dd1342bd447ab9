"""Judging a number against its own series."""
