import numpy as np
import polars as pl
import pytest


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def expenses(random):
    """Rent near 1,000, coffee near 4 and lunch near 12, each paid in one of two ways."""
    category = random.choice(["coffee", "rent", "lunch"], 1200, p=[0.5, 0.2, 0.3])
    usual = np.select([category == "coffee", category == "rent"], [4.0, 1000.0], 12.0)
    return pl.DataFrame(
        {
            "category": category,
            "amount": np.round(usual * random.lognormal(0, 0.15, 1200), 2),
            "paid": random.choice(["card", "cash"], 1200),
        }
    )


def _skewed_levels(random, rows, levels):
    shares = 1 / np.arange(1, levels + 1) ** 1.3
    return np.char.add("level ", random.choice(levels, rows, p=shares / shares.sum()).astype(str))


def _normal(random, rows):
    mixing = np.eye(6) + 0.4 * np.random.default_rng(1).normal(size=(6, 6))
    return dict(zip("abcdef", mixing @ random.normal(size=(6, rows)), strict=True))


def _heavy_tailed(random, rows):
    return {
        "student": random.standard_t(3, rows),
        "lognormal": random.lognormal(3, 1, rows),
        "pareto": random.pareto(2.5, rows) + 1,
        "exponential": random.exponential(size=rows),
    }


def _categorical(random, rows):
    country = random.integers(5, size=rows)
    return {
        "country": np.array(["FR", "UK", "US", "CH", "JP"])[country],
        "currency": np.array(["EUR", "GBP", "USD", "CHF", "JPY"])[country],
        "product": _skewed_levels(random, rows, 12),
        "channel": _skewed_levels(random, rows, 4),
    }


def _mixed(random, rows):
    group = random.integers(5, size=rows)
    return {
        "group": np.array(list("vwxyz"))[group],
        "product": _skewed_levels(random, rows, 8),
        "size": random.normal(3 * group),
        "price": random.lognormal(group, 0.5),
        "count": random.poisson(3, rows).astype(float),
    }


@pytest.fixture(
    params=[_normal, _heavy_tailed, _categorical, _mixed], ids=lambda make: make.__name__[1:]
)
def generate(request):
    """Makes clean tables of one kind: `generate(random, rows)`."""
    return lambda random, rows: pl.DataFrame(request.param(random, rows))
