"""Bringing an earlier file up to today's format, with one function from each format to the next.

A migration works on the manifest's plain values and the arrays. It states the old constants
itself, since today's defaults may be tuned again and a member keeps its scores for good. Whatever
rests on the checks follows today's checks and weights.
"""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from backcheck.words import central_ranges

Record = dict[str, Any]
Arrays = dict[str, np.ndarray]

# By the type that format 1 gave a record: the constants that its code scored with.
_CONSTANTS_OF_1: dict[str, Record] = {
    "Budget": {"least_candidate": None},
    "CellModel": {"surely_wrong": 16.0, "believed": 16.0, "borne_out": 3.0, "runner_up": 0.5},
    "ClassPeers": {"full_clash": 3.0},
    "Column": {"bounds": False},
    "Committee": {"far": 5.0, "far_slope": 0.4},
    "Coordinates": {"linear_reach": 10.0},
    "Coupling": {"number_step": 0.7},
    "FittedDetector": {"table_checks": [], "batch_checks": [], "flags_errors": False},
    "FittedDiscriminator": {"least_share": 1e-3},
    "FittedGuard": {"oddness_weight": 0.6, "layout": None, "probe": None},
    "HeldOut": {"classes": 0},
    "NearNeighbours": {"neighbours": 16},
    "Neighbourhoods": {"neighbours": 10, "smoothing": 0.08},
    "NumberPeers": {"error_cost": 2.0},
    "NumberRanges": {"strange": 2.0},
    "RankDensity": {"tail_power": 4.0},
    "Relations": {"exception_reach": 2.5, "error_cost": 2.0},
    "Space": {"linear_reach": 3.0},
    "WideNeighbours": {"shares": [1 / 8, 1 / 30], "same_within": 0.0},
}
_BLAME_OF_1 = {"odd_cell": 2.5, "suspects": 4, "plausible": 0.4, "always_suspect": 6.0}
_BLAME_OF_1 |= {"own_surprise": 0.25, "further_cell": 10.0}
_CLASSIFIER_OF_1: Record = {
    "type": "default_classifier",
    "terms": None,
    "linear": None,
    "blend": [0.0, 1.0],
    "biases": [],
}
_DETECTOR_OF_1: Record = {"type": "default_detector", "text_scale": [0.0, 1.0]}
_DETECTOR_OF_1 |= dict.fromkeys(
    ["ranges", "terms", "passages", "background_cells", "background_text"]
)
_EMPTY_IN_1: dict[str, Arrays] = {
    "Budget": {"margins": np.zeros(0), "costs": np.zeros((0, 1))},
    "FittedGuard": {"asks_up_to": np.zeros(0)},
    "HeldOut": {
        "truth": np.zeros(0, np.int64),
        "weights": np.zeros(0),
        "leaders": np.zeros((0, 0), np.int32),
        "shares": np.zeros((0, 0)),
    },
    "Neighbourhoods": {"examples": np.zeros(0, np.int64)},
}
_FREEDOMS_OF_1 = np.array([1.0, 1.5, 2.2, 3.3, 5.0, 8.0, 14.0])
_NAMES_IN_2 = {"Seat": "Vote", "Flags": "Indicators"}
_FIELDS_IN_2 = {"seats": "votes", "flags": "indicators", "knees": "logs_from"}


def _from_1_to_2(manifest: Record, arrays: Arrays) -> Record:
    """Format 2 has tags, checks and the constants. Format 1 had class names for tags."""

    def derived(name: str, array: np.ndarray) -> str:
        arrays[f"{name}, in format 2"] = array
        return f"{name}, in format 2"

    def upgraded(old: Record) -> Record:
        kind: str = old["type"]
        new = {_FIELDS_IN_2.get(name, name): value for name, value in old.items()}
        if kind in ("NumberPeers", "Relations"):
            new["freedoms"] = derived(old["tails"], _FREEDOMS_OF_1[arrays[new.pop("tails")]])
        elif kind == "Explainer":
            rarity = new["model"]["rarity"]
            limits = arrays[name := rarity.pop("limits")]
            rarity["finite"] = derived(name, np.isfinite(limits[1]))
            checks = _checks_of_1(old["features"], arrays[old["evidence"]], limits)
            new["checks"] = {"type": "row_checks", "checks": checks, "weighing": {"dirt": {}}}
            new["blame"] = {"type": "blame", **_BLAME_OF_1}
            del new["fitted_rows"]
        elif kind == "FittedGuard":
            forest, near = new.pop("forest"), new.pop("neighbourhoods")
            new["default_classifier"] = forest and _CLASSIFIER_OF_1 | {"forest": forest}
            new["default_detector"] = near and _DETECTOR_OF_1 | {"neighbourhoods": near}
        for name, empty in _EMPTY_IN_1.get(kind, {}).items():
            new[name] = derived(f"{kind}.{name}", empty)
        tag = re.sub("(?<=[a-z])(?=[A-Z])", "_", _NAMES_IN_2.get(kind, kind)).lower()
        return new | _CONSTANTS_OF_1.get(kind, {}) | {"type": tag}

    return _with_records_changed(manifest, upgraded)


