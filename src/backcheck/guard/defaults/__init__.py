"""The classifier and detector that a guard uses when its caller brings none."""
