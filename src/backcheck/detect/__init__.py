"""Detectors: how odd a row is, where to cut, and why."""
