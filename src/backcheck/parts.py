"""Fitted state as plain records, which a model file can hold without pickle."""

from typing import Any

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Mask = NDArray[np.bool_]


class Part(msgspec.Struct, frozen=True, eq=False, tag=True, dict=True, forbid_unknown_fields=True):
    """A record of JSON values, arrays and other parts. Its name and fields are the file format.

    Kernels check no bounds, so `__post_init__` must check every shape and index that one uses.
    It runs after a fit and after a load alike.
    """


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def require_array(array: np.ndarray, dtype: DTypeLike, *shape: int | None) -> None:
    """Check dtype, layout and shape. `None` stands for any length."""
    require(array.dtype == dtype and array.flags.c_contiguous, "an array has the wrong type")
    require(
        array.ndim == len(shape)
        and all(want in (None, have) for want, have in zip(shape, array.shape, strict=True)),
        "an array has the wrong shape",
    )


def require_within(indices: np.ndarray, low: int, stop: int) -> None:
    require(np.all((indices >= low) & (indices < stop)), "an index is out of range")
