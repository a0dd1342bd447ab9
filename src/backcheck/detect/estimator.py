"""What every estimator that reads tables shares: one way in, its seed and its columns."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from backcheck.table.schema.encoded import EncodedTable
from backcheck.table.schema.schema import Schema
from backcheck.table.sources.source import in_memory, is_stored, open_table


class TableEstimator(BaseEstimator):
    """Subclasses take `ignore`, `kinds` and `random_state`, and keep a `schema` in `fitted_`."""

    fitted_: Any
    ignore: Any
    kinds: Any
    random_state: Any
    _reads_text = False  # whether free text alone is enough to go by

    def _read(self, X: Any) -> tuple[Schema, Any]:
        """How to read a table, and its rows in memory."""
        source = open_table(X) if is_stored(X) else None
        rows, notation = (source.whole(), source.notation) if source else (in_memory(X), None)
        schema = Schema.infer(rows, notation=notation, kinds=self.kinds, ignore=self.ignore)
        schema.require_features(self._reads_text)
        return schema, rows

    def _encode(self, X: Any) -> EncodedTable:
        self._check_fitted()
        return self.fitted_.schema.encode(in_memory(X, self.fitted_.schema))

    def _check_fitted(self) -> None:
        if not hasattr(self, "fitted_"):  # the full check costs as much as scoring a row
            check_is_fitted(self)

    def _seed(self) -> int:
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    @property
    def n_features_in_(self) -> int:
        return len(self.fitted_.schema.columns)

    @property
    def feature_names_in_(self) -> np.ndarray:
        schema = self.fitted_.schema
        if schema is None or not schema.named:
            raise AttributeError("feature_names_in_ needs a table with named columns")
        return np.array(schema.names, dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
