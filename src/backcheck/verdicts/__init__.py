"""A person's verdicts: reading them, finding their cells, and what they teach about others."""
