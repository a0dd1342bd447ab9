"""MAPIE's three methods around one pipeline: LightGBM at its defaults, on one-hot categories."""

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

METHODS = ["split", "cross", "quantile"]
_CONFORMING = 0.25  # of the rows


def pipeline(**settings: object) -> Pipeline:
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    columns = make_column_selector(dtype_exclude="number")
    encoder = make_column_transformer((levels, columns), remainder="passthrough")
    return make_pipeline(encoder, LGBMRegressor(verbose=-1, n_jobs=1, **settings))


def bounds(method: str, X: pd.DataFrame, y: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """Low and high, at 90%. The rows come in random order."""
    from mapie import regression

    if method == "cross":
        model = regression.CrossConformalRegressor(pipeline(), random_state=0).fit_conformalize(
            X, y
        )
    else:
        cut = round(len(y) * _CONFORMING)
        model = (
            regression.SplitConformalRegressor(pipeline(), prefit=False)
            if method == "split"
            else regression.ConformalizedQuantileRegressor(
                pipeline(objective="quantile", alpha=0.5)
            )
        )
        model.fit(X[cut:], y[cut:]).conformalize(X[:cut], y[:cut])
    return np.sort(model.predict_interval(new)[1][:, :, 0], axis=1).T
