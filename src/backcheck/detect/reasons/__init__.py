"""Why a row is odd, in a sentence that a filter can check."""

from backcheck.detect.reasons.explainer import Explainer

__all__ = ["Explainer"]
