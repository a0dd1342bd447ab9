"""Checks on what a cell says, as it is written."""
