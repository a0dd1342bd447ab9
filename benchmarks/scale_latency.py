"""One row through a loaded model, beside the first release and scikit-learn's forests."""

import json
import os
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from sklearn.ensemble import IsolationForest, RandomForestClassifier

import backcheck as bc
from benchmarks.common import first_release
from benchmarks.common.markdown import print_table
from benchmarks.common.regression import tasks

ROWS, TURNS, REGRESSIONS = 200, 3, 4
TABLES = ("credit-approval", "landsat-satellite")
CALLS = ("`Detector.score_samples`", "`BackgroundCheck.decide`")


def run(data: Path) -> None:
    lines = []
    with TemporaryDirectory() as folder:
        releases = {}, first_release.unpacked(Path(folder))
        for name in TABLES:
            path = data / "classify" / f"{name}.parquet"
            turns = [[_in_a_process(path, own) for own in releases] for _ in range(TURNS)]
            times = zip(CALLS, *np.min(turns, axis=0), _forests(path), strict=True)
            lines += [[name, call, new, old, new / old, peer] for call, new, old, peer in times]
    header = ["Table", "Call", "Ours, ms", "First release, ms", "Ratio", "scikit-learn, ms"]
    print_table(header, lines)
    print_table(["Table", "Regressor's guard, ms", "Classifier's, ms", "Ratio"], _guards(data))


def _guards(data: Path) -> Iterator[list[Any]]:
    """On the same rows. The classes are the fifths of the number."""
    warnings.simplefilter("ignore")
    for task in islice(tasks(data), REGRESSIONS):
        table = pl.from_pandas(task.X)
        fifths = np.quantile(task.y, [0.2, 0.4, 0.6, 0.8]).searchsorted(task.y)
        pairs = (bc.BackgroundCheckRegressor(), task.y), (bc.BackgroundCheck(), fifths)
        guards = [_loaded(guard.fit(table[ROWS:], y[ROWS:])) for guard, y in pairs]
        rows = table.head(ROWS).to_dicts()
        ours, peer = np.min([[_median_ms(g.decide, rows) for g in guards] for _ in range(TURNS)], 0)
        yield [task.name, ours, peer, ours / peer]


def _in_a_process(path: Path, environment: dict[str, str]) -> list[float]:
    command = [sys.executable, "-m", __name__, str(path)]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def _shuffled(path: Path) -> tuple[pl.DataFrame, pl.Series]:
    table = pl.read_parquet(path).sample(fraction=1, shuffle=True, seed=0)
    return table.drop("class"), table["class"]


def _ours(path: Path) -> list[float]:
    """From a raw dict."""
    table, labels = _shuffled(path)
    rows, known = table.head(ROWS).to_dicts(), table[ROWS:]
    detector = _loaded(bc.Detector().fit(known))
    guard = _loaded(bc.BackgroundCheck().fit(known, labels[ROWS:]))
    return [_median_ms(detector.score_samples, rows), _median_ms(guard.decide, rows)]


def _forests(path: Path) -> list[float]:
    """An isolation forest, and that with a random forest, from a row that is already encoded."""
    table, labels = _shuffled(path)
    texts = [name for name, dtype in table.schema.items() if not dtype.is_numeric()]
    matrix = (table.to_dummies(texts) if texts else table).fill_null(0).to_numpy().astype("f4")
    isolation = IsolationForest(random_state=0).fit(matrix[ROWS:])
    forest = RandomForestClassifier(random_state=0).fit(matrix[ROWS:], labels[ROWS:])
    rows = matrix[:ROWS, None, :]
    alone = _median_ms(isolation.score_samples, rows)
    return [alone, alone + _median_ms(forest.predict_proba, rows)]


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


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(_ours(Path(sys.argv[1]))))
