"""What a spreadsheet shows where a formula has failed, and saves in a text file as well.

#N/A is not among these. People enter it on purpose to mean no value, so it is a blank.
"""

import re

# Excel's and LibreOffice's, in English, German, French and Spanish, and Google's #ERROR!.
SHEET_ERROR = (
    r"#[¡¿]?(?:DIV/0|REF|VALUE|NAME|NUM|NULL|SPILL|CALC|FIELD|BLOCKED|CONNECT|ERROR"
    r"|BEZUG|WERT|ZAHL|VALEUR|NOM|NOMBRE|NUL|VALOR|NULO)[!?]|Err:5[0-9]{2}"
)
_SHEET_ERROR = re.compile(SHEET_ERROR)


def is_sheet_error(text: str) -> bool:
    """
    >>> [is_sheet_error(text) for text in ["#DIV/0!", "#NAME?", "#N/A", "#WOW!"]]
    [True, True, False, False]
    """
    return bool(_SHEET_ERROR.fullmatch(text))
