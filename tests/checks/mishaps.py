"""Small tables with a mistake that people really make, each beside a true one that is like it."""

from datetime import date, datetime, timedelta
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

ROWS = 240
GIVEN = (
    "Anna Boris Clara David Elena Felix Greta Henry Irene Jonas Karen Louis Maria Nolan Olga Peter"
)
FAMILY = (
    "Abbott Becker Castro Dalton Everett Fischer Gordon Hughes Ibarra Jensen Keller Larsen Moreno"
)
PEOPLE = [
    " ".join(name) for name in product(GIVEN.split(), [*FAMILY.split(), "Nowicki", "Osborne"])
]
COUNTRIES = ["France", "Germany", "Japan", "Brazil", "Canada", "Kenya", "Norway", "Philippines"]


class Mishap(NamedTuple):
    spoilt: dict
    true: dict
    kind: str
    cells: dict  # by row and column, what is suggested
    said: str  # the reason of the first, or a part of it
    severity: str | None = "error"  # None for either

    def table(self, is_spoilt=True):
        return pl.DataFrame(self.spoilt if is_spoilt else self.true, strict=False).cast(pl.String)


def spread(low, high, digits=1, seed=0, rows=ROWS):
    return np.random.default_rng(seed).uniform(low, high, rows).round(digits).tolist()


def counts(low, high, seed=0, rows=ROWS):
    return np.random.default_rng(seed).integers(low, high, rows).tolist()


def cycled(values, rows=ROWS):
    return [values[at % len(values)] for at in range(rows)]


def changed(columns, **cells):
    """`cells` are by column and then by row."""
    return {
        name: [cells.get(name, {}).get(row, own) for row, own in enumerate(values)]
        for name, values in columns.items()
    }


def days(start=date(2021, 1, 1), step=1, rows=ROWS):
    return [start + timedelta(step * at) for at in range(rows)]


def swapped_dates():
    log = {"day": list(map(str, days())), "tests": counts(100, 200)}
    late = {name: [*own[:62], *own[63:90], own[62], *own[90:]] for name, own in log.items()}
    return Mishap(
        changed(log, day={62: "2021-04-03", 125: "2021-06-05", 126: "2021-07-05"}),
        late,  # one day's row was added four weeks late
        "sequence",
        {(62, "day"): "2021-03-04", (125, "day"): "2021-05-06", (126, "day"): "2021-05-07"},
        "day is 2021-04-03, between rows of 2021-03-03 and 2021-03-05; it would fit as 2021-03-04",
    )


def last_years_number():
    log = {"day": [f"{day:%d/%m/%Y}" for day in days(date(2021, 10, 1))], "tests": counts(5, 50)}
    return Mishap(
        changed(log, day={92: "01/01/2021", 93: "02/01/2021"}),
        {"day": log["day"][:120] * 2, "site": ["north"] * 120 + ["south"] * 120},
        "sequence",
        {(92, "day"): "01/01/2022", (93, "day"): "02/01/2022"},
        "between rows of 2021-12-31 and 2022-01-03; it would fit as 2022-01-01",
    )


def century():
    born = days(date(1963, 1, 9), 61)
    born = [born[at] for at in np.random.default_rng(0).permutation(ROWS)]
    late = {row: day.replace(day.year + 100) for row, day in enumerate(born) if day.year < 1969}
    bonds = [day + timedelta(365 * 80) if day.year > 1997 else day for day in born]
    return Mishap(
        changed({"birth_date": born, "height": spread(160, 200)}, birth_date=late),
        {"matures": bonds, "coupon": spread(1, 6)},
        "century",
        {(row, "birth_date"): str(born[row]) for row in late},
        f"looks 100 years too late; {ROWS - len(late)} other dates are 1969-01-13 to 2002-12-09",
    )


def clock_change():
    hours = [datetime(2021, 3, 24) + timedelta(hours=at) for at in range(ROWS)]
    local = [one + timedelta(hours=one >= datetime(2021, 3, 28, 2)) for one in hours]
    return Mishap(
        {"utc_time": local, "wind": spread(0, 9)},
        {"local_time": local, "wind": spread(0, 9)},
        "clock_change",
        {(98, "utc_time"): None},
        "utc_time skips the hour before 2021-03-28 03:00, on a Sunday night when clocks change",
    )


