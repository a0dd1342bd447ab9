"""The script that `backcheck scan --out` replaces: python pandas_pyod.py TABLE OUT"""

import sys

import numpy as np
import pandas as pd
from pyod.models.iforest import IForest

MOST_LEVELS = 200


def main(path: str, out: str) -> None:
    table = pd.read_csv(path, engine="pyarrow")
    numbers = table.select_dtypes("number")
    others = [n for n in table if n not in numbers and table[n].nunique() <= MOST_LEVELS]
    parts = [numbers.fillna(numbers.median()), pd.get_dummies(table[others], columns=others)]
    matrix = pd.concat(parts, axis=1).to_numpy(np.float32)
    table["score"] = IForest(n_jobs=-1, random_state=0).fit(matrix).decision_scores_
    table.to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
