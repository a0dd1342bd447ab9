"""When something is too common in a table to be a slip."""

_LEAST_ROWS, _LEAST_SHARE = 10, 0.02


def habit_rows(rows: int) -> float:
    """Nobody makes the same slip in this many of so many rows."""
    return max(_LEAST_ROWS, _LEAST_SHARE * rows)
