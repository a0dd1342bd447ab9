"""Checks on what should add up."""
