"""Checks on what a spreadsheet or an export did to a table."""
