"""Measurements that several checks report."""

import math

_FEW_GROUPS = 10


def agreeing(fitting: int, cells: int, most: float = math.inf) -> float:
    """The log of the cells that fit for each that does not, up to `most`."""
    return min(math.log(fitting / (cells - fitting + 1)), most)


def few(groups: int) -> float:
    """Where a column spells many things in several ways, its owner does not mind that."""
    return -math.log1p(groups / _FEW_GROUPS)
