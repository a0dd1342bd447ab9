"""Find the rows that don't belong, say why, and stop classifiers from guessing."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `backcheck --help` imports nothing heavy.
_HOMES = {
    "BackcheckWarning": "errors",
    "BackgroundCheck": "guard.check",
    "Discriminator": "guard.discriminator",
    "ConfidentEnsemble": "guard.ensemble",
    "Detector": "detect.detector",
    "EncodingEnsemble": "detect.encoding.ensemble",
    "InputError": "errors",
    "drift": "workflows.drift.job",
    "evaluate": "workflows.evaluate.job",
    "new_classes": "workflows.new_classes.job",
    "ScanResult": "workflows.scan.result",
    "load": "store.models",
    "save": "store.models",
    "scan": "workflows.scan.job",
}
_MODULES: dict[str, str] = {
    "bias": "guard.bias",
    "metrics": "guard.metrics",
    "plots": "report.plots",
}

__all__ = sorted([*_HOMES, *_MODULES])


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
