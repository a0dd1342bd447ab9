"""Save models that hold every type of record, with their answers, for later releases to open.

    python tests/store/regenerate.py tests/store/saved/format-3

Run it once for each new format. Files of a format that has been released must never change.
"""

import json
import runpy
import sys
import warnings
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import backcheck as bc

MEASURES = ["score_samples", "p_values", "predict_proba", "predict_open_proba", "familiarities"]
ITEMS = {"tea": 3.0, "cake": 30.0, "urn": 300.0}


def sales(rows, seed):
    """With a sum that holds a product, a ratio, a dependency, blanks, dates and an identifier."""
    random = np.random.default_rng(seed)
    item = random.choice(list(ITEMS), rows, p=[0.5, 0.3, 0.2])
    country = random.choice(["France", "Japan"], rows)
    price = (np.array([ITEMS[name] for name in item]) * random.lognormal(0, 0.1, rows)).round(2)
    count, fee = random.integers(1, 9, rows), random.uniform(0, 9, rows).round(2)
    km, speed = random.lognormal(3, 0.8, rows).round(2), random.lognormal(3, 0.6, rows).round(2)
    minutes = random.integers(0, 60, rows) * 1440 + random.integers(480, 1080, rows)
    return pl.DataFrame(
        {
            "sale": [f"S{seed}{number:04}" for number in range(rows)],
            "item": item,
            "country": country,
            "currency": np.where(country == "France", "EUR", "JPY"),
            "price": price,
            "count": count,
            "fee": fee,
            "total": (price * count + fee).round(2),
            "km": km,
            "speed": speed,
            "hours": (km / speed * random.lognormal(0, 0.003, rows)).round(4),
            "tip": np.where(random.random(rows) < 0.2, np.nan, random.integers(0, 3, rows)),
            "sold": [f"{datetime(2026, 3, 1) + timedelta(minutes=int(m))}" for m in minutes],
        },
        nan_to_null=True,
    )


def spoilt_rows():
    """Ordinary new rows, and then rows with one fault or two."""
    rows = sales(26, seed=1).to_dicts()
    faults = [
        {"count": "two"},
        {"sold": "soon"},
        {"sold": "1970-01-01 00:00:00"},
        {"sold": "2206-03-04 12:00:00"},
        {"sold": "2036-03-04 12:00:00"},
        {"sold": "2026-03-04 03:00:00"},
        {"item": " Tea"},
        {"item": "soup"},
        {"item": None},
        {"price": None},
        {"price": 1e9},
        {"price": "inf"},
        {"total": 7777.0},
        {"hours": 0.0001},
        {"country": "France", "currency": "JPY"},
        {"km": -5.0},
        {"fee": 900.0, "tip": "lots"},
        {"country": "JAPAN", "speed": "fast"},
        {"count": "inf", "tip": "lots"},
        {"fee": 14.0, "km": 300.0, "speed": 150.0, "hours": 2.0, "tip": 3},
    ]
    return rows[:6] + [row | fault for row, fault in zip(rows[6:], faults, strict=True)]


def models():
    table = sales(240, seed=0)
    X, y = table.drop("currency"), table["item"].replace({"tea": "drinks", "cake": "food"})
    numbers = table.select("fee", "km")
    # So many slips that they do not stand out, and the early dates stretch the usual range.
    messy = table.with_columns(
        count=pl.when(pl.int_range(240) % 5 > 0)
        .then(pl.col("count").cast(str))
        .otherwise(pl.lit("n/k")),
        item=pl.when(pl.int_range(240) % 80 > 0).then("item").otherwise(pl.lit("TEA")),
        sold=pl.when(pl.int_range(240) % 60 > 0)
        .then("sold")
        .otherwise(pl.lit("1970-01-01 00:00:00")),
    )
    trusting = {"novelty": True, "unfamiliar_rate": 0.1}
    guard = bc.BackgroundCheck
    return {
        "detector": bc.Detector().fit(table),
        "messy": bc.Detector(kinds={"count": "number"}).fit(messy),
        "numbers": bc.Detector().fit(numbers),
        "novelty": bc.Detector(**trusting).fit(table),
        "encoding_ensemble": bc.EncodingEnsemble(contamination=0.1).fit(table[:80]),
        "guard": guard(unfamiliar_rate=0.05, max_error=0.1).fit(X[:120], y[:120]),
        "guard_per_class": guard(
            detector=bc.Detector(**trusting), per_class=True, min_probability={"food": 0.9}
        ).fit(X[:120], y[:120]),
        "guard_by_checks": guard("detector", unfamiliar_rate=0.1).fit(X, y),
        "discriminative_guard": guard(
            "detector", detector=bc.Discriminator(region="sphere"), bias=bc.bias.Affine(0.1, 0.5)
        ).fit(numbers),
        "guard_with_background": guard("detector", bias=bc.bias.Constant()).fit(
            numbers[:60], background=numbers[60:120] * 3
        ),
        "confident_ensemble": bc.ConfidentEnsemble(n_estimators=3).fit(X, y == "food"),
    }


def ledger():
    return runpy.run_path(str(Path(__file__).parents[1] / "checks" / "ledger.py"))["spoilt"]()


