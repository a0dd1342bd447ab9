"""A code or address that breaks the rules of its format."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Self

from backcheck import words
from backcheck.evidence.measures import agreeing
from backcheck.evidence.suspects import Suspects
from backcheck.knowledge.formats import FAILS_CHECK, FORMATS, Format
from backcheck.parts import Part, require
from backcheck.regularities.shapes import tidied
from backcheck.regularities.texts import column_texts, columns_of, format_in
from backcheck.table.schema.encoded import EncodedTable

_KEPT_HABITS = 20
_ALL_BUT_SLIPS = 0.98  # among more unknown codes, one is a swap from a known one by chance
_REMARK = re.compile(r"[^\W\d_]{3} [^\W\d_]{2}|\)$")


class Usual(NamedTuple):
    format: str
    valid: int  # cells
    filled: int
    repeated: dict[str, int]  # the commonest invalid texts, with their cells


class Invalid(Part, tag="invalid", frozen=True):
    """In a column of one known format, a value is malformed or fails its check digit.

        issn is 2045-2323, which fails its check digit; 1,990 of 2,000 values are valid

    It knows email and web addresses, DOIs, ISSNs, ISBNs, barcodes, CAS numbers, ORCIDs, ISINs,
    IBANs, UUIDs, colours, postal codes of five digits, and the codes of countries and currencies.
    Any valid layout is right, however rare, and so is a list of valid values. A remark, or a code
    of another sort, is odd at most.
    """

    rows: int
    columns: dict[str, Usual]

    def __post_init__(self) -> None:
        for one in self.columns.values():
            require(one.format in FORMATS, "an unknown format")
            require(0 < one.valid <= one.filled < 2**62, "a count is out of range")
            require(all(0 < count < 2**62 for count in one.repeated.values()), "a bad count")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        columns = {}
        for column in columns_of(table):
            if name := format_in(table, column):
                counts, is_valid = column_texts(table, column).counts, FORMATS[name].is_valid
                others = Counter({text: n for text, n in counts.items() if not is_valid(text)})
                repeated = {text: n for text, n in others.most_common(_KEPT_HABITS) if n > 1}
                filled = sum(counts.values())
                columns[column] = Usual(name, filled - others.total(), filled, repeated)
        return cls(len(table), columns) if columns else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        values = "sampled values" if self.rows < table.fitted_rows else "values"
        for column, usual in self.columns.items():
            own, is_valid = column_texts(table, column), FORMATS[usual.format].is_valid
            reports = [
                _report(column, text, usual, values) if text and not is_valid(text) else None
                for text in own.texts
            ]
            yield from own.with_rows(enumerate(reports))


def _report(column: str, text: str, usual: Usual, values: str) -> Suspects:
    known = FORMATS[usual.format]
    tail = known.tail and known.tail.search(text)
    is_laid_out, meant = known.items(text) is not None and not tail, _meant(text, known)
    fault = known.disproof if is_laid_out else f"is not {known.called}"
    if tail and meant:
        fault = f"is {known.called} with {tail[0]} after it"
    is_meant = meant is not None or (known.sign.search(text) and not _REMARK.search(text))
    is_alone = usual.valid >= _ALL_BUT_SLIPS * usual.filled
    measures = {"seldom": -math.log(usual.repeated.get(text, 1))}
    if is_meant and not is_laid_out:
        measures["agreeing"] = agreeing(usual.valid, usual.filled, 5)
        measures["is_mended_by_marks"] = meant is not None
    elif is_laid_out and known.disproof != FAILS_CHECK:
        measures["agreeing"] = agreeing(usual.valid, usual.filled, 5)
    return Suspects(
        None,
        column,
        cause=f"{column} {fault if is_laid_out else 'is misshapen'}",
        reason=f"{column} is {words.text(text)}, which {fault}; "
        f"{usual.valid:,} of {usual.filled:,} {values} are valid",
        measures=measures,
        sort="unknown" if is_laid_out else "layout" if is_meant else "something else",
        expected=meant,
        proposal=meant,
        peers=usual.filled,
        matches=usual.valid,
        usual="are valid",
    ).clear_if(fault == FAILS_CHECK or (is_laid_out and meant is not None and is_alone))


def _meant(text: str, known: Format) -> str | None:
    if known.layout.fullmatch(text) and known.proof and len(text) == 3:
        swaps = filter(known.proof, {text[1] + text[0] + text[2], text[0] + text[2] + text[1]})
        return found[0] if len(found := list(swaps)) == 1 else None
    text = known.tail.sub("", text) if known.tail else text
    candidates = tidied(text), tidied(text).replace(" ", "")
    return next(
        (one for one in candidates if known.layout.fullmatch(one) and known.is_valid(one)), None
    )
