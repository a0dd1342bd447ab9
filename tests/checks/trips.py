"""Generated weeks of taxi trips, quiet at night and on Sundays."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

MONDAY = datetime(2026, 3, 2)


def week(number):
    random = np.random.default_rng(number)
    days = np.repeat(np.arange(7), random.poisson([150] * 6 + [70]))
    hours = np.where(
        random.random(len(days)) < 0.9,
        random.uniform(7, 24, len(days)),
        random.uniform(0, 7, len(days)),
    )
    pickup = [
        MONDAY + timedelta(7 * number + int(d), int(h * 3600))
        for d, h in zip(days, hours, strict=True)
    ]
    miles = random.lognormal(0.7, 0.7, len(days)).round(2)
    fare, tolls = (3 + 2.5 * miles + random.uniform(0, 2, len(days))).round(1), 5.76 * (miles > 7)
    return (
        pl.DataFrame(
            {
                "trip": [f"T{number:02}{row:05}" for row in range(len(days))],
                "pickup": pickup,
                "dropoff": [
                    at + timedelta(seconds=int(20 + 200 * m))
                    for at, m in zip(pickup, miles, strict=True)
                ],
                "passengers": random.choice([1, 1, 1, 2, 3, 5], len(days)),
                "miles": miles,
                "fare": fare,
                "tolls": tolls,
                "total": (fare + tolls).round(2),
                "payment": random.choice(["card", "card", "cash"], len(days)),
            }
        )
        .sort("pickup")
        .cast(pl.String)
    )


def trusted():
    return pl.concat(map(week, range(3)))
