"""Which cell of a row is the wrong one."""

import numpy as np

from backcheck.detect.peers.model import CellModel, Verdicts
from backcheck.detect.peers.rarity import SURELY_WRONG
from backcheck.parts import Floats, Ints
from backcheck.table.cells import State

ODD_CELL = 2.5  # in nats; a row with no cell this surprising is odd only as a whole

_SUSPECTS = 4
_ALWAYS_SUSPECT = 6.0
_OWN_SURPRISE = 0.25  # settles a tie between two cells that clash
_PLAUSIBLE = 0.4  # a suspect has at least this share of the row's greatest surprise


def culprits(
    model: CellModel, values: Floats, states: np.ndarray, verdicts: Verdicts, expected: Floats
) -> Ints:
    """One wrong cell makes others look wrong too. Blame the one whose mending helps most."""
    surprise, sure = verdicts.surprise, verdicts.rarity == SURELY_WRONG
    suspects = np.argsort(-surprise, axis=1, kind="stable")[:, :_SUSPECTS]
    own = np.take_along_axis(surprise, suspects, axis=1)
    least = np.minimum(np.clip(_PLAUSIBLE * own[:, :1], ODD_CELL, _ALWAYS_SUSPECT), own[:, :1])
    plausible = own >= least
    rows, places = np.nonzero(plausible & (plausible.sum(axis=1, keepdims=True) > 1))
    left = np.full(suspects.shape, np.inf)
    if len(rows):
        mended, mended_states, features = values[rows], states[rows], suspects[rows, places]
        cells = (np.arange(len(rows)), features)
        mended[cells], mended_states[cells] = expected[rows, features], State.PLAIN
        after = np.logaddexp(0, model.judge(mended, mended_states).surprise).sum(axis=1)
        left[rows, places] = after - _OWN_SURPRISE * own[rows, places]
    likeliest = suspects[np.arange(len(values)), left.argmin(axis=1)]
    return np.where(sure.any(axis=1), sure.argmax(axis=1), likeliest)
