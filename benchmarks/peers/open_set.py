"""Open-set signals as people build them: a random forest's doubt plus an outlier score."""

import numpy as np
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.model_selection import KFold
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import StandardScaler

NEIGHBOURS = 5


def forest_signals(
    rows: np.ndarray, labels: np.ndarray, new: np.ndarray
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The forest's labels for the new rows, and its risks by name. Higher is riskier.

    Two signals are joined on the scale of training rows that were held out from each, in two ways:
    as a sum of z-scores, and as a sum of log ranks like the guard's own.
    """
    forest = RandomForestClassifier(oob_score=True, random_state=0).fit(rows, labels)
    doubt = 1 - forest.oob_decision_function_.max(axis=1), 1 - forest.predict_proba(new).max(axis=1)
    risks = {"Forest": doubt[1]}
    oddness = {"isolation forest": _isolation(rows, new), "kNN distance": _distance(rows, new)}
    for name, odd in oddness.items():
        risks[f"Forest + {name}, z-scores"] = _z_score(*doubt) + _z_score(*odd)
        risks[f"Forest + {name}, ranks"] = _log_rank(*doubt) + _log_rank(*odd)
    return forest.predict(new), risks


def _isolation(rows: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    train, test = next(KFold(3, shuffle=True, random_state=0).split(rows))
    held_out = IsolationForest(random_state=0).fit(rows[train]).score_samples(rows[test])
    return -held_out, -IsolationForest(random_state=0).fit(rows).score_samples(new)


def _distance(rows: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scaler = StandardScaler().fit(rows)
    search = NearestNeighbors(n_neighbors=NEIGHBOURS).fit(scaler.transform(rows))
    held_out, fresh = search.kneighbors()[0], search.kneighbors(scaler.transform(new))[0]
    return held_out.mean(axis=1), fresh.mean(axis=1)


def _z_score(held_out: np.ndarray, scores: np.ndarray) -> np.ndarray:
    return (scores - held_out.mean()) / (held_out.std() or 1.0)


def _log_rank(held_out: np.ndarray, scores: np.ndarray) -> np.ndarray:
    as_high = len(held_out) - np.searchsorted(np.sort(held_out), scores)
    beyond = np.maximum(scores - held_out.max(), 0) / (held_out.std() or 1.0)
    return np.log1p(beyond) - np.log((as_high + 1) / (len(held_out) + 1))
