"""How well a guard or a detector does on a labelled table."""
