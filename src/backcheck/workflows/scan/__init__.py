"""Scanning a table: scores, the cut, reasons and findings."""
