"""The Background Check paper's voting ensemble."""
