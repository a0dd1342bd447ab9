import warnings

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression

import backcheck as bc
from backcheck.guard.defaults import forest


@pytest.fixture(scope="module", autouse=True)
def small_forests():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forest, "TREES", 15)
        yield


@pytest.fixture
def no_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", bc.BackcheckWarning)
        yield


@pytest.fixture(scope="session")
def blobs():
    """Unit normal blobs, one class at each centre, in random order."""

    def make(rows, centres=((0, 0), (2, 0)), seed=0, shares=None):
        rng = np.random.default_rng(seed)
        labels = rng.choice(len(centres), rows, p=shares)
        return np.array(centres)[labels] + rng.standard_normal((rows, len(centres[0]))), labels

    return make


@pytest.fixture(scope="session")
def overlapping(blobs):
    """A guard on two classes that overlap, and fresh rows with their labels."""
    return bc.BackgroundCheck(LogisticRegression()).fit(*blobs(3000)), *blobs(6000, seed=1)


@pytest.fixture(scope="session")
def drinks():
    """A raw table of numbers, levels and a few blanks, and its labels."""

    def make(rows, seed=0):
        rng = np.random.default_rng(seed)
        kind = rng.integers(3, size=rows)
        ml = rng.normal(np.array([40, 250, 300])[kind], np.array([4, 20, 20])[kind]).round()
        table = pl.DataFrame(
            {
                "ml": ml,
                "price": rng.normal(np.array([2, 4, 3.5])[kind], 0.3).round(2),
                "cup": np.where(kind == 0, "demitasse", rng.choice(["mug", "paper"], rows)),
                "heat": np.where(rng.random(rows) < 0.04, np.nan, rng.normal(70, 3, rows)),
            }
        )
        return table.fill_nan(None), pl.Series(
            "drink", np.array(["espresso", "latte", "tea"])[kind]
        )

    return make


@pytest.fixture(scope="module")
def barista(drinks, small_forests):
    return bc.BackgroundCheck().fit(*drinks(900))


@pytest.fixture(scope="session")
def requests():
    """Short texts on three topics that share some words, and their labels."""
    topics = {
        "pets": "cat dog fur paw tail vet leash kitten",
        "cars": "wheel brake gear fuel door tyre engine clutch",
        "bank": "card loan fee account cheque transfer balance rate",
    }
    common = "please help my the is broken lost new today again can you"

    def make(rows, seed=0):
        rng = np.random.default_rng(seed)
        labels = rng.choice(list(topics), rows).tolist()
        words = {label: f"{own} {common}".split() for label, own in topics.items()}
        return [" ".join(rng.choice(words[label], 8)) for label in labels], labels

    return make
