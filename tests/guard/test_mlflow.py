"""The manual's recipe for MLflow, under its default format."""

import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.filterwarnings("ignore")
def test_the_recipe_runs(barista, drinks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in {
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_ALLOW_FILE_STORE": "true",
        "MLFLOW_TRACKING_URI": (tmp_path / "runs").as_uri(),
    }.items():
        monkeypatch.setenv(name, value)
    import mlflow.sklearn

    # It would find the requirements by loading the model in another process.
    monkeypatch.setattr(mlflow.models, "infer_pip_requirements", lambda *_, **__: [])
    (recipe,) = re.findall(
        r"```py\n(import mlflow.*?)```", (ROOT / "docs/serving.md").read_text("utf-8"), re.S
    )
    guard, X = barista.with_budget(abstain_label="review"), drinks(200, seed=1)[0].to_pandas()
    exec(recipe, found := {"guard": guard, "X": X})
    mlflow.end_run()
    assert list(tmp_path.rglob("model.skops"))
    assert np.array_equal(found["served"].predict(X), wanted := guard.predict(X))
    assert "review" in wanted
