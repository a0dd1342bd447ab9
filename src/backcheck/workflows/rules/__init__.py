"""`backcheck rules`: drafting rules, trying them on past batches, and exporting them."""

from backcheck.workflows.rules.job import draft_rules

__all__ = ["draft_rules"]