def repeated_hour():
    hours = [datetime(2021, 10, 27) + timedelta(hours=at) for at in range(ROWS)]
    is_winter = [one >= datetime(2021, 10, 31, 3) for one in hours]
    local = [(one - timedelta(hours=own), own) for one, own in zip(hours, is_winter, strict=True)]
    return Mishap(
        {"time": [f"{one:%FT%T}Z" for one, _ in local], "wind": spread(0, 9)},
        {"time": [f"{one:%FT%T}+0{2 - own}:00" for one, own in local], "wind": spread(0, 9)},
        "clock_change",
        {(98, "time"): None, (99, "time"): None},
        "time repeats 2021-10-31 02:00",
    )


def weekday():
    log = {"date": days(), "weekday": [f"{day:%a}" for day in days()]}
    times = [datetime(2021, 1, 1, 22) + timedelta(at, hours=3 * (at == 50)) for at in range(ROWS)]
    return Mishap(
        changed(log, weekday={50: "Tue"}),
        {"starts": times, "night": log["weekday"]},  # one show starts after midnight
        "date_part",
        {(50, "weekday"): None},
        "weekday is Tue, but date, 2021-02-20, is a Saturday, so one of the two is wrong; "
        "they agree in 239 of 240 rows",
    )


def overlap():
    firsts = np.repeat(counts(1950, 2000, rows=ROWS // 4), 4) + np.tile([0, 2, 4, 6], ROWS // 4)
    terms = {
        "member": np.repeat(PEOPLE[: ROWS // 4], 4).tolist(),
        "start": [date(year, 1, 3) for year in firsts],
        "end": [date(year + 2, 1, 3) for year in firsts],
    }
    loans = terms | {"end": [date(y + n, 1, 3) for y, n in zip(firsts, counts(1, 5), strict=True)]}
    return Mishap(
        changed(terms, end={41: date(firsts[41] + 3, 1, 3)}),
        loans,
        "overlap",
        {(41, "end"): None, (42, "start"): None},
        "which has the same member; in 179 of 180 such pairs one follows the other",
    )


def gene_as_date():
    genes = {"gene": [f"{stem}{n}" for stem in ("ABCA", "KRT", "ZNF", "SLC") for n in range(1, 61)]}
    return Mishap(
        changed(genes | {"level": spread(0, 9)}, gene={7: "2-Sep", 90: "1-Mar"}),
        {"sown": cycled(["2-Sep", "early Sep", "mid Oct", "late Oct"]), "level": spread(0, 9)},
        "converted",
        {(7, "gene"): None, (90, "gene"): None},
        "gene is 2-Sep, a date that a spreadsheet made of the text",
    )


def range_as_date():
    bands = {"ages": cycled(["15-24", "25-44", "45-64", "65-99", "14-Jan"]), "n": counts(0, 99)}
    return Mishap(
        bands,
        bands | {"ages": cycled(["15-24", "25-44", "45-64", "65-99", "1-14"])},
        "converted",
        {(row, "ages"): "1-14" for row in range(4, ROWS, 5)},
        "ages is 14-Jan, a date",
    )


def lost_letter():
    towns = {"town": cycled(["Lisbon", "Porto", "Recife", "Natal"]), "n": counts(0, 99)}
    return Mishap(
        changed(towns, town={9: "S?o Paulo"}),
        changed(towns, town={9: "Salvador?"}),
        "converted",
        {(9, "town"): None},
        "town is S?o Paulo, which has ? for a character that the export's encoding lacked",
    )


def code_as_number():
    codes = {"sku": [f"{4006381 + at}K{at % 7}" for at in range(ROWS)], "n": counts(0, 99)}
    return Mishap(
        changed(codes, sku={9: "4.00638E+12"}),
        changed({"mass": spread(1e11, 9e12), "n": counts(0, 99)}, mass={9: "4.00638E+12"}),
        "converted",
        {(9, "sku"): None},
        "a number that a spreadsheet made of a code",
    )


def lost_zeros():
    codes = {"zip": [f"{1000 + 401 * at:05}" for at in range(ROWS)], "n": counts(0, 99)}
    return Mishap(
        changed(codes, zip={3: "2203"}),
        {"code": [str(1000 + 401 * at) for at in range(ROWS)], "n": counts(0, 99)},
        "converted",
        {(3, "zip"): "02203"},
        "zip is 2203, which looks like a code that was read as a number; 239 of 240 values have 5",
        None,
    )


def cut_off():
    trades = cycled(["Ltd", "and Sons", "Bakery", "Engineering", "Tax and Law"])
    # All are cut at one place, so that none is a near copy of another.
    for row in range(0, ROWS, 3):
        trades[row] = "Car and Van Upholstery" if len(PEOPLE[row]) == 12 else trades[row]
    firms = [f"{name} {trade}" for name, trade in zip(PEOPLE, trades, strict=True)]
    cut = [firm[:29] for firm in firms]
    return Mishap(
        {"firm": cut, "staff": counts(1, 99)},
        {"firm": firms, "staff": counts(1, 99)},
        "cut_off",
        {(row, "firm"): None for row, firm in enumerate(firms) if len(firm) >= 29},
        f"{sum(len(one) == 29 for one in cut)} different values have 29 characters, the most",
        None,
    )


def ceiling():
    views = {"views": counts(10**6, 2 * 10**9), "likes": counts(0, 99, seed=1)}
    return Mishap(
        changed(views, views={5: 2**31 - 1, 50: 2**31 - 1}),
        changed(views, views={5: 2**31 + 5, 50: 2**31 - 70}),
        "cut_off",
        {(5, "views"): None, (50, "views"): None},
        "views is 2147483647, the limit of a whole number of 32 bits",
    )


def dragged():
    games = {"season": [2018] * 120 + [2019] * 120, "goals": counts(0, 6)}
    orders = [1] * 80 + [2, 3, 4, 5, 6] + [7] * 80 + [8] * 75  # five orders have one line each
    return Mishap(
        changed(games, season={150 + at: 2020 + at for at in range(6)}),
        {"order": orders, "goals": counts(0, 6)},
        "dragged",
        {(150 + at, "season"): "2019" for at in range(6)},
        "season counts up by one for 6 rows after line 151",
    )


def repeated_header():
    rows = {
        "colour": cycled(["red", "blue"]),
        "size": spread(1, 9),
        "state": cycled(["new", "old"]),
    }
    return Mishap(
        changed(rows, **{name: {100: name} for name in rows}),
        changed(rows, state={100: "state"}),
        "header",
        {(100, None): None},
        "the row repeats the header",
    )


def misspelt_country():
    sales = {"country": cycled(COUNTRIES), "amount": spread(1, 99)}
    return Mishap(
        sales | {"country": cycled([*COUNTRIES[:-1], "Phillipines"])},
        sales | {"country": cycled([*COUNTRIES, "Macau", "Kosovo", "England"])},
        "unknown_word",
        {(row, "country"): "Philippines" for row in range(7, ROWS, 8)},
        "country is Phillipines, and the country is spelt Philippines",
    )


def unknown_word():
    states = ["Married", "Single", "Divorced", "Widowed", "Separated", "Engaged", "Partnered"]
    people = {"status": cycled(states), "years": counts(0, 50)}
    return Mishap(
        changed(people, status={9: "Uknown"}),
        changed(people, status={9: "Unwed", 19: "Betrothed"}),
        "unknown_word",
        {(9, "status"): "Unknown"},
        "status is Uknown; the word Uknown is not in common use, and Unknown is",
        None,
    )


def places():
    return {"lat": spread(30.1, 30.5, 4), "lon": spread(-97.9, -97.5, 4, seed=1)}


def lost_minus():
    spots, rows = places(), (3, 77, 150)
    return Mishap(
        changed(spots, lon={row: -spots["lon"][row] for row in rows}),
        changed(spots, lat={3: 18.79, 77: 19.3}, lon={3: 97.61, 77: 97.8}),  # these lie in Myanmar
        "unconverted",
        {(row, "lon"): str(spots["lon"][row]) for row in rows},
        "it looks as if it has lost its minus",
    )


def swapped_columns():
    spots, rows = places(), range(100, 110)
    meant = {(row, name): str(spots[name][row]) for row in rows for name in spots}
    return Mishap(
        changed(
            spots, lat={r: spots["lon"][r] for r in rows}, lon={r: spots["lat"][r] for r in rows}
        ),
        {"lat": spread(-60, 70, 4), "lon": spread(-100, 100, 4, seed=1)},
        "swapped",
        meant,
        "which look swapped; 230 rows have such values the other way round",
    )


def fahrenheit():
    ward = {"temp_c": spread(36, 39), "pulse": counts(60, 110)}
    hot = {20: 98.6, 21: 100.4, 22: 97.7, 23: 101.3, 24: 99.5}
    scales = ["F" if row in hot else "C" for row in range(ROWS)]
    return Mishap(
        changed(ward, temp_c=hot),
        changed({"temp": ward["temp_c"], "unit": scales}, temp=hot),
        "unconverted",
        dict(
            zip(((row, "temp_c") for row in hot), ["37", "38", "36.5", "38.5", "37.5"], strict=True)
        ),
        "temp_c is 98.6, which would fit as 37; it looks as if it is in °F among °C",
    )


def impossible():
    world = {"latitude": spread(-60, 70, 4), "depth": spread(0, 99, seed=1)}
    return Mishap(
        changed(world, latitude={9: -105.2}),
        changed({"latitude_change": world["latitude"]}, latitude_change={9: -105.2}),
        "impossible",
        {(9, "latitude"): None},
        "latitude is -105.2, and a latitude is -90 to 90, as 239 of 240 values are",
    )


def total_row():
    votes = np.reshape(counts(10, 900), (-1, 4))
    votes[:, 3] = votes[:, :3].sum(axis=1)
    returns = {
        "precinct": [f"P{at // 4:02}" for at in range(ROWS)],
        "party": cycled(["Red", "Blue", "Green", "Total"]),
        "votes": votes.ravel().tolist(),
    }
    return Mishap(
        changed(returns, votes={43: votes[10, 3] + 45}),
        returns | {"party": cycled(["Shell", "Esso", "Total", "Aral"])},
        "total_row",
        {(43, "votes"): None},
        f"in 3 rows, add up to {votes[10, 3]}; 59 of 60 totals that party marks agree",
    )


def off_by_one():
    wins = {"regular": counts(10, 30), "playoff": counts(0, 7, seed=1)}
    wins["full"] = np.add(*wins.values()).tolist()
    exact = np.array([spread(10, 30, seed=2), spread(0, 7, seed=3)])
    return Mishap(
        changed(wins, full={row: wins["full"][row] + 1 for row in (5, 50, 150)}),
        dict(zip(wins, np.vstack([exact, exact.sum(axis=0)]).round().tolist(), strict=True)),
        "sum",
        dict.fromkeys([(5, "full"), (50, "full"), (150, "full")]),
        "the two agree in 237 of 240 complete rows",
        None,
    )


def product_in_cents():
    lines = {"price": spread(2, 30, 2), "kilograms": spread(1, 9, 3, seed=1)}
    lines["cost"] = np.multiply(*lines.values()).round(2).tolist()
    return Mishap(
        changed(lines, cost={9: round(lines["cost"][9] + 10, 2)}),
        lines,
        "sum",
        {(9, "cost"): None},
        "but kilograms * price is",
    )


def shares():
    drawn = 100 * np.random.default_rng(0).dirichlet([40, 30, 8], ROWS)
    poll = dict(zip(["yes", "no", "unsure"], drawn.round().astype(int).T.tolist(), strict=True))
    return Mishap(
        changed(poll, unsure={9: poll["unsure"][9] + 20}),
        poll,  # they make 99 to 101
        "shares",
        {(9, "unsure"): None},
        "so one of them is wrong; they make 100 in 239 of 240 complete rows",
    )


def running_total():
    total = np.cumsum(counts(5, 90)) + 1000
    cases = {"day": days(), "cumulative_cases": total.tolist()}
    return Mishap(
        changed(cases, cumulative_cases={150: total[150] - 900}),
        cases | {"cumulative_cases": (total - 300 * (np.arange(ROWS) >= 150)).tolist()},  # revised
        "running_total",
        {(150, "cumulative_cases"): None},
        f"after {total[149]} and before {total[151]} in its series; it rises in 238 steps",
    )


def near_repeat():
    events = {
        "id": list(range(1, ROWS + 1)),
        "name": PEOPLE,
        "date": [date(2020, 1, 1) + timedelta(at) for at in counts(0, 900)],
        "age": counts(18, 80, seed=1),
        "city": np.random.default_rng(2).choice(["Tulsa", "Reno", "Omaha", "Provo"], ROWS).tolist(),
    }
    again = {name: {200: events[name][20]} for name in ("date", "age", "city")}
    return Mishap(
        changed(events, name={200: "Boris Fisher"}, **again),
        changed(events, name={200: "Hugo Fischer"}, **again),  # his twin
        "near_repeat",
        {(200, None): None},
        "the row nearly repeats line 22: name is Boris Fisher here and Boris Fischer there, and 3",
        None,
    )


def country_codes():
    sales = {"country": cycled(["UNITED STATES", "ECUADOR", "INDIA"]), "amount": spread(1, 99)}
    return Mishap(
        changed(sales, country={0: "US", 3: "US", 6: "United States of America"}),
        changed(sales, country={0: "UK", 3: "UK"}),
        "spelling",
        dict.fromkeys([(0, "country"), (3, "country"), (6, "country")], "UNITED STATES"),
        "spelt in 3 ways: UNITED STATES (77), US (2) and United States of America (1)",
        None,
    )


def abbreviation():
    stock = {"sold_by": cycled(["Each", "Box", "Pallet"]), "amount": spread(1, 99)}
    return Mishap(
        changed(stock, sold_by=dict.fromkeys(range(0, 90, 3), "EA")),
        changed(stock, sold_by=dict.fromkeys(range(0, 90, 3), "KG")),
        "spelling",
        {(row, "sold_by"): "Each" for row in range(0, 90, 3)},
        "sold_by is EA; one thing seems to be spelt in 2 ways: Each (50) and EA (30)",
        None,
    )


def no_dominant_spelling():
    names = [
        "Acme Tools Ltd",
        "Acme Tools Ltd",
        "ACME TOOLS LTD",
        "Acme Tools, Ltd.",
        "Zenith Mills",
    ]
    spoilt = {"maker": cycled(names), "amount": spread(1, 99)}
    return Mishap(
        spoilt,
        spoilt | {"maker": cycled(["C", "C", "C++", "C#", "Go"])},
        "spelling",
        {(row, "maker"): "Acme Tools Ltd" for row in range(ROWS) if row % 5 in (2, 3)},
        'spelt in 3 ways: Acme Tools Ltd (96), ACME TOOLS LTD (48) and "Acme Tools, Ltd." (48)',
        None,
    )


def shortened_number():
    pay = {"salary": counts(30_000, 90_000), "years": counts(0, 30, seed=1)}
    return Mishap(
        changed(pay, salary={9: "42k"}),
        changed(pay, salary={9: "42,000"}),
        "stray",
        {(9, "salary"): "42000"},
        "salary is 42k, which is not a number",
        None,
    )


def open_bracket():
    staff = {"name": PEOPLE, "years": counts(0, 30)}
    return Mishap(
        changed(staff, name={9: "Anna Jensen (retired"}),
        changed(staff, name={9: "Anna Jensen (retired)", 19: "a) Boris Everett"}),
        "punctuation",
        {(9, "name"): None},
        "which has a bracket without its partner; 239 of 240 values do not",
        None,
    )


def two_alphabets():
    staff = {"name": PEOPLE, "years": counts(0, 30)}
    return Mishap(
        changed(staff, name={9: "Anna J\u0435nsen"}),
        changed(staff, name={9: "Anna \u0419\u0435\u043d\u0441\u0435\u043d"}),
        "punctuation",
        {(9, "name"): "Anna Jensen"},
        "which mixes two alphabets in a word",
    )


def stray_comma():
    pupils = {"pupils": counts(1000, 3000), "staff": counts(20, 99, seed=1)}
    return Mishap(
        changed(pupils, pupils={9: "1,701"}),
        pupils | {"pupils": [f"{count:,}" for count in pupils["pupils"]]},
        "notation",
        {(9, "pupils"): "1701"},
        "pupils is 1,701; 239 numbers of four digits or more have no comma",
        None,
    )


def unknown_currency():
    prices = {"currency": cycled(["USD", "EUR", "GBP", "JPY", "CHF"]), "amount": spread(1, 99)}
    return Mishap(
        changed(prices, currency={9: "CDA"}),
        changed(prices, currency={9: "DEM"}),
        "invalid",
        {(9, "currency"): "CAD"},
        "currency is CDA, which is no currency's code",
    )


def pasted_row():
    keys = list(product(range(2011, 2021), ["Ants", "Bees", "Crows", "Does"], PEOPLE[:6]))
    table = dict(zip(["year", "team", "player"], map(list, zip(*keys, strict=True)), strict=True))
    table["goals"] = counts(0, 9)
    # Drawn by chance, as visits are, some rows are bound to be equal.
    visits = {name: [own[at] for at in counts(0, ROWS)] for name, own in table.items()}
    return Mishap(
        {name: [*own, own[7]] for name, own in table.items()},
        visits,
        "composite_key",
        {(ROWS, None): None},
        "repeats line 9 in every cell; year, team and player tell 240 of 241 rows apart",
    )


MISHAPS = {
    make.__name__: make
    for make in (
        swapped_dates, last_years_number, century, clock_change, repeated_hour, weekday, overlap,
        gene_as_date, range_as_date, lost_letter, code_as_number, lost_zeros, cut_off, ceiling,
        dragged, repeated_header, misspelt_country, unknown_word, lost_minus, swapped_columns,
        fahrenheit, impossible, total_row, off_by_one, product_in_cents, shares, running_total,
        near_repeat, country_codes, abbreviation, no_dominant_spelling, shortened_number,
        open_bracket, two_alphabets, stray_comma, unknown_currency, pasted_row,
    )
}  # fmt: skip
