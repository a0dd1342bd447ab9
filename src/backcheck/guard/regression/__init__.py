"""The guard of a model that predicts a number."""