def _checks_of_1(features: list[Record], evidence: np.ndarray, limits: np.ndarray) -> list[Record]:
    """The three faults that format 1's cell model knew, as checks."""
    readable, spans, rows = {}, {}, evidence.shape[1]
    for feature, values, (low, high) in zip(features, evidence, limits.T.tolist(), strict=True):
        known = np.sort(values[~np.isnan(values)])
        if not feature["levels"]:
            readable[feature["column"]] = len(known)
        if feature["role"] == "moment" and len(known):
            spans[feature["column"]] = [low, high, list(map(list, central_ranges(np.floor(known))))]
    return [
        {"type": "stray", "rows": rows, "readable": readable, "habits": {}},
        {"type": "variant", "short_odds": 20.0},
        {"type": "date", "rows": rows, "spans": spans},
    ]


def _from_2_to_3(manifest: Record, arrays: Arrays) -> Record:
    """Format 3 has the checks beside the detector, and they keep measurements and no odds."""

    def upgraded(old: Record) -> Record:
        if old["type"] in ("fitted_detector", "fitted_guard"):
            explainer = (old.get("scorer") or old)["explainer"]
            own = explainer and explainer.pop("checks")
            old["checks"] = own and {
                "type": "checks",
                "of_rows": [new for one in own["checks"] for new in _apart(one)],
                "of_table": old.pop("table_checks", []),
                "of_batch": old.pop("batch_checks", []),
                "dirt": own["weighing"]["dirt"],
                "upkeep": {"type": "upkeep", "columns": {}, "mixed": 0.0, "is_survey": False},
            }
        if old["type"] == "fitted_guard":
            old["check_weights"] = "no weights, in format 3"
            arrays[old["check_weights"]] = np.zeros(0)
        return _with_measures(old, arrays)

    return _with_records_changed(manifest, upgraded)


def _with_measures(old: Record, arrays: Arrays) -> Record:
    """Those that the odds of format 2 came from. Where several did, typical ones that give them."""
    match old["type"]:
        case "lexicon":
            old["rare"] = 0
        case "profile":
            old["texts"] = {}
        case "misspelt":
            old["surprise"] = {}
        case "placeholder":
            old["spread"] = []
        case "variant":
            del old["short_odds"]
        case "outvoted":
            del old["faintest"], old["is_clean"]
        case "repeated_key":
            old["keys"] = {column: odds > 0 for column, odds in old["keys"].items()}
            old["own_key"] = None
        case "shape":
            fixed = max(sum(low for _, low, high in one if low == high) for one in old["patterns"])
            old["conformity"] = old.pop("near_odds") + 3.5 - min(fixed, 16) / 4
            del old["far_odds"]
        case "dependency":
            odds, is_loose = old.pop("log_odds"), old.pop("loose")
            usual = np.unique(arrays[old["usual"]], return_inverse=True)[1]
            share = np.bincount(usual, arrays[old["votes"]]).max() / arrays[old["sizes"]].sum()
            old["variety"] = -math.log(max(share, 0.02))
            old["holds"] = odds + 3.5 - 0.6 * old["variety"] + 1.5 * (len(old["key"]) - 1)
            old["together"], old["filled"] = 35.0 * is_loose, old.pop("blank_odds") + 1 - odds
        case "order":
            old["orders"] = [
                [*one[:5], one[5] + (1.5 if one[6] else 4), one[6]] for one in old["orders"]
            ]
        case "scale":
            old["slips"] = [[*one[:5], _of_slip(one[1], one[5])] for one in old["slips"]]
            old["usual"] = {}
        case "off_constant":
            old["columns"] = {
                c: [*one[:3], _of_constants(one[0], one[3])] for c, one in old["columns"].items()
            }
    return old


def _apart(check: Record) -> list[Record]:
    """In format 2 the check of shapes also knew email addresses, and that of typos spellings."""
    if check["type"] == "misspelt":
        spelt = {"type": "spelt_column", "witnessed": {}, "is_of_countries": False}
        columns = {
            column: spelt | {"counts": own, "is_repeating": 2 * sum(own.values()) >= check["rows"]}
            for column, own in ((c, one["counts"]) for c, one in check["values"].items())
        }
        return [{"type": "spelling", "columns": columns}, check]
    if not (addresses := check.pop("addresses", None)):
        return [check]
    emails: Record = {column: ["email", *counts, {}] for column, counts in addresses.items()}
    return [check, {"type": "invalid", "rows": check["rows"], "columns": emails}]


def _of_slip(factor: float, odds: float) -> dict[str, float]:
    return {"gap": (odds + 2.5) / 2} if factor > 0 else {"clearance": (odds - 1) / 1.5}


def _of_constants(values: list[float], odds: float) -> dict[str, float]:
    digits = min(min(len(f"{abs(v):.6e}"[:8].replace(".", "").rstrip("0")) for v in values) - 1, 2)
    scatter = min(max((odds + 1.5 + len(values) - digits) / 4.1, 0), 1)  # of the most that it gave
    return {
        "digits": digits,
        "few_constants": 1 - len(values),
        "variety": 4 * scatter,
        "both_sides": scatter,
    }


def _with_records_changed(value: Any, change: Callable[[Record], Record]) -> Any:
    """The innermost records first."""
    if isinstance(value, list):
        return [_with_records_changed(item, change) for item in value]
    if not isinstance(value, dict):
        return value
    inner = {name: _with_records_changed(item, change) for name, item in value.items()}
    return change(inner) if isinstance(inner.get("type"), str) else inner


_MIGRATIONS = [_from_1_to_2, _from_2_to_3]
FORMAT = len(_MIGRATIONS) + 1


def migrated(manifest: Record, arrays: Arrays) -> Record:
    """The manifest as today's code would have written it. Any new arrays are added to `arrays`."""
    for migration in _MIGRATIONS[manifest["format"] - 1 :]:
        manifest = migration(manifest, arrays)
    return manifest
