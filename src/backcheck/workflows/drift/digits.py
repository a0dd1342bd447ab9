"""Figures side by side, with the digits that it takes to see how they differ."""

import math
from collections.abc import Iterable

from backcheck.report.wording import number, percent

FEWEST, MOST = 4, 14  # past the most, a difference is rounding error


def distinctly(values: Iterable[float]) -> list[str]:
    """
    >>> distinctly([40.7512, 40.7534]), distinctly([1.23456, 9, 9]), distinctly([0.1 + 0.2, 0.3])
    (['40.7512', '40.7534'], ['1.235', '9', '9'], ['0.3', '0.3'])
    """
    values = [float(f"{value:.{MOST}g}") for value in values]
    span, fewest = max(values) - min(values), FEWEST
    if 0 < span < math.inf:
        # Two digits of the span, or rounding could make a hair's difference look like all of it.
        fewest = max(fewest, math.ceil(math.log10(max(map(abs, values)) / span)) + 1)
    for digits in range(min(fewest, MOST), MOST + 1):
        texts = [number(value, digits) for value in values]
        if len(set(texts)) == len(set(values)):
            break
    return texts


def shares_apart(first: float, second: float) -> tuple[str, str]:
    """
    >>> shares_apart(0.3, 0.5), shares_apart(0.331, 0.334), shares_apart(0.25, 0.25)
    (('30%', '50%'), ('33.1%', '33.4%'), ('25%', '25%'))
    """
    rough = percent(first), percent(second)
    finer = ((f"{first:.{digits}%}", f"{second:.{digits}%}") for digits in (1, 2))
    return next((pair for pair in (rough, *finer) if pair[0] != pair[1]), rough)
