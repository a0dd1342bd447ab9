"""Telling a line of units, which instruments and statistics offices put under the header."""

import re
from collections.abc import Sequence

_SYMBOL = (
    r"(?:[kMGmcdhnµμu]?(?:m|g|l|L|s|t|Hz|W|Wh|V|A|Ah|J|N|Pa|bar|mol|M|B|cal)|K|C|F|h|hr|min|sec|d|yr"
    r"|in|ft|mi|lbs?|oz|gal|psi|mph|kph|kn|kt|rpm|bpm|ppm|ppb|dB|mmHg|pcs|deg ?[CF]?|[A-Z]{3}"
    r"|(?i:(?:second|minute|hour|day|week|month|year|degree|met(?:er|re)|count|unit|percent)s?))"
)
_UNIT = re.compile(
    rf"[(\[].*[)\]]|.*[%‰°€$£¥²³Ω].*|{_SYMBOL}(?:\^?-?[0-9])?(?:[ /*·.]{_SYMBOL}(?:\^?-?[0-9])?)*"
    r"|(?i:(?:yy|mm|dd|hh|ss|[-/:. t])+)"
)
_LONGEST = 24


def are_units(over_values: Sequence[str], others: Sequence[str]) -> bool:
    """From a row's filled cells, none of them a value: those in columns of values, and the rest.

    >>> are_units(["kg", "m/s", "knots"], []), are_units(["twelve"], []), are_units(["g"], ["Ann"])
    (True, False, False)
    """
    units = sum(map(_is_unit, over_values))
    if units == 1:  # alone, it may be a slip in an ordinary row
        return len(over_values) == 1 and all(map(_is_unit, others))
    return units > 0 and 2 * units >= len(over_values)


def _is_unit(cell: str) -> bool:
    return len(cell) <= _LONGEST and bool(_UNIT.fullmatch(cell))
