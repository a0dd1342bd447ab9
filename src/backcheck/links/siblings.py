"""What files of one header say of each other's values."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from backcheck.links.codes import are_among, coded
from backcheck.links.tables import Tables
from backcheck.parts import Mask

# These doubt a value for being unlike its column, which a small file knows little of.
_OF_RARITY = ["misspelt", "unknown_word", "misshapen", "symbol", "punctuation", "precision"]
_WITNESSES = 3  # rows of other files, none of them doubted


def vouched(tables: Tables, cells: Mapping[str, pl.DataFrame]) -> Iterator[tuple[str, Mask]]:
    """For each table's suspect cells, those whose value is an ordinary one in its siblings."""
    codes = {}
    for name, own in cells.items():
        if tables.siblings[name][1:] and len(own):
            codes[name] = coded([own["value"]])[0]
    for name, own_codes in codes.items():
        own, is_vouched = cells[name], np.zeros(len(own_codes), np.bool_)
        is_rare = own["kind"].is_in(_OF_RARITY) & own["column"].is_not_null()
        for column in own["column"].filter(is_rare).unique():
            at = np.flatnonzero((is_rare & (own["column"] == column)).to_numpy())
            wanted, witnesses = own_codes[at], np.zeros(len(at), np.int64)
            for other in tables.siblings[name]:
                values = tables.profiles[other].columns[column]
                if other != name and values.distinct:
                    is_held = are_among(wanted, values.codes)
                    if other in codes:
                        is_there = (cells[other]["column"] == column).fill_null(False).to_numpy()
                        is_held &= ~np.isin(wanted, codes[other][is_there])
                    counts = values.counts.take(values.codes.searchsorted(wanted), mode="clip")
                    witnesses += counts * is_held
            is_vouched[at] = witnesses >= _WITNESSES
        yield name, is_vouched
