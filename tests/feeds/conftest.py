"""A made-up feed of trips, whose nights vary by chance, by weekday, by season and by growth."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from backcheck.feeds.faults import Diagnosis
from backcheck.feeds.relations import find_relations
from backcheck.feeds.summaries import Summaries
from backcheck.table.schema.schema import Schema

START = datetime(2026, 1, 5)  # a Monday
ZONES = {
    "Harbour": "North",
    "Market": "North",
    "Station": "South",
    "Airport": "East",
    "Park": "South",
}
NOTES = [
    "left a bag in the car",
    "asked to stop on the way",
    "paid for a friend too",
    "was in a hurry",
]


def trips(day, rows=300):
    chance = np.random.default_rng(day)
    count = chance.poisson(rows * (0.45 if day % 7 > 4 else 1) * (1 + day / 200))
    distance = chance.lognormal(1, 0.6, count).round(2)
    zones = chance.choice(list(ZONES), count)
    seconds = np.sort(chance.triangular(6, 17, 23.9, count) * 3600).astype(int).tolist()
    return pl.DataFrame(
        {
            "pickup": [START + timedelta(day, one) for one in seconds],
            "month": (START + timedelta(day)).month,
            "distance": distance,
            "fare": (3 + 2.1 * distance + chance.normal(0, 0.8, count)).round(2),
            "riders": chance.integers(1, 5, count),
            "temp": (
                55 - 25 * np.cos(day / 58) + chance.normal(0, 3) + chance.normal(0, 4, count)
            ).round(1),
            "wind": (350 + 25 * chance.normal() + chance.normal(0, 20, count)).round(-1) % 360,
            "payment": chance.choice(["card", "cash", "voucher"], count, p=[0.65, 0.28, 0.07]),
            "zone": zones,
            "district": [ZONES[one] for one in zones],
            "rider": [f"r{one}@example.org" for one in chance.integers(0, 400, count)],
            "note": [f"{one} at gate {at}" for at, one in enumerate(chance.choice(NOTES, count))],
        }
    )


@pytest.fixture(scope="session")
def night():
    return trips


@pytest.fixture(scope="session")
def pasts():
    """By day, the summaries of the nights before it."""
    first = pl.concat(map(trips, range(3)))
    past = Summaries(Schema.infer(first).columns, "pickup")
    every = [Summaries(past.columns, "pickup", find_relations(past.read(first)))]
    for day in range(75):
        rows = trips(day)
        every.append(
            every[-1].with_batch(every[-1].summary(every[-1].read(rows), str(day), len(rows)))
        )
    return every


@pytest.fixture(scope="session")
def faults():
    def errors(past, rows):
        found = Diagnosis(past, past.summary(past.read(rows), "", len(rows)), rows).faults()
        return [one for one in found if one.excess >= 1]

    return errors
