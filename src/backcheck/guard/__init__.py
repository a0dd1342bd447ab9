"""Background Check: a classifier and a detector joined into a guard."""
