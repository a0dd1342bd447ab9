"""Write a generated table of shop orders that holds a few planted slips.

python examples/make_orders.py orders.csv [--rows 5000] [--seed 0] [--clean]
"""

import argparse
from datetime import date, datetime
from pathlib import Path

import numpy as np
import polars as pl

# product: share of orders, usual price, mean extra items, kilograms each
PRODUCTS = {
    "coffee beans": (0.34, 14.0, 1.6, 0.5),
    "tea": (0.22, 6.5, 2.2, 0.15),
    "filters": (0.16, 3.8, 3.0, 0.05),
    "mug": (0.14, 11.0, 1.0, 0.35),
    "grinder": (0.09, 85.0, 0.1, 1.9),
    "espresso machine": (0.05, 640.0, 0.0, 9.5),
}
# country: share of orders, currency
COUNTRIES = {
    "Germany": (0.32, "EUR"),
    "France": (0.22, "EUR"),
    "United Kingdom": (0.21, "GBP"),
    "United States": (0.17, "USD"),
    "Switzerland": (0.08, "CHF"),
}


def ordinary_orders(rows: int, seed: int) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    share, price, extra, weight = np.array(list(PRODUCTS.values())).T
    product = random.choice(len(PRODUCTS), rows, p=share)
    country = random.choice(len(COUNTRIES), rows, p=[share for share, _ in COUNTRIES.values()])
    quantity = 1 + np.minimum(random.poisson(extra[product]), np.ceil(2 * extra[product])).astype(
        int
    )
    unit_price = np.round(price[product] * random.uniform(0.8, 1.2, rows), 2)
    kilograms = np.round(0.2 + quantity * weight[product] * random.uniform(0.92, 1.08, rows), 2)
    shipping = np.select([kilograms < 1, kilograms < 5], [3.9, 6.9], 14.9)
    in_shop = random.random(rows) < 0.2
    day = random.integers(0, 180, rows)
    minute = (60 * random.triangular(7, 13, 22, rows)).astype(int)
    return pl.DataFrame(
        {
            "order_id": "A" + pl.int_range(100_001, 100_001 + rows, eager=True).cast(pl.String),
            "placed": np.datetime64("2026-01-05", "ms")
            + np.sort(day * 1440 + minute).astype("timedelta64[m]"),
            "country": pl.Series(list(COUNTRIES)).gather(country),
            "currency": pl.Series([currency for _, currency in COUNTRIES.values()]).gather(country),
            "channel": pl.Series(["web", "app", "shop"]).gather(
                np.where(in_shop, 2, random.random(rows) < 0.35)
            ),
            "product": pl.Series(list(PRODUCTS)).gather(product),
            "quantity": quantity,
            "unit_price": unit_price,
            "shipping": np.where(in_shop, 0.0, shipping),
            "total": np.round(quantity * unit_price + np.where(in_shop, 0.0, shipping), 2),
            "weight_kg": kilograms,
        }
    )


def with_slips(orders: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Spoil one cell in each of a few rows, in the ways that real exports are spoilt."""
    random = np.random.default_rng(seed)
    orders = orders.clone()
    untouched = np.ones(len(orders), bool)

    def pick(**wanted: str) -> int:
        fits = orders.select(pl.all_horizontal(pl.col(k).eq_missing(v) for k, v in wanted.items()))
        row = int(random.choice(np.flatnonzero(fits.to_series().to_numpy() & untouched)))
        untouched[row] = False
        return row

    row = pick(product="coffee beans")  # a lost decimal point
    orders[row, "unit_price"] = round(orders[row, "unit_price"] * 100, 2)
    row = pick(product="tea")  # grams for kilograms
    orders[row, "weight_kg"] = round(orders[row, "weight_kg"] * 1000, 2)
    row = pick(product="grinder")  # a total that is not the sum of its parts
    orders[row, "total"] = round(orders[row, "total"] / 10, 2)
    for _ in range(3):  # two common values that never go together
        orders[pick(country="Switzerland"), "currency"] = "USD"
    orders[pick(country="Germany"), "country"] = "germany"
    orders[pick(channel="web"), "product"] = None
    orders[pick(channel="app"), "placed"] = datetime(1970, 1, 1)
    orders = orders.with_columns(pl.col("quantity").cast(pl.String))
    orders[pick(quantity="2"), "quantity"] = "two"
    orders[pick(product="filters"), "product"] = "filtres"
    row = pick(channel="shop")
    orders[row, "order_id"] = orders[row, "order_id"].replace("0", "O", 1)
    return orders


def with_mishaps(orders: pl.DataFrame) -> pl.DataFrame:
    """What a merge of two exports leaves: other spellings, other dates and swapped columns."""
    orders = orders.clone()

    def rows(wanted: pl.Expr, count: int) -> pl.Series:
        return orders.select(wanted).to_series().arg_true()[40 : 40 + count]

    orders[rows(pl.col("country") == "United States", 4), "country"] = "USA"
    for row in rows(pl.col("placed").dt.date() > date(2026, 3, 3), 2):
        placed = orders[row, "placed"]
        orders[row, "placed"] = placed.replace(month=placed.day, day=placed.month)
    for row in rows(pl.col("product") == "mug", 3):
        orders[row, "product"], orders[row, "channel"] = orders[row, "channel"], "mug"
    return orders


def write_orders(
    path: Path, rows: int = 5000, seed: int = 0, clean: bool = False, mishaps: bool = True
) -> None:
    orders = ordinary_orders(rows, seed)
    if not clean:
        orders = with_slips(with_mishaps(orders) if mishaps else orders, seed)
    orders.write_csv(path, datetime_format="%Y-%m-%d %H:%M", float_precision=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Write a generated table of shop orders.")
    parser.add_argument("path", type=Path)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--clean", action="store_true", help="plant no slips")
    write_orders(**vars(parser.parse_args()))
