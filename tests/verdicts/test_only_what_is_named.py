"""Whatever verdicts are given, and however the rows have moved, they change what they name."""

import random
import warnings

import polars as pl
import pytest

import backcheck as bc
from backcheck.verdicts.file import COLUMNS


def drawn(draw, suspects):
    """Verdicts of each sort, none of which is given twice."""

    def said(**named):
        value = draw.choice([None, None, "'", f"v{draw.random():.3}"])
        return named | {"verdict": draw.choice(["fine", "wrong", "wrong"]), "value": value}

    texts = sorted({(one["cause"], one["value"] or "'") for one in suspects})
    causes = sorted({cause for cause, _ in texts})
    cells = draw.sample(suspects, len(suspects) // 4)
    return [
        *(said(cause=cause) | {"value": None} for cause in causes if draw.random() < 0.4),
        *(said(cause=cause, was=was) for cause, was in texts if draw.random() < 0.3),
        *(said(**{name: one[name] for name in ("row", "fingerprint")}) for one in cells),
    ]


def wanted(table, suspects, verdicts):
    """By the manual's table of verdicts."""
    rows = table.to_dicts()
    by_name = {(v.get("fingerprint"), v.get("cause"), v.get("was")): v for v in verdicts}
    for one in suspects:
        names = [
            (one["fingerprint"], None, None),
            (None, one["cause"], one["value"] or "'"),
            (None, one["cause"], None),
        ]
        new = one["fix"]
        if said := next(filter(None, map(by_name.get, names)), None):
            new = said["value"] or new or one["suggestion"] if said["verdict"] == "wrong" else None
        if new is not None:
            rows[one["row"]][one["column"]] = None if new == "'" else new
    return pl.DataFrame(rows, table.schema)


@pytest.fixture(scope="module")
def spoilt(beers):
    table = beers[0].clone()
    slips = ["denver", "Denver ", "Dnever", "Chicgo", "CHICAGO", "San  Diego", "Portlnad"]
    for at in range(14):
        table[7 * at, "city"] = slips[at % len(slips)]
        table[200 + at, "state" if at % 2 else "price"] = ["free", "TX", "n.k.", "CO"][at % 4]
    return table


@pytest.mark.parametrize("seed", range(4))
def test_a_fix_is_what_the_verdicts_name(spoilt, seed):
    draw, suspects = random.Random(seed), bc.scan(spoilt).cells.drop_nulls("column").to_dicts()
    assert len(suspects) > 20
    verdicts = drawn(draw, suspects)
    for one in verdicts if seed % 2 else ():
        one |= {"row": len(spoilt) - 1 - one["row"]} if "row" in one else {}  # as before a sort
    with warnings.catch_warnings(action="ignore"):
        fixed = bc.fix(spoilt, verdicts=pl.from_dicts(verdicts, COLUMNS, infer_schema_length=None))
    assert fixed.table.equals(wanted(spoilt, suspects, verdicts))
