"""Checks that compare a batch, as a whole, with the rows that a model was fitted on."""
