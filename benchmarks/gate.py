"""The nightly gate on real feeds: plain batches that fail, and spoilt ones that do."""

import io
import os
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import pandas as pd
import polars as pl

import backcheck as bc
from benchmarks.common.feeds import Feed, feeds
from benchmarks.common.markdown import print_table
from benchmarks.common.spoiling import spoilt

WARM, NIGHTS = 12, 40  # batches that are only learned from, and that are then judged
SPOILT_AT = (8, 16)  # among those
OTHERS_EVERY, REFERENCE = 5, 21  # nights; and the batches that a reference holds
PEERS = ["Evidently", "pandera"]


def run(data: Path) -> None:
    os.environ["DO_NOT_TRACK"] = "1"  # or Evidently reports its use
    warnings.simplefilter("ignore")
    rows, by_use, by_kind = [], defaultdict(Counter), defaultdict(Counter)
    for feed in feeds(data, os.environ.get("USES", "tuning held_out")):
        with tempfile.TemporaryDirectory() as folder:
            counts, kinds = _trial(feed, Path(folder))
        rows.append((feed.name, feed.use, *_figures(counts)))
        by_use[feed.use].update(counts)
        for kind, own in kinds.items():
            by_kind[kind].update(own)
    rows += [("All", use, *_figures(counts)) for use, counts in by_use.items()]
    plain = ["Plain: summaries", "A reference", *PEERS]
    print_table(["Feed", "Use", *plain, "Spoilt: named first", "Failed", *PEERS], rows)
    figures = ["named", "failed", *PEERS]
    lines = [
        (kind, own["spoilt"], *(own[f"spoilt {n}"] for n in figures))
        for kind, own in by_kind.items()
    ]
    print_table(["Fault", "Batches", "Named first", "Failed", *PEERS], lines)


def _figures(counts: Counter) -> list[str]:
    plain = [f"{counts['plain']} of {counts['nights']}"]
    plain += [f"{counts[name]} of {counts['others']}" for name in ("reference", *PEERS)]
    names = ["named", "failed", *PEERS]
    return plain + [f"{counts[f'spoilt {name}'] / counts['spoilt']:.0%}" for name in names]


def _trial(feed: Feed, folder: Path) -> tuple[Counter, dict[str, Counter]]:
    counts, kinds = Counter(), defaultdict(Counter)
    summaries, tonight = folder / "feed.summaries", folder / "tonight.csv"
    for at, batch in enumerate(feed.batches[: WARM + NIGHTS]):
        night, before = at - WARM, feed.batches[max(at - REFERENCE, 0) : at]
        for one in spoilt(batch, feed, at) if night in SPOILT_AT else ():
            one.rows.write_csv(tonight)
            errors = _errors(bc.scan(tonight, summaries=summaries))
            is_named = len(errors) > 0 and (not one.columns or errors["column"][0] in one.columns)
            own = {"spoilt": 1, "spoilt named": is_named, "spoilt failed": len(errors) > 0}
            own |= {f"spoilt {name}": fails for name, fails in _peers(before, one.rows).items()}
            counts.update(own)
            kinds[one.kind].update(own)
        batch.write_csv(tonight)
        if night >= 0 and night % OTHERS_EVERY == 0:
            (nights := folder / str(at)).mkdir()
            for number, earlier in enumerate(before):
                earlier.write_csv(nights / f"{number}.csv")
            errors = _errors(bc.scan(tonight, reference=nights))
            counts.update(_peers(before, batch), others=1, reference=len(errors) > 0)
            _log(feed, f"{at}, a reference", errors)
        # The owner looks at a plain batch that fails, and lets it in.
        errors = _errors(bc.scan(tonight, summaries=summaries, accept_batch=True))
        if night >= 0:
            counts.update(nights=1, plain=len(errors) > 0)
            _log(feed, str(at), errors)
    return counts, kinds


def _errors(found: bc.ScanResult) -> pl.DataFrame:
    return found.findings.filter(severity="error")


def _log(feed: Feed, night: str, errors: pl.DataFrame) -> None:
    """Held-out feeds are not to be looked at."""
    if len(errors) and feed.use == "tuning":
        print(f"{feed.name}, {night}: {errors['kind'][0]}: {errors['reason'][0]!r}", flush=True)


def _peers(before: list[pl.DataFrame], batch: pl.DataFrame) -> dict[str, bool]:
    """Whether each fails it. Neither is shown the times or the calendar, which always move on."""
    if os.environ.get("PEERS") == "none":
        return {}
    import pandera.pandas as pa
    from evidently import Report
    from evidently.presets import DataDriftPreset

    known, new = (pd.read_csv(io.StringIO(one.write_csv())) for one in (pl.concat(before), batch))
    moving = known.columns.str.contains(
        r"(?i)date|time|year|month|day$|week|^pickup$|^dropoff$|rownames"
    )
    columns = [name for name in known.columns[~moving] if known[name].notna().any()]
    known, new = known[columns], new[columns]
    try:
        pa.infer_schema(known).validate(new)
        is_invalid = False
    except (pa.errors.SchemaError, pa.errors.SchemaErrors):
        is_invalid = True
    try:
        result = Report([DataDriftPreset()], include_tests=True).run(new, known)
        has_drifted = result.dict()["tests"][0]["status"] == "FAIL"  # that of the whole table
    except (ValueError, TypeError, AttributeError):  # a column is empty, or of another type
        has_drifted = True
    return {"Evidently": has_drifted, "pandera": is_invalid}
