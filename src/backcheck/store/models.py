"""Saving and loading fitted detectors and guards."""

import os
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_type_hints

import msgspec

from backcheck.errors import InputError
from backcheck.store import archive
from backcheck.store.migrations import migrated
from backcheck.store.parameters import ESTIMATORS, is_ours, pack_estimator, unpack_estimator
from backcheck.store.records import Packer, unpack
from backcheck.table.sources.addresses import shown
from backcheck.table.sources.stores import fetched


class Manifest(msgspec.Struct):
    format: int  # as the file has it, before any migration
    written_by: str
    estimator: str
    parameters: dict[str, Any]
    borrowed: dict[str, str]  # what `load` must be handed -> its class name, for the message only
    fitted: dict[str, Any]


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write a fitted detector or guard to a file that holds no code.

    The file can hold some of the rows that the model was fitted on. A classifier, regressor,
    detector or bias function of your own is not in it: keep that yourself, and hand it to `load`.
    """
    if not is_ours(model):
        raise InputError(f"cannot save a {type(model).__name__}, only {', '.join(ESTIMATORS)}")
    if not hasattr(model, "fitted_"):
        raise InputError(f"this {type(model).__name__} is not fitted; call fit before save")
    packer = Packer()
    borrowed = model._borrowed() if hasattr(model, "_borrowed") else {}
    manifest = {
        "written_by": f"backcheck {version('backcheck')}",
        **pack_estimator(model, packer),
        "borrowed": {name: type(theirs).__name__ for name, theirs in borrowed.items()},
        "fitted": packer.pack(model.fitted_),
    }
    archive.write(Path(path), manifest, packer.arrays)


def load(
    path: str | os.PathLike[str],
    *,
    classifier: Any = None,
    regressor: Any = None,
    detector: Any = None,
    bias: Any = None,
) -> Any:
    """Read a model that `save` wrote. Nothing in the file is run or imported.

    For a guard built on your own classifier, regressor, detector or bias function, pass each one
    back, fitted as it was when the guard was saved.
    """
    with fetched(path) as file:
        model, manifest = load_our_part(Path(file))
    given = {"classifier": classifier, "regressor": regressor, "detector": detector, "bias": bias}
    theirs = {name: value for name, value in given.items() if value is not None}
    for name in manifest.borrowed.keys() - theirs.keys():
        raise InputError(
            f"{shown(path)} was saved without its {name}, a {manifest.borrowed[name]} of your own; "
            f"in Python, pass it back with load(path, {name}=...)"
        )
    for name in theirs.keys() - manifest.borrowed.keys():
        raise InputError(f"{shown(path)} does not take a {name}; leave that argument out")
    if theirs:
        model._take_back(**theirs)
    return model


def load_our_part(path: Path) -> tuple[Any, Manifest]:
    """The model without whatever it borrowed from its user, which is enough to describe it."""
    packed, arrays = archive.read(path)
    with archive.blamed_on(path):
        manifest = msgspec.convert(packed := migrated(packed, arrays), Manifest)
        model = unpack_estimator(packed, arrays)
        model.fitted_ = unpack(manifest.fitted, get_type_hints(type(model))["fitted_"], arrays)
    return model, manifest
