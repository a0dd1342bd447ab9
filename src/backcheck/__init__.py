"""A linter for tables, and a guard that stops a model from guessing."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from backcheck.detect.detector import Detector as Detector
    from backcheck.detect.encoding.ensemble import EncodingEnsemble as EncodingEnsemble
    from backcheck.errors import BackcheckWarning as BackcheckWarning
    from backcheck.errors import InputError as InputError
    from backcheck.guard import bias as bias
    from backcheck.guard import metrics as metrics
    from backcheck.guard.background_check import BackgroundCheck as BackgroundCheck
    from backcheck.guard.confident_ensemble.ensemble import ConfidentEnsemble as ConfidentEnsemble
    from backcheck.guard.discriminator.estimator import Discriminator as Discriminator
    from backcheck.guard.regression.estimator import (
        BackgroundCheckRegressor as BackgroundCheckRegressor,
    )
    from backcheck.report import plots as plots
    from backcheck.store.models import load as load
    from backcheck.store.models import save as save
    from backcheck.workflows.check.api import check as check
    from backcheck.workflows.check.result import CheckResult as CheckResult
    from backcheck.workflows.drift.job import drift as drift
    from backcheck.workflows.evaluate.job import evaluate as evaluate
    from backcheck.workflows.fix.api import fix as fix
    from backcheck.workflows.new_classes.job import new_classes as new_classes
    from backcheck.workflows.scan.api import scan as scan
    from backcheck.workflows.scan.result import ScanResult as ScanResult

# Names load on first use, so that `backcheck --help` imports nothing heavy.
_HOMES = {
    "BackcheckWarning": "errors",
    "BackgroundCheck": "guard.background_check",
    "BackgroundCheckRegressor": "guard.regression.estimator",
    "Discriminator": "guard.discriminator.estimator",
    "ConfidentEnsemble": "guard.confident_ensemble.ensemble",
    "Detector": "detect.detector",
    "EncodingEnsemble": "detect.encoding.ensemble",
    "InputError": "errors",
    "check": "workflows.check.api",
    "CheckResult": "workflows.check.result",
    "drift": "workflows.drift.job",
    "evaluate": "workflows.evaluate.job",
    "fix": "workflows.fix.api",
    "new_classes": "workflows.new_classes.job",
    "ScanResult": "workflows.scan.result",
    "load": "store.models",
    "save": "store.models",
    "scan": "workflows.scan.api",
}
_MODULES: dict[str, str] = {
    "bias": "guard.bias",
    "metrics": "guard.metrics",
    "plots": "report.plots",
}

__all__ = sorted([*_HOMES, *_MODULES])
if not find_spec("matplotlib"):  # or `import *` and `help` would fail for want of an extra
    __all__.remove("plots")


def __getattr__(name: str) -> Any:
    if name == "plots" and not find_spec("matplotlib"):
        raise ModuleNotFoundError("bc.plots needs the extra plots: pip install matplotlib")
    if name in _MODULES:
        return import_module(f"{__name__}.{_MODULES[name]}")
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
