"""Parts as JSON values, with each array set aside under a name."""

from collections.abc import Mapping
from typing import Any, get_origin

import msgspec
import numpy as np

from backcheck.checks.catalogue import BATCH_CHECKS, CHECKS
from backcheck.evidence.protocols import RowCheck, TableCheck
from backcheck.parts import Part, require, tag_of
from backcheck.store.archive import array_name


class Packer:
    """Gathers the arrays of the parts that it packs. An array used twice is kept once."""

    def __init__(self) -> None:
        self.arrays: list[np.ndarray] = []
        self._names: dict[int, str] = {}

    def pack(self, value: Part | np.ndarray) -> Any:
        return msgspec.to_builtins(value, enc_hook=self._set_aside, str_keys=True)

    def _set_aside(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"a model file cannot hold a {type(value).__name__}")
        if id(value) not in self._names:
            self._names[id(value)] = array_name(len(self.arrays))
            self.arrays.append(value)
        return self._names[id(value)]


def unpack(packed: Any, expected: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    """Rebuild a value of the type `expected`. Each part checks itself as it is built."""

    def build(wanted: Any, given: Any) -> Any:
        if wanted in (RowCheck, TableCheck):
            known = {tag_of(check): check for check in (*CHECKS, *BATCH_CHECKS)}
            require(given["type"] in known, f"it names an unknown check, {given['type']!r}")
            return unpack(given, known[given["type"]], arrays)
        require((get_origin(wanted) or wanted) is np.ndarray, "a field has an unknown type")
        require(isinstance(given, str) and given in arrays, "an array is missing")
        return arrays[given]

    return msgspec.convert(packed, expected, dec_hook=build, str_keys=True)
