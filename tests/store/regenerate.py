"""Save one model of each kind, with its answers, for later releases to open.

    python tests/store/regenerate.py tests/store/saved/format-1

Run it once for each new format. Files of a format that has been released must never change.
"""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl

import backcheck as bc

ROWS = [
    {"item": "tea", "price": 3.1, "count": 2, "sold": "2026-03-02 09:30"},
    {"item": "cake", "price": 30.5, "count": 1, "sold": "2026-03-14 15:00"},
    {"item": "tea", "price": 31.0, "count": 2, "sold": "2026-03-03 10:10"},
    {"item": "soup", "price": 3.0, "count": None, "sold": "1970-01-01 00:00"},
    {"item": " Tea", "price": 1e9, "count": "two", "sold": "2026-03-04 03:00"},
]


def models():
    random = np.random.default_rng(0)
    is_tea = random.random(150) < 0.6
    minutes = random.integers(0, 28, 150) * 1440 + random.integers(480, 1080, 150)
    table = pl.DataFrame(
        {
            "item": np.where(is_tea, "tea", "cake"),
            "price": (np.where(is_tea, 3, 30) * random.normal(1, 0.1, 150)).round(2),
            "count": random.integers(1, 5, 150),
            "sold": np.datetime64("2026-03-01", "ms") + minutes.astype("timedelta64[m]"),
        }
    )
    labels = pl.Series("shelf", np.where(is_tea, "drinks", "food"))
    trusting = bc.Detector(novelty=True, unfamiliar_rate=0.1, kinds={"count": "number"})
    return {
        "detector": bc.Detector().fit(table),
        "novelty": trusting.fit(table),
        "encoding_ensemble": bc.EncodingEnsemble(contamination=0.1).fit(table),
        "guard": bc.BackgroundCheck(unfamiliar_rate=0.1, max_error=0.1).fit(table, labels),
        "discriminative_guard": bc.BackgroundCheck(
            detector=bc.Discriminator(), bias=bc.bias.Affine(0.1, 0.5)
        ).fit(table, is_tea),
        "confident_ensemble": bc.ConfidentEnsemble(n_estimators=3).fit(table, is_tea.astype("u1")),
    }


def answers(model):
    """Each public answer for `ROWS`, as lists of JSON values."""
    found = {}
    for name in ["predict", "score_samples", "p_values", "predict_proba", "predict_open_proba"]:
        if hasattr(model, name):
            found[name] = np.ravel(getattr(model, name)(ROWS)).tolist()
    if hasattr(model, "explain"):
        found["column"] = model.explain(ROWS)["column"].to_list()
    if hasattr(model, "decide"):
        found |= model.decide(ROWS).drop("reason").to_dict(as_series=False)
    return found


def write(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for name, model in models().items():
        bc.save(model, folder / f"{name}.bck")
        (folder / f"{name}.json").write_text(json.dumps(answers(model), indent=1) + "\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]))
