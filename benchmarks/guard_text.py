"""How well `risk` finds requests that are out of scope, or whose intent was left out."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

import backcheck as bc
from benchmarks.common.embeddings import embedded
from benchmarks.common.markdown import print_table

KNOWN_INTENTS = (112, 75, 38)  # of 150: three quarters, a half and a quarter
SEEDS = 2


def _aurocs(guard: Any, rows: Any, is_new: np.ndarray) -> np.ndarray:
    """Of the classifier's own probability, and of `risk`."""
    decided = guard._judge(rows)
    signals = -decided["probability"], decided["risk"]
    return np.array([100 * roc_auc_score(is_new, signal) for signal in signals])


def run(data: Path, split: str = "test") -> None:
    warnings.simplefilter("ignore")
    table = pl.read_parquet(data / "text" / "clinc.parquet")
    texts, intents, splits = (table[name].to_numpy() for name in ("text", "intent", "split"))
    in_scope, trains, tests = intents != "oos", splits == "train", splits == split
    words = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(C=20))
    vectors, linear = embedded(texts), LogisticRegression(C=20)
    setups = {
        "TF-IDF and logistic regression": (words, texts),
        "Our default": (None, texts),
        "Embeddings and logistic regression": (linear, vectors),
    }
    lines = []
    for name, (model, rows) in setups.items():
        guard = bc.BackgroundCheck(model).fit(rows[trains & in_scope], intents[trains & in_scope])
        accuracy = 100 * guard.score(rows[tests & in_scope], intents[tests & in_scope])
        gains = []
        for count in KNOWN_INTENTS:
            for seed in range(SEEDS):
                kept = np.random.default_rng([seed, count]).permutation(guard.classes_)[:count]
                known, tried = np.isin(intents, kept), tests & in_scope
                fewer = bc.BackgroundCheck(model).fit(rows[trains & known], intents[trains & known])
                gains.append(np.diff(_aurocs(fewer, rows[tried], ~known[tried])).item())
        out_of_scope = _aurocs(guard, rows[tests], ~in_scope[tests])
        lines.append([name, accuracy, *out_of_scope, np.mean(gains), min(gains)])
        if model is not words:
            told = bc.BackgroundCheck(model).fit(
                rows[trains & in_scope],
                intents[trains & in_scope],
                background=rows[trains & ~in_scope],
            )
            lines.append(
                [
                    "The same, with `background`",
                    "",
                    *_aurocs(told, rows[tests], ~in_scope[tests]),
                    "",
                    "",
                ]
            )
    header = ["Classifier", "Accuracy", "Out of scope: its probability", "`risk`"]
    print_table([*header, "Intents left out: mean gain", "Least gain"], lines, digits=1)
