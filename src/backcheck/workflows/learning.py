"""Fitting a detector on a table of any size: on a sample, with level counts from every row."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

from msgspec.structs import replace

from backcheck.detect.base import FIT_ROWS, TableDetector
from backcheck.errors import InputError
from backcheck.table.batches import Batch
from backcheck.table.counts import Counts
from backcheck.table.sampling import Sample
from backcheck.table.schema import Schema
from backcheck.table.text import listed
from backcheck.workflows import progress
from backcheck.workflows.outputs import OUR_COLUMNS
from backcheck.workflows.passes import Passes

SAMPLE_CELLS = 16_000_000
_LEAST_SAMPLE_ROWS = 2048


def new_detector(method: str, *, novelty: bool, seed: int, **settings: Any) -> TableDetector:
    """An unfitted detector whose settings have been checked. `None` stands for a default."""
    check_seed(seed)
    given = {name: value for name, value in settings.items() if value is not None}
    detector: TableDetector
    if method == "auto":
        from backcheck.detect.detector import Detector

        detector = Detector(novelty=novelty, random_state=seed, **given)
    elif method != "encoding-ensemble":
        raise InputError(f"the method must be auto or encoding-ensemble, not {method!r}")
    elif novelty:
        raise InputError("encoding-ensemble makes no promise about trusted rows; use method auto")
    else:
        from backcheck.detect.encoding.ensemble import EncodingEnsemble

        detector = EncodingEnsemble(random_state=seed, **given)
    detector._check_budget()
    return detector


def check_seed(seed: int) -> None:
    if not isinstance(seed, Integral) or not 0 <= seed < 2**32:
        raise InputError(f"the seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}")


def learn(passes: Passes, detector: TableDetector) -> None:
    """Fit the detector. Unless it flags what stands out, the caller then sets its threshold."""
    sample = take_sample(passes, FIT_ROWS, detector.random_state)
    schema = read_schema(passes, sample, detector.kinds, detector.ignore)
    progress.begin("Fitting")
    (name,) = detector._budget_names()
    asked = getattr(detector, name)
    # A budget of nothing, so that there is no warning about a cut that will not be used.
    detector.set_params(**{name: asked if asked == "auto" else 0.0})
    detector._fit_cells(schema, schema.encode(sample.frame)).set_params(**{name: asked})


def set_threshold(detector: TableDetector, threshold: float) -> None:
    detector.fitted_ = replace(detector.fitted_, threshold=threshold)


def take_sample(passes: Passes, most_rows: int, seed: int) -> Sample:
    rows = max(SAMPLE_CELLS // len(passes.source.names), _LEAST_SAMPLE_ROWS)
    return passes.sample(min(most_rows, rows), seed)


def read_schema(
    passes: Passes,
    sample: Sample,
    kinds: Mapping[str, str] | None,
    ignore: Iterable[str],
    named: bool = False,
) -> Schema:
    """`named` matches columns by name even with no header, as a sample that lacks some needs."""
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    stated = {*ignored, *(kinds or ())}
    if earlier := [name for name in sample.frame.columns if name in OUR_COLUMNS - stated]:
        passes.source.notify([f"{listed(earlier)} came from an earlier run, and are not judged"])
    schema = passes.source.infer(sample, kinds=kinds, ignore=ignored + earlier)
    schema = replace(schema, named=schema.named or named)
    if sample.total == len(sample.frame) or not any(f.is_coded for f in schema.features):
        return replace(schema, rows=sample.total, columns=_scaled(schema, sample.total))
    counts = passes.each("Counting", _count, passes.hold(schema))
    return passes.fetch([passes.once(Schema.with_counts, passes.hold(schema), counts)])[0]


def _count(batches: Iterable[Batch], schema: Schema) -> Counts:
    return schema.count(batches)


def _scaled(schema: Schema, rows: int) -> tuple:
    return tuple(replace(c, blanks=round(c.blanks * rows / schema.rows)) for c in schema.columns)
