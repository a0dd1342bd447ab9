"""Real tables with a number to predict."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.common.related import rows_of

MOST_ROWS = 6000


class Task(NamedTuple):
    name: str
    use: str
    X: pd.DataFrame  # in random order
    y: np.ndarray
    level: str  # a column of categories that bears on the number


def tasks(data: Path) -> Iterator[Task]:
    for one in rows_of("regression.csv"):
        if one["use"] in os.environ.get("USES", "tuning held_out"):
            table = pd.read_csv(data / one["path"]).dropna(subset=one["target"])
            table = table.sample(frac=1, random_state=0)[:MOST_ROWS].reset_index(drop=True)
            X = table.drop(columns=[one["target"], *one["ignore"].split()])
            yield Task(
                one["table"], one["use"], X, table[one["target"]].to_numpy(float), one["level"]
            )
