"""EP-CC (Li, Hu, Wu and Yu, 2014): votes weighted to widen the ensemble's confident margin."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit


def ballots(decisions: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """From rows by pairs of classes: the class that wins most pairs, and its weakest showing."""
    first, second = np.triu_indices(classes, 1)
    sides = np.eye(classes)[first] - np.eye(classes)[second]
    winners = (np.sign(decisions) @ sides).argmax(axis=1)
    side = sides.T[winners]
    return winners, expit(np.where(side != 0, side * decisions, np.inf).min(axis=1))


def weights(choices: np.ndarray, confidences: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Weights on the simplex for ballots given as members by rows."""
    margins = np.where(choices == labels, confidences, -confidences)
    gram, sums = margins @ margins.T / len(labels), margins.mean(axis=1)
    penalty = 1e-8 / len(labels)

    def loss(shares: np.ndarray) -> tuple[float, np.ndarray]:
        norm = np.linalg.norm(shares)
        value = 1 - 2 * sums @ shares + shares @ gram @ shares + penalty * norm
        return value, 2 * (gram @ shares - sums) + penalty * shares / norm

    members = len(choices)
    on_simplex = {"type": "eq", "fun": lambda shares: shares.sum() - 1, "jac": np.ones_like}
    result = minimize(
        loss,
        np.full(members, 1 / members),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * members,
        constraints=on_simplex,
        options={"ftol": 1e-9, "maxiter": 500},
    )
    return result.x
