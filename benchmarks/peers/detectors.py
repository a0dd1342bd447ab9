"""Other libraries' detectors at their defaults, each given the table in the form that suits it."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from isotree import IsolationForest
from pyod.models.ecod import ECOD
from pyod.models.iforest import IForest
from pyod.models.knn import KNN
from pyod.models.lof import LOF
from pyod.utils.ad_engine import ADEngine
from scipy.stats import rankdata
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.common.protocols import Task


def _pandas(table: pl.DataFrame) -> pd.DataFrame:
    return table.with_columns(pl.col(pl.Categorical).cast(pl.String)).to_pandas()


def _matrices(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Z-scored numbers with medians filled in, blank flags and one-hot levels."""
    numbers = [name for name, dtype in task.train.schema.items() if dtype.is_numeric()]
    levels = [name for name in task.train.columns if name not in numbers]
    blanks = SimpleImputer(strategy="median", add_indicator=True)
    encoder = make_column_transformer(
        (make_pipeline(blanks, StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), levels),
    )
    train = encoder.fit_transform(_pandas(task.train))
    return train, encoder.transform(_pandas(task.test)) if task.trusted else train


def _pyod(make: Callable[[int], object], task: Task) -> np.ndarray:
    train, test = _matrices(task)
    detector = make(task.seed).fit(train)
    return detector.decision_function(test) if task.trusted else detector.decision_scores_


def _engine(task: Task) -> np.ndarray:
    """The engine's consensus: the mean rank under the detectors that it plans."""
    train, test = _matrices(task)
    engine = ADEngine(random_state=task.seed)
    state = engine.run(engine.plan(engine.start(train)))
    if not task.trusted:
        return state.consensus["scores"]
    fitted = [result["detector"] for result in state.results if result["status"] == "success"]
    return np.mean([rankdata(detector.decision_function(test)) for detector in fitted], axis=0)


def _isotree(task: Task) -> np.ndarray:
    size = min(256, len(task.train))
    forest = IsolationForest(ntrees=200, sample_size=size, ndim=2, random_seed=task.seed + 1)
    train, test = (
        _pandas(table).astype(
            dict.fromkeys(table.select(pl.col(pl.Categorical)).columns, "category")
        )
        for table in (task.train, task.test)
    )
    return forest.fit(train).predict(test)


PEERS: dict[str, Callable[[Task], np.ndarray]] = {
    "PyOD IForest": partial(_pyod, lambda seed: IForest(random_state=seed)),
    "PyOD KNN": partial(_pyod, lambda seed: KNN()),
    "PyOD LOF": partial(_pyod, lambda seed: LOF()),
    "PyOD ECOD": partial(_pyod, lambda seed: ECOD()),
    "PyOD ADEngine": _engine,
    "isotree": _isotree,
}
# The others compare all pairs of rows, or hold several copies of the one-hot table.
LINEAR_PEERS = ("PyOD IForest", "PyOD ECOD", "isotree")
