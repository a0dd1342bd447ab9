"""A relation between columns, written and computed as a person would."""

from collections.abc import Sequence

import numpy as np

from backcheck.detect.reasons import words
from backcheck.parts import Floats


def written(names: Sequence[str], weights: Floats, logged: bool) -> str:
    """
    >>> written(["tip", "fare"], np.array([-1.0, 2.5]), logged=False)
    '2.5 * fare - tip'
    >>> written(["hours", "miles"], np.array([-1.0, 1.0]), logged=True)
    'miles / hours'
    """
    formula = ""
    for weight, name in sorted(zip(weights, names, strict=True), key=lambda term: term[0] < 0):
        size = words.number(abs(weight))
        if logged:
            sign = (" * " if formula else "") if weight > 0 else (" / " if formula else "1 / ")
            formula += sign + (name if size == "1" else f"{name}^{size}")
        else:
            sign = (" + " if formula else "") if weight > 0 else (" - " if formula else "-")
            formula += sign + (name if size == "1" else f"{size} * {name}")
    return formula


def computed(terms: Floats, weights: Floats, logged: bool) -> Floats:
    """`terms` has a row for each weight."""
    with np.errstate(all="ignore"):
        if logged:
            return np.prod(np.where(terms > 0, terms, np.nan) ** weights[:, None], axis=0)
        return (terms * weights[:, None]).sum(axis=0)


def gaps(own: Floats, totals: Floats, logged: bool) -> Floats:
    """Sorted ratios or differences, less the rounding error that would hide an exact relation."""
    with np.errstate(all="ignore"):
        found = own / totals if logged else own - totals
        size = 1.0 if logged else max(float(np.nanmedian(np.abs(own))), 1e-100)
        found = np.round(found, 9 - int(np.log10(size)))
    return np.sort(found[np.isfinite(found)])
