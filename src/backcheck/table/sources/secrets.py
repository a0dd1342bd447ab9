"""Where an address or a connection string can hold a secret, and such texts without it."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from backcheck.table.text import printable

# A `Path` keeps only one of an address's two slashes. A single letter is a drive, not a scheme.
_SLASHES = r"(?<=\w\w)://?"
# Elsewhere the name before an @ may be a token. In Azure's addresses it is the container.
_NAMED_LOGINS = r"(?:postgres(?:ql)?(?:\+\w+)?|az|abfss?)"
_PATTERNED = r"(?:s3a?|gs|gcs|az|abfss?)"  # in whose addresses a ? may be a wildcard
_SECRET_NAMES = (
    r"(?:[\w.-]*(?:password|passwd|passphrase|pwd|secret|token|signature|credentials?"
    r"|(?:account|access|api|private|secret)[_-]?key)|sig|pass)"
)
_QUERY = r"(\?[^/\s]*=.*)"
# After a slash such a name is likelier a folder of a split table, as in token=ETH/.
_SETTING = rf"(?:(?<![\w./-]){_SECRET_NAMES}|/password)\s*=(?!\*\*\*(?!\w))(.+)"
# A password may hold any sign, so each of these runs as far as it can.
_PLACES = [
    rf"{_SLASHES}[^:/]*(:.*)@",  # scheme://name:password@host
    rf"{_SLASHES}[^:/@\[\s]*(:(?!\d*(?:[/?#,;'\")\s]|$))[^@]*)$",  # the same, cut off before the @
    rf"(?<![\w+.-])(?!{_NAMED_LOGINS}:)[\w+.-]+{_SLASHES}((?:[^:/]*:.*|[^/]*)@)",  # a whole login
    r"(?:^|[\s'\"(=])(?:[\w.@-]{2,})?(:(?![/\\\s]).*)@",  # name:password@host, and Oracle's JDBC
    rf"(?<![\w+.-])(?!{_PATTERNED}:)[\w+.-]+{_SLASHES}[^?]*(\?.*)",  # settings
    rf"\bhttps?{_SLASHES}(?:[^:/]*:.*@)?[^/#]+([/#].*)",  # the path of a link to share is its key
    _QUERY,
    _SETTING,
]
_PATTERNS = [re.compile(place, re.I | re.S) for place in _PLACES]
_ADDRESS = re.compile(rf"[\w+.-]+{_SLASHES}[^\s'\"]*[^\s'\":,.)]")


def without_secrets(text: str) -> str:
    """Each pattern sees the whole text, since a password may hold what another one looks for.

    >>> without_secrets("host=db password='a b' dbname=shop")
    'host=db password=***'
    >>> without_secrets("https://lake.example/orders.csv?X-Amz-Signature=4f2a")
    'https://lake.example'
    """
    matches = (found for pattern in _PATTERNS for found in pattern.finditer(text))
    hidden = {at for found in matches for at in range(*found.span(1))}
    kept = "".join(letter for at, letter in enumerate(text) if at not in hidden)
    return kept + "***" * (bool(hidden) and kept.endswith("="))


def scrubbed(message: str, given: Iterable[str] = ()) -> str:
    """A message that may repeat an address, such as a library's or one of those `given`.

    >>> scrubbed('no answer from "http://ana:hush@lake:9000/shop?sig=4f2a" in time')
    'no answer from "http://lake:9000" in time'
    """
    for text in given:
        for form in (text, printable(text), repr(text)[1:-1], str(PurePath(text))):
            message = message.replace(form, without_secrets(form))
    message = _ADDRESS.sub(lambda found: without_secrets(found[0]), message)
    return re.sub(_SETTING, lambda found: without_secrets(found[0]), message, flags=re.I)


def holds_secret(text: str) -> bool:
    return without_secrets(text) != text


def has_query(address: str) -> bool:
    """Whether settings follow a ?, as opposed to the rest of a pattern."""
    return bool(re.search(_QUERY, address))


def names_secret(text: str) -> bool:
    """Whether this holds a setting such as password=."""
    return bool(re.search(_SETTING, text, re.I))
