"""An estimator's constructor parameters as JSON values."""

import math
from collections.abc import Mapping, Set
from importlib import import_module
from typing import Any

import numpy as np

from backcheck.guard.budgets.costs import by_label
from backcheck.parts import Part, require, tag_of
from backcheck.store.records import Packer, unpack

# The only classes that a file can ask for. It gives the name, and never the module.
ESTIMATORS = (
    "BackgroundCheck",
    "BackgroundCheckRegressor",
    "ConfidentEnsemble",
    "Detector",
    "Discriminator",
    "EncodingEnsemble",
)


class _NotOurs(Exception):
    """A value that only pickle could hold, such as a splitter or a user's classifier."""


def is_ours(model: object) -> bool:
    name = type(model).__name__
    return name in ESTIMATORS and type(model) is estimator_class(name)


def estimator_class(name: str) -> Any:
    require(name in ESTIMATORS, "it names an unknown estimator")
    return getattr(import_module("backcheck"), name)


def pack_estimator(model: Any, packer: Packer) -> dict[str, Any]:
    """Parameters that are not plain values or our own are left out, to come back as defaults."""
    parameters = {}
    for name, value in model.get_params(deep=False).items():
        try:
            parameters[name] = _pack(value, packer)
        except _NotOurs:
            continue
    return {"estimator": type(model).__name__, "parameters": parameters}


def unpack_estimator(packed: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Any:
    parameters = {name: _unpack(value, arrays) for name, value in packed["parameters"].items()}
    return estimator_class(packed["estimator"])(**parameters)


def _pack(value: Any, packer: Packer) -> Any:
    match value:
        case np.generic():
            return _pack(value.item(), packer)
        case float() if not math.isfinite(value):
            return {"float": str(value)}
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray():
            return _pack(value.tolist(), packer)
        case list():
            return [_pack(item, packer) for item in value]
        case tuple():
            return {"tuple": _pack(list(value), packer)}
        case Set():
            return _pack(sorted(value, key=str), packer)
        case Mapping():
            return {"dict": _pack([list(pair) for pair in value.items()], packer)}
        case _ if hasattr(value, "iloc"):  # costs, as a pandas frame or series
            return _pack(by_label(value), packer)
        case Part() if type(value) in _biases().values():
            return {"bias": packer.pack(value)}
        case _ if is_ours(value):
            return pack_estimator(value, packer)
    raise _NotOurs


def _unpack(packed: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    match packed:
        case list():
            return [_unpack(item, arrays) for item in packed]
        case {"float": str(text)}:
            return float(text)
        case {"tuple": list(items)}:
            return tuple(_unpack(items, arrays))
        case {"dict": list(pairs)}:
            return dict(_unpack(pairs, arrays))
        case {"bias": {"type": str(name)} as bias}:
            return unpack(bias, _biases()[name], arrays)
        case {"estimator": str()}:
            return unpack_estimator(packed, arrays)
    require(not isinstance(packed, dict), "a parameter has an unknown form")
    return packed


def _biases() -> dict[str, type[Part]]:
    from backcheck.guard.bias import Affine, Constant

    return {tag_of(kind): kind for kind in (Affine, Constant)}
