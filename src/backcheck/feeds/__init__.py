"""A feed's batches: their statistics, how those move, and what broke when one moves too far."""