def checking_models():
    days = pl.date_range(datetime(2026, 1, 1), datetime(2026, 1, 20), eager=True)
    panel = ledger()[300:380].with_columns(
        start=pl.concat([days] * 4),
        channel=np.repeat(["online", "telephone", "counter", "post"], 20),
    )
    return {"every_check": bc.Detector().fit(ledger()), "panel": bc.Detector().fit(panel)}


def mishap(name):
    made = runpy.run_path(str(Path(__file__).parents[1] / "checks" / "mishaps.py"))["MISHAPS"]
    return made[name]().table()


def mishaps():
    """Side by side, the tables of the checks that the ledger gives nothing to learn."""
    names = "near_repeat century clock_change weekday overlap dragged lost_minus total_row shares"
    tables = [mishap(name) for name in [*names.split(), "running_total"]]
    return pl.DataFrame(
        [one.alias(f"{one.name} {at}") for at, own in enumerate(tables) for one in own]
    )


def noted(rows, seed):
    """Sales with a note in free text that tells their item."""
    table, random = sales(rows, seed), np.random.default_rng(seed)
    words = ["please", "send", "soon", "the", "usual", "big", "gift", "for", "us", "today"]
    notes = [" ".join([*random.choice(words, 4), item]) for item in table["item"]]
    return table.select("item", "price", "fee", note=pl.Series(notes))


class ByPrice(ClassifierMixin, BaseEstimator):
    """Stands for a caller's own classifier, and answers alike on any version of anything."""

    classes_ = np.array(["cake", "tea", "urn"])

    def fit(self, X, y):
        return self

    def predict_proba(self, X):
        prices = np.array([ITEMS[item] for item in self.classes_])
        nearness = 1 / (0.1 + np.abs(np.log(np.asarray(X["price"], float)[:, None] / prices)))
        return nearness / nearness.sum(axis=1, keepdims=True)


class ByFee(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.asarray(X["price"], float) + 9 * np.asarray(X["fee"], float)


def borrowed(name):
    """What `load` must be handed."""
    theirs = {
        "borrowing_guard": {"classifier": ByPrice()},
        "borrowing_regressor": {"regressor": ByFee()},
    }
    return theirs.get(name, {})


def number_models():
    table, guard = noted(150, seed=0), bc.BackgroundCheckRegressor
    X, y = table.drop("item"), table["price"] + table["fee"] ** 2
    return {
        "regressor": guard(max_width=30.0, unfamiliar_rate=0.05).fit(X, y),
        "borrowing_regressor": guard(ByFee(), coverage=0.8, ignore=["note"]).fit(X, y),
    }


def text_models():
    table, guard = noted(150, seed=0), bc.BackgroundCheck
    X, y, weights = table.drop("item"), table["item"], np.arange(150) % 3 + 0.5
    strangers = X[:20].with_columns(note=pl.lit("what time is it now"), fee=pl.col("fee") + 9)
    costs = {"error": {"tea": 1, "cake": 5, "urn": 50}, "rejection": 0.8}
    budgets = {"max_error": {"tea": 0.2}, "max_missed": {"urn": 0.1}, "costs": costs}
    return {
        "noted_guard": guard(**budgets, abstain_label="ask").fit(
            X, y, background=strangers, sample_weight=weights
        ),
        "text_guard": guard(unfamiliar_rate=0.05).fit(X["note"], y),
        "borrowing_guard": guard(ByPrice(), ignore=["note"]).fit(X, y),
    }


def noted_rows():
    rows = noted(10, seed=1).drop("item").to_dicts()
    faults = [{"note": "sonnets in verse"}, {"note": None}, {"fee": -40.0}, {"price": 90.0}]
    return rows[:6] + [row | fault for row, fault in zip(rows[6:], faults, strict=True)]


def checked_rows():
    return ledger()[:201:10].to_dicts()


def answers(model, rows=None):
    """Each public answer for the rows, as lists of JSON values. Sentences may be reworded."""
    rows, found = rows or spoilt_rows(), {}
    for name in ["predict", *MEASURES]:
        if hasattr(model, name):
            found[name] = np.ravel(getattr(model, name)(rows)).tolist()
    for name in ["explain", "decide"]:
        if hasattr(model, name):
            found |= getattr(model, name)(rows).drop("reason").to_dict(as_series=False)
    return found


def read_rows(folder):
    return [json.loads(line) for line in (folder / "rows.jsonl").read_text().splitlines()]


def write(folder, models, rows):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    with warnings.catch_warnings(action="ignore", category=bc.BackcheckWarning):
        for name, model in models().items():
            bc.save(model, folder / f"{name}.bck")
            lines = (f"{json.dumps(k)}: {json.dumps(v)}" for k, v in answers(model, rows).items())
            (folder / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    write(Path(sys.argv[1]), models, spoilt_rows())
    write(Path(f"{sys.argv[1]}-checks"), checking_models, checked_rows())
    write(Path(f"{sys.argv[1]}-texts"), text_models, noted_rows())
    write(Path(f"{sys.argv[1]}-numbers"), number_models, noted_rows())
    mishap_rows = mishaps()[:60:3].to_dicts()
    write(
        Path(f"{sys.argv[1]}-mishaps"), lambda: {"wide": bc.Detector().fit(mishaps())}, mishap_rows
    )
    keyed = mishap("pasted_row")
    write(
        Path(f"{sys.argv[1]}-keys"),
        lambda: {"keyed": bc.Detector().fit(keyed)},
        keyed[:9].to_dicts(),
    )
