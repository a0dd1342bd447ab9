"""Projections and mixtures' costs, for all parts and rows at once."""

import numpy as np


def project(rows: np.ndarray, axes: np.ndarray, projected: np.ndarray) -> None:
    for column, weights in zip(rows.T, axes, strict=True):
        projected += column[:, None] * weights


def least_costs(
    rows: np.ndarray,
    factors: np.ndarray,
    shifts: np.ndarray,
    log_weights: np.ndarray,
    mixtures: np.ndarray,
    costs: np.ndarray,
) -> None:
    total, columns = np.zeros((len(factors), len(rows)), np.float32), rows.T.copy()
    for axis in range(len(columns)):
        along = -shifts[:, axis, None] + factors[:, axis, 0, None] * columns[0]
        for column in range(1, axis + 1):
            along += factors[:, axis, column, None] * columns[column]
        total += along * along
    for mixture, own in zip(mixtures, total / 2 - log_weights[:, None], strict=True):
        np.minimum(costs[:, mixture], own, out=costs[:, mixture])
