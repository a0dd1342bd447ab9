"""A generated table on which every check has something to find."""

from datetime import date, timedelta

import numpy as np
import polars as pl

TOWNS = {"Marseille": "France", "Toulouse": "France", "Hamburg": "Germany", "Zurich": "Switzerland"}
STREETS = ["Station Road", "Harbour Lane", "Market Square", "Orchard Close"]

# By the kind of finding that it must give: a row, a column, and what is written there.
FAULTS = {
    "stray": (10, "km", "1O.5"),
    "variant": (20, "channel", "ONLINE"),
    "date": (30, "start", "1970-01-01"),
    "damaged": (40, "street", "12 Caf\u00c3\u00a9 Road"),
    "misspelt": (50, "channel", "telehpone"),
    "date_layout": (65, "end", None),
    "misshapen": (60, "invoice", "INV-0O0060"),
    "unit": (70, "fee", "\u20ac12.50"),
    "placeholder": (80, "km", "-99"),
    "year": (90, "built", "2207"),
    "off_constant": (100, "latitude", "41.7457"),
    "precision": (110, "score", "152.6435036"),
    "scale": (120, "grams", "512000"),
    "factor": (130, "weight_in", None),
    "sum": (140, "gross", None),
    "order": (150, "end", None),
    "outvoted": (160, "country", None),
    "invalid": (165, "contact", "ann.example.org"),
    "spaces": (166, "street", "7 Orchard Close "),
    "repeated_key": (170, "invoice", "INV-000003"),
}
ODD = {"factor", "outvoted", "precision"}  # on real tables, such cells are often true
SHIFTED_ROW, REPEATED_ROW, SYMBOL_ROW = 180, 190, 200


def clean(rows=600, seed=0):
    random = np.random.default_rng(seed)
    town = random.choice(list(TOWNS), rows)
    start = [date(2026, 1, 1) + timedelta(int(day)) for day in random.integers(0, 300, rows)]
    net, tax = random.integers(1000, 90_000, rows), random.integers(100, 9000, rows)
    weight = random.uniform(55, 95, rows)
    table = {
        "invoice": [f"INV-{seed * rows + row:06}" for row in range(rows)],
        "contact": [f"buyer{seed * rows + row}@example.org" for row in range(rows)],
        "town": town,
        "country": [TOWNS[name] for name in town],
        "street": [f"{random.integers(1, 400)} {random.choice(STREETS)}" for _ in range(rows)],
        "start": start,
        "end": [day + timedelta(int(random.integers(1, 31))) for day in start],
        "fee": [f"${fee:.2f}" for fee in random.uniform(5, 60, rows)],
        "net": net / 100,
        "tax": tax / 100,
        "gross": (net + tax) / 100,
        "weight_in": weight.round(1),
        "weight_out": (weight * random.normal(1, 0.015, rows)).round(1),
        "latitude": np.full(rows, 35.61667),
        "score": random.uniform(20, 40, rows).round(1),
        "grams": random.integers(400, 700, rows),
        "built": random.integers(1950, 2020, rows),
        "channel": random.choice(["online", "telephone", "counter"], rows),
        "km": random.uniform(1, 200, rows).round(1),
    }
    return pl.DataFrame(table).cast(pl.String)


def spoilt(rows=600):
    table = clean(rows)
    derived = {
        130: f"{float(table[130, 'weight_out']) * 2.2046:.1f}",
        140: f"{float(table[140, 'gross']) + 50:.2f}",
        65: date.fromisoformat(table[65, "end"]).strftime("%d %b %Y"),
        150: str(date.fromisoformat(table[150, "start"]) - timedelta(9)),
        160: "Germany" if table[160, "country"] != "Germany" else "France",
    }
    for row, column, text in FAULTS.values():
        table[row, column] = text or derived[row]
    for row in range(101, 109):  # a constant's slips are scattered on both sides of it
        table[row, "latitude"] = f"{22.1 + 3.3 * (row - 101):.4f}"
    for row in range(201, 250):
        table[row, "street"] += " &amp; Co"
    table[SYMBOL_ROW, "street"] = "9 Miller`s Row"
    cells = [list(row) for row in table.rows()]
    cells[SHIFTED_ROW] = [*cells[SHIFTED_ROW][:-4], *cells[SHIFTED_ROW][-3:], None]
    cells[REPEATED_ROW] = cells[5]
    return pl.DataFrame(cells, table.schema, orient="row")
