"""Whole jobs, from a file or a frame to a result."""
