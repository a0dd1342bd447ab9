"""Peer groups: for each cell, the fitted rows that it should be compared with."""
