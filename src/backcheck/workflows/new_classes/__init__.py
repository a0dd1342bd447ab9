"""Unfamiliar rows, grouped into candidate classes."""
