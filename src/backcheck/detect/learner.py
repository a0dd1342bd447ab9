"""Fitting and cutting a detector. scikit-learn takes longer to import than a small scan to run, so
jobs use this, and `base.py` adds the estimator's shell to it.
"""

from typing import Any, Self

import numpy as np
from msgspec.structs import replace

from backcheck.checks.catalogue import BATCH_CHECKS, CHECKS, learn_checks
from backcheck.detect import conformal
from backcheck.detect.cuts import Cut, checked_share
from backcheck.detect.fitted import FittedDetector, Scorer
from backcheck.detect.profile import Profile
from backcheck.errors import InputError
from backcheck.evidence.protocols import TableCheck
from backcheck.parts import Floats, Ints
from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema

FIT_ROWS = 65_536  # past this a scan fits on a sample, which hardly shows in the ranking benchmark
MIN_ROWS = 10  # with fewer, no spread or share means anything


class Learner:
    """Subclasses take these settings, and add `_learn`."""

    fitted_: FittedDetector[Any]
    contamination: Any
    ignore: Any
    kinds: Any
    random_state: Any
    _reads_text = False

    @property
    def _has_twins(self) -> bool:
        """Whether all its kernels do, so that a small table needs no compiler."""
        return False

    def _learn(self, encoded: EncodedTable, seed: int) -> tuple[Scorer, dict[str, Floats], Ints]:
        """The scorer, its members' scores of these rows, and the positions of any it held out."""
        raise NotImplementedError

    def _cut(self) -> Cut:
        """The cut that the parameters ask for, which also checks them."""
        return Cut(contamination=checked_share("contamination", self.contamination))

    def _seed(self) -> int:
        return int(np.random.RandomState(self.random_state).randint(2**31 - 1))

    def _fit_rows(self, schema: Schema, rows: Any) -> Self:
        """Everything but the cut: until one is applied, nothing is flagged."""
        encoded = schema.encode(rows)
        if len(encoded) < MIN_ROWS:
            raise InputError(
                f"Too few rows to tell what is usual: {len(encoded)} sample(s), "
                f"and at least {MIN_ROWS} are needed."
            )
        scorer, members, held_out = self._learn(encoded, self._seed())
        self.fitted_ = FittedDetector(
            schema,
            Profile.of(encoded),
            scorer,
            members,
            held_out=np.sort(scorer.combine(members)[held_out]),
            table_checks=learn_checks(TableCheck, encoded, CHECKS),
            batch_checks=learn_checks(TableCheck, encoded, BATCH_CHECKS),
            threshold=conformal.NOTHING_FLAGGED,
            flags_errors=False,
        )
        return self

    def _apply(self, cut: Cut, threshold: float | None = None) -> Self:
        """`threshold` is where this cut fell among more rows than were fitted on."""
        threshold = self.fitted_.threshold_for(cut) if threshold is None else threshold
        self.fitted_ = replace(self.fitted_, threshold=threshold, flags_errors=not cut.given)
        return self
