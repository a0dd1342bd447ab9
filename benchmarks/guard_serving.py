"""A guard around LightGBM is logged with MLflow, and must answer alike in another process."""

import multiprocessing
import os
import tempfile
import warnings
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import backcheck as bc
from benchmarks.common.markdown import print_table


def _served(store: str, address: str, rows: pd.DataFrame) -> tuple[list, list]:
    """For the rows as they are, and for their columns backwards with categories as plain text."""
    mlflow.set_tracking_uri(store)
    model = mlflow.pyfunc.load_model(address)
    plain = rows.astype(dict.fromkeys(rows.select_dtypes("category"), str)).iloc[:, ::-1]
    return model.predict(rows).tolist(), model.predict(plain).tolist()


def run(data: Path) -> None:
    warnings.simplefilter("ignore")
    os.environ |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_ALLOW_FILE_STORE": "true"}
    table = pd.read_parquet(data / "thomas" / "census.parquet").sample(12_000, random_state=0)
    table = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
    X, y = table.iloc[:, :-1], table.iloc[:, -1].astype(str)
    model = LGBMClassifier(verbose=-1)
    guard = bc.BackgroundCheck(model, max_error=0.08, abstain_label="review").fit(
        X[:8000], y[:8000]
    )
    before = guard.predict(X[8000:])
    with tempfile.TemporaryDirectory() as folder:
        mlflow.set_tracking_uri(store := Path(folder).as_uri())
        mlflow.set_experiment("guard")
        logged = mlflow.sklearn.log_model(
            guard, name="guard", serialization_format="cloudpickle", pip_requirements=["backcheck"]
        )
        with multiprocessing.get_context("spawn").Pool(1) as other:
            answers = other.apply(_served, (store, logged.model_uri, X[8000:]))
    same = [int(np.sum(before == np.array(own))) for own in answers]
    header = ["Rows", "Sent to review", "Same answer", "Same, with columns reversed and untyped"]
    print_table(header, [[len(before), int(np.sum(before == "review")), *same]])
    if same != [len(before)] * 2:
        raise SystemExit("The served guard answered differently.")
