"""How a batch differs from the rows that a model was fitted on."""
