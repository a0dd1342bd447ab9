"""Measurements that several checks report."""

import math


def agreeing(fitting: int, cells: int, most: float = math.inf) -> float:
    """The log of the cells that fit for each that does not, up to `most`."""
    return min(math.log(fitting / (cells - fitting + 1)), most)
