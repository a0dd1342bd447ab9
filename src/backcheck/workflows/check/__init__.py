"""A linter's run over any number of tables: the checks and rules, and no detector."""
