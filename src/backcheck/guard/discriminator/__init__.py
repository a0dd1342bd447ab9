"""The Background Check paper's discriminative approach."""
