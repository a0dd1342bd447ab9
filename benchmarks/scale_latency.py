"""One row through a loaded model, beside scikit-learn's forests."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest, RandomForestClassifier

import backcheck as bc
from benchmarks.common.markdown import print_table

ROWS = 200
TABLES = {"classify/credit-approval": "class", "classify/landsat-satellite": "class"}


def run(data: Path) -> None:
    lines = []
    for name, target in TABLES.items():
        table = pl.read_parquet(data / f"{name}.parquet").sample(fraction=1, shuffle=True, seed=0)
        lines += [[name, *line] for line in _compare(table.drop(target), table[target])]
    print_table(["table", "call", "ours, ms", "peer, ms", "times faster"], lines, title="One row")


def _compare(table: pl.DataFrame, labels: pl.Series) -> list[list[Any]]:
    """We get a raw dict. The peers get a row that is already encoded, which favours them."""
    rows, known, labels = table.head(ROWS).to_dicts(), table[ROWS:], labels[ROWS:]
    texts = [name for name, dtype in table.schema.items() if not dtype.is_numeric()]
    matrix = (table.to_dummies(texts) if texts else table).fill_null(0).to_numpy().astype("f4")
    encoded = matrix[:ROWS, None, :]
    isolation = IsolationForest(random_state=0).fit(matrix[ROWS:])
    forest = RandomForestClassifier(random_state=0).fit(matrix[ROWS:], labels)
    detector, guard = (
        _loaded(bc.Detector().fit(known)),
        _loaded(bc.BackgroundCheck().fit(known, labels)),
    )
    alone = _median_ms(isolation.score_samples, encoded)
    both = _median_ms(
        lambda row: (forest.predict_proba(row), isolation.score_samples(row)), encoded
    )
    scoring, deciding = _median_ms(detector.score_samples, rows), _median_ms(guard.decide, rows)
    return [
        ["detector.score_samples, against IsolationForest", scoring, alone, alone / scoring],
        ["guard.decide, against that and a random forest", deciding, both, both / deciding],
    ]


def _loaded(model: Any) -> Any:
    with TemporaryDirectory() as folder:
        bc.save(model, Path(folder, "model.bck"))
        return bc.load(Path(folder, "model.bck"))


def _median_ms(answer: Callable[[Any], object], rows: Sequence[Any] | np.ndarray) -> float:
    times = []
    for row in rows:
        start = time.perf_counter()
        answer(row)
        times.append(time.perf_counter() - start)
    return 1000 * float(np.median(times))
