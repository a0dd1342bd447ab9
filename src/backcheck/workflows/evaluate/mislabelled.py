"""The rows whose label is probably wrong, from guards that had not seen them."""

import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression

from backcheck.engines.base import Engine
from backcheck.guard.decisions import Decisions
from backcheck.parts import Floats, Ints
from backcheck.table.sources.batches import Batch
from backcheck.workflows.evaluate.guard_result import SHOWN_ROWS, GuardEvaluation
from backcheck.workflows.labelled import Labelled
from backcheck.workflows.shown_cells import without_ignored

# Chosen on the benchmark of flipped labels.
_FLOOR = 0.01  # under a probability, since many classifiers give an exact 0
_LINEAR_WEIGHT, _LINEAR_FREEDOM = 0.5, 0.3  # beside the classifier; and scikit-learn's C
_MISSPELT = 20.0  # a score that no other doubt reaches, with that floor


def doubted(
    decisions: Decisions, y: np.ndarray, rows: Ints, misspelt: dict[str, str]
) -> pl.DataFrame:
    """Of one fold: where the classifier prefers another class. A linear one helps to rank."""
    labels, probabilities = decisions.fitted.labels, decisions.probabilities
    claims, at = np.log(probabilities + _FLOOR), np.arange(len(y))
    claims += _LINEAR_WEIGHT * np.log(_second_opinion(decisions) + _FLOOR)
    claims -= np.logaddexp.reduce(claims, axis=1, keepdims=True)
    places = {label: code for code, label in enumerate(labels.values)}
    given = np.array([places.get(label, -1) for label in y.tolist()])
    scores, claims[at, given] = -claims[at, given], -np.inf
    claims[:, [places[label] for label in misspelt if label in places]] = -np.inf
    best = claims.argmax(axis=1)
    is_doubted = probabilities[at, given] < np.where(claims > -np.inf, probabilities, 0).max(axis=1)
    is_doubted &= given >= 0  # a class that only this fold has cannot be judged
    own = np.where(given >= 0, probabilities[at, given], 0.0)
    for label in (label for label, meant in misspelt.items() if meant in places):
        slips = y == label
        best[slips], scores[slips], is_doubted[slips] = places[misspelt[label]], _MISSPELT, True
    found = {
        "row": rows,
        "label": y.tolist(),
        "suggestion": labels.array[best].tolist(),
        "score": scores,
        "label_probability": own,
        "suggestion_probability": probabilities[at, best],
    }
    return pl.DataFrame(found).filter(is_doubted)


def _second_opinion(decisions: Decisions) -> Floats:
    """Of a linear model, which cannot learn single wrong labels by heart as trees do."""
    shares, detector = np.zeros(decisions.probabilities.shape), decisions.fitted.default_detector
    near = detector.neighbourhoods if detector else None
    if near and np.count_nonzero(sizes := np.diff(near.class_starts)) > 1:
        with warnings.catch_warnings(action="ignore"):  # a rough fit will do
            model = LogisticRegression(C=_LINEAR_FREEDOM)
            model.fit(near.references.T, np.repeat(np.arange(len(sizes)), sizes))
        shares[:, model.classes_] = model.predict_proba(
            near.coordinates.place(decisions.rows.encoded)
        )
    return shares


def with_places(found: GuardEvaluation, engine: Engine, table: Labelled) -> GuardEvaluation:
    """With the doubted rows by their place in the whole table, and the cells of the first."""
    at = found.mislabelled["row"].to_numpy()
    rows = found.mislabelled.with_columns(row=table.positions[at])
    (places,) = engine.fetch(engine.each("Finding rows", _places, engine.hold(rows["row"])))
    return replace(
        found,
        mislabelled=rows.join(places, "row", "left", maintain_order="left"),
        unit=engine.source.unit,
        _cells=without_ignored(table.rows[at[:SHOWN_ROWS]], table.schema),
    )


def _places(batches: Iterable[Batch], wanted: pl.Series) -> pl.DataFrame:
    found, done = [], 0
    for batch in batches:
        rows = pl.int_range(done, done := done + len(batch), eager=True)
        places = pl.DataFrame({"row": rows, "line": batch.lines, "file": batch.file})
        found.append(places.filter(rows.is_in(wanted.implode())))
    return pl.concat(found)
