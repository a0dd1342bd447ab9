"""What a fitted model is, as plain values."""

from pathlib import Path
from typing import Any

import numpy as np

from backcheck.detect.base import TableDetector
from backcheck.store.models import load_our_part
from backcheck.table.sources.addresses import address_of
from backcheck.table.sources.stores import fetched


def describe_file(path: Path) -> dict[str, Any]:
    """This works without the classifier or other objects that the model borrows."""
    with fetched(path) as file:
        (model, manifest), size = load_our_part(file), file.stat().st_size
    schema = getattr(model.fitted_, "schema", None)
    return {
        "file": address_of(path) or str(path),
        "bytes": size,
        "format": manifest.format,
        "written_by": manifest.written_by,
        "estimator": manifest.estimator,
        "parameters": {
            name: _plain(value)
            for name, value in model.get_params(deep=False).items()
            if name in manifest.parameters
        },
        "needs": manifest.borrowed,
        "rows": schema.rows if schema else None,
        "columns": _columns(getattr(model, "_familiar", model.fitted_)) if schema else [],
        **(_of_detector(model) if isinstance(model, TableDetector) else _of_guard(model)),
    }


def _columns(fitted: Any) -> list[dict[str, Any]]:
    """A schema sets free text aside, and a guard's own models may read it all the same."""
    parts = (getattr(fitted, name, None) for name in ("default_classifier", "default_detector"))
    reads_text = any(part and part.terms for part in parts)
    return [
        column | {"note": "read as words"} if reads_text and column["kind"] == "text" else column
        for column in fitted.schema.describe().to_dicts()
    ]


def _of_detector(detector: TableDetector) -> dict[str, Any]:
    fitted = detector.fitted_
    return {
        "members": list(detector.member_scores_),
        "threshold": fitted.threshold,
        "flagged_share": float(np.mean(detector.scores_ > fitted.threshold)),
        "held_out_rows": len(fitted.held_out),
    }


def _of_guard(model: Any) -> dict[str, Any]:
    report = getattr(model, "report_", None)
    facts = {
        "target": getattr(getattr(model, "_familiar", None), "target", None),
        "held_out": [] if report is None else report.to_dicts(),
    }
    if hasattr(model, "classes_"):
        return facts | {"task": "classification", "classes": model.classes_.tolist()}
    (_, low, high), _ = model.fitted_.held_out_answers()
    return facts | {"task": "regression", "median_width": float(np.median(high - low))}


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else repr(value)
