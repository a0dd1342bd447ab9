"""Countries and currencies by their names and codes, from the lists of ISO 3166 and ISO 4217."""

import re
from functools import cache


def is_country_code(code: str) -> bool:
    """Also one that was withdrawn, or is only reserved, as UK is."""
    from langcodes import tag_is_valid
    from langcodes.data_dicts import TERRITORY_REPLACEMENTS

    return tag_is_valid(f"und-{code}") if len(code) == 2 else code.lower() in TERRITORY_REPLACEMENTS


def is_currency_code(code: str) -> bool:
    from iso4217 import raw_table

    return code in raw_table


@cache
def country_names() -> dict[str, str]:
    """In English and in small letters, each with its code."""
    from iso3166 import countries

    names = {
        name.casefold(): one.alpha2 for one in countries for name in (one.name, one.apolitical_name)
    }
    short: dict[str, set[str]] = {}
    for name, code in names.items():
        short.setdefault(re.split(r", | \(| of (?:america|great)", name)[0], set()).add(code)
    return {name: codes.pop() for name, codes in short.items() if len(codes) == 1} | names


def country_of(text: str) -> str | None:
    """
    >>> [country_of(text) for text in ["USA", "U.S.", "UNITED STATES", "Us", "Korea"]]
    ['US', 'US', 'US', None, None]
    """
    from iso3166 import countries_by_alpha2, countries_by_alpha3

    code = text.replace(".", "").replace("UK", "GB") if len(text) <= 6 else ""
    known = countries_by_alpha2.get(code) or countries_by_alpha3.get(code)
    return known.alpha2 if known else country_names().get(text.casefold())
