"""Plots and HTML pages, from plain tables of results."""
