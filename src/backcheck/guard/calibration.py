"""Probabilities from a weighted sum of scores and a bias for each class."""

from collections.abc import Sequence

import numpy as np

from backcheck.parts import Floats, Ints


def softmax(scores: Floats) -> Floats:
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    return shares / shares.sum(axis=1, keepdims=True)


def likeliest_blend(
    scores: Sequence[Floats],
    truth: Ints,
    weights: Floats,
    usual: Sequence[float],
    spreads: Sequence[float],
) -> tuple[Floats, Floats]:
    """A weight of 0 or more for each table of scores, and the biases.

    Each has a normal prior, about `usual` and about 0. The last of the `spreads` is the biases'.
    """
    from scipy.optimize import minimize

    count, (rows, classes), weights = len(scores), scores[0].shape, weights / weights.mean()
    start, at = np.append(usual, np.zeros(classes)), np.arange(rows)
    scale = np.append(spreads[:count], np.full(classes, spreads[-1]))

    def cost(moves: Floats) -> tuple[float, Floats]:
        blend = start + scale * moves
        shares = softmax(
            sum((own * by for own, by in zip(scores, blend, strict=False)), blend[count:])
        )
        loss = moves @ moves / 2 - weights @ np.log(shares[at, truth] + 1e-300)
        shares[at, truth] -= 1
        shares *= weights[:, None]
        slopes = np.append([np.sum(shares * own) for own in scores], shares.sum(axis=0))
        return loss, moves + scale * slopes

    bounds = [(-start[one] / scale[one], None) for one in range(count)] + [(None, None)] * classes
    best = start + scale * minimize(cost, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:count].clip(0), best[count:]
