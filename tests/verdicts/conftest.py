import numpy as np
import polars as pl
import pytest

CITIES = {"Portland": "OR", "Denver": "CO", "San Diego": "CA", "Austin": "TX", "Chicago": "IL"}


@pytest.fixture(scope="session")
def beers():
    """A clean table, and a copy with faults of form that only a verdict can settle."""
    random, rows = np.random.default_rng(0), 400
    city = random.choice(list(CITIES), rows)
    clean = pl.DataFrame(
        {
            "id": [f"B{row:04}" for row in range(rows)],
            "ounces": random.choice(["12", "16", "19.2"], rows),
            "price": [f"{price:.2f}" for price in random.uniform(2, 9, rows)],
            "city": city,
            "state": [CITIES[name] for name in city],
        }
    )
    units = pl.Series(random.choice([" oz.", " oz", " OZ.", " ounce"], rows))
    is_joined = pl.int_range(rows) % 8 == 3
    dirty = clean.with_columns(
        ounces=pl.col("ounces").cast(float).cast(str) + units,
        city=pl.when(is_joined).then(pl.format("{} {}", "city", "state")).otherwise("city"),
        state=pl.when(~is_joined).then("state"),
    )
    return clean, dirty
