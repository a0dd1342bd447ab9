"""One measure of oddness from any detector: ours, scikit-learn's or PyOD's."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from backcheck.detect.base import TableDetector
from backcheck.detect.committee import Committee
from backcheck.detect.encoding.scorer import EncodingScorer
from backcheck.detect.fitted import FittedDetector
from backcheck.errors import BackcheckWarning, InputError
from backcheck.guard.adapters.classifiers import advice_on_new_levels, is_frozen
from backcheck.guard.adapters.probe import are_alike
from backcheck.guard.adapters.rows import Rows
from backcheck.guard.defaults.detector import DefaultDetector, furthest
from backcheck.guard.discriminator.estimator import Discriminator, FittedDiscriminator
from backcheck.parts import Floats, Part

OurScorer = FittedDetector[Committee | EncodingScorer] | FittedDiscriminator

_PROBED_ROWS, _MOST_COPIES = 16, 1000


def is_ours(detector: Any) -> bool:
    """Whether the detector reads raw tables, and all that it learns can be saved."""
    model = thawed(detector)
    if isinstance(model, Discriminator):
        return model.classifier is None
    return model is None or isinstance(model, TableDetector)


def theirs_of(classifier: Any, detector: Any) -> Any:
    """Of a caller's fitted models, the one whose knowledge of the cells matters most."""
    checks = detector if isinstance(detector, list) else [detector]
    return next((model for model in (classifier, *checks) if model is not None), None)


def thawed(model: Any) -> Any:
    return model.estimator if is_frozen(model) else model


def check_scorer(detector: Any) -> None:
    if not (hasattr(detector, "score_samples") or hasattr(detector, "decision_function")):
        raise InputError(
            f"The detector, a {type(detector).__name__}, cannot score new rows: it needs "
            "score_samples or decision_function. LocalOutlierFactor has them with novelty=True."
        )


def fit_scorer(detector: Any, rows: Rows, background: Any) -> Any:
    """A fitted copy of the detector or, for one of ours, just its fitted part."""
    model = detector
    if not is_frozen(detector):
        model = clone(detector, safe=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BackcheckWarning)  # about a cut that we do not use
            model.fit(rows.table, **({} if background is None else {"background": background}))
    return thawed(model).fitted_ if is_ours(model) else model


def oddness_by_check(detector: Any, rows: Rows) -> Floats:
    """Rows by classes or by scorers. A class that had no rows to fit on is infinitely far."""
    if isinstance(detector, DefaultDetector):
        return furthest(detector.views(rows))
    return np.column_stack([_oddness(scorer, rows) for scorer in detector])


def check_batch_free(detector: Any, rows: Rows) -> None:
    """PyOD's ECOD and COPOD, for example, rank a row within the batch that it comes in."""
    few = np.arange(min(len(rows), _PROBED_ROWS))
    alone, again = (oddness_of(detector, rows.take(few).table) for _ in range(2))
    crowd = np.append(few, np.full(min(len(rows), _MOST_COPIES), alone.argmax()))
    among = oddness_of(detector, rows.take(crowd).table)[few]
    if are_alike(alone, again) and not are_alike(alone, among):
        model = thawed(detector)
        name = type(model.steps[-1][1] if hasattr(model, "steps") else model).__name__
        raise InputError(
            f"The detector, a {name}, scores a row by the other rows of its batch, so strangers "
            "that come together would vouch for each other. Use one that scores each row alone, "
            "such as the default, IForest or KNN."
        )


def _oddness(scorer: Any, rows: Rows) -> Floats:
    if scorer is None or not len(rows):
        return np.full(len(rows), np.inf)
    if isinstance(scorer, Part):
        ours: Any = scorer
        return ours.oddness(ours.schema.encode(rows.given))
    with advice_on_new_levels("detector"):
        return oddness_of(scorer, rows.table)


def oddness_of(detector: Any, table: Any) -> Floats:
    """A fitted detector's scores, turned so that higher is odder. NaN counts as oddest."""
    if _follows_pyod(detector):
        oddness = np.asarray(detector.decision_function(table), np.float64)
    elif hasattr(detector, "score_samples"):
        oddness = -np.asarray(detector.score_samples(table), np.float64)
    else:
        oddness = -np.asarray(detector.decision_function(table), np.float64)
    if oddness.ndim != 1:
        raise InputError(f"The detector must give one score a row, not shape {oddness.shape}.")
    return np.where(np.isnan(oddness), np.inf, np.maximum(oddness, -1e300))


def gives_log_density(detector: Any) -> bool:
    """In scikit-learn, density estimators are the scorers that draw no boundary."""
    return not hasattr(detector, "decision_function")


def _follows_pyod(detector: Any) -> bool:
    model = thawed(detector)
    if hasattr(model, "steps"):
        return _follows_pyod(model.steps[-1][1])
    return hasattr(model, "decision_scores_")
