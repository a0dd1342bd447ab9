"""Fitted state as plain records, which a model file can hold without pickle."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Indices = NDArray[np.int32]
Mask = NDArray[np.bool_]
Value = TypeVar("Value")


class Part(msgspec.Struct, frozen=True, eq=False, dict=True, forbid_unknown_fields=True):
    """A record of JSON values, arrays and other parts. Its `tag` and fields are the file format.

    A constant that scoring uses is a field with a default. A saved model then keeps its own value,
    and its answers, when the default is tuned again.

    Kernels check no bounds, so `__post_init__` must check every shape and index that one uses. It
    runs after a fit and after a load alike, so it must not check what only fitting decides.
    """


def tag_of(part: Any) -> str:
    return str(part.__struct_config__.tag)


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


def require_positive(*constants: Any) -> None:
    require(all(np.all((c > 0) & (c < 2**30)) for c in constants), "a constant is out of range")


def require_within(indices: np.ndarray, low: int, stop: int) -> None:
    require(np.all((indices >= low) & (indices < stop)), "an index is out of range")


class lazy(Generic[Value]):
    """`functools.cached_property` with no lock; at worst, two threads both do the work.

    In Python 3.11 that holds one lock for all instances of a class, so threads would take turns,
    and a child forked meanwhile would wait for ever.
    """

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> Value:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self.compute.__name__] = self.compute(instance)
        return value
