"""A batch held against the earlier batches of its feed."""
