"""The categorical ensemble of Thomas and Judith (2020): two encodings times five detectors."""

from backcheck.detect.encoding.ensemble import EncodingEnsemble

__all__ = ["EncodingEnsemble"]
