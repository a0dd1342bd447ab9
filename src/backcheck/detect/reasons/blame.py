"""Which cell of a row is the wrong one."""

import numpy as np

from backcheck.detect.peers.model import CellModel, Surprises
from backcheck.parts import Floats, Ints, Mask, Part, require_positive
from backcheck.table.schema.encoded import BLANK_CODE


class Blame(Part, tag="blame", frozen=True):
    """In nats, but for the shares. The benchmark of blame measures them together."""

    odd_cell: float = 2.5  # a row with no cell this surprising is odd only as a whole
    suspects: int = 4  # the oddest cells of a row, each of which costs one more judging
    plausible: float = 0.4  # a suspect has at least this share of the row's greatest surprise
    always_suspect: float = 6.0  # or this much, as a broken sum can outshout the cell that broke it
    own_surprise: float = 0.25  # a share of it, which settles a tie between two cells that clash
    further_cell: float = 10.0  # about what one cell needs to take a row past the default cut

    def __post_init__(self) -> None:
        require_positive(*(getattr(self, name) for name in self.__struct_fields__))

    def culprits(
        self, model: CellModel, values: Floats, tests: Surprises, expected: Floats
    ) -> Ints:
        """One wrong cell makes others look wrong too. Blame the one whose mending helps most."""
        surprise, sure = tests.surprise, tests.rarity == model.surely_wrong
        suspects = np.argsort(-surprise, axis=1, kind="stable")[:, : self.suspects]
        own = np.take_along_axis(surprise, suspects, axis=1)
        least = np.clip(self.plausible * own[:, :1], self.odd_cell, self.always_suspect)
        plausible = (own >= np.minimum(least, own[:, :1])) & ~sure.any(axis=1, keepdims=True)
        rows, places = np.nonzero(plausible & (plausible.sum(axis=1, keepdims=True) > 1))
        left = np.full(suspects.shape, np.inf)
        if len(rows):
            mended, features = values[rows], suspects[rows, places]
            mended[np.arange(len(rows)), features] = expected[rows, features]
            after = np.logaddexp(0, model.judge(model.place(mended)).surprise).sum(axis=1)
            left[rows, places] = after - self.own_surprise * own[rows, places]
        likeliest = suspects[np.arange(len(values)), left.argmin(axis=1)]
        return np.where(sure.any(axis=1), sure.argmax(axis=1), likeliest)


def despite(
    model: CellModel, values: Floats, expected: Floats, named: Mask
) -> tuple[Floats, Surprises]:
    """The rows with their `named` cells mended, and the surprise that those cells do not explain.

    That is the least of what is left with them as they are, mended and blank. A guess that is a
    little off would otherwise break a sum, and the total would be blamed for it.
    """
    mended = np.where(named, expected, values)
    blank = np.where(named, np.where(model.grid.coded, BLANK_CODE, np.nan), values)
    least = np.min([model.judge(model.place(rows)) for rows in (values, mended, blank)], axis=0)
    return mended, Surprises(*np.where(named, -np.inf, least))
