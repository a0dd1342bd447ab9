"""Wrong cells that people have met, and right ones that look wrong."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import backcheck as bc


def filler(random, rows=2000):
    return {"shop": random.choice(list("abcd"), rows), "size": random.normal(50, 5, rows).round(1)}


def test_a_placeholder_in_one_row_in_twenty_is_one_finding(random):
    distance = random.lognormal(3, 1, 2000).round(1)
    distance[:100] = -99
    found = bc.scan(pl.DataFrame(filler(random) | {"distance": distance}))
    assert found.findings.select("kind", "count", "severity").row(0) == (
        "placeholder",
        100,
        "odd",  # so many were written on purpose
    )
    distance[3:100] = 20
    errors = bc.scan(pl.DataFrame(filler(random) | {"distance": distance})).cells
    assert errors.filter(severity="error")["row"].to_list() == [0, 1, 2]


@pytest.mark.parametrize("code", [0.0, 999.0])
def test_a_code_that_most_rows_hold_is_no_placeholder(random, errors_in, code):
    days = np.where(random.random(2000) < 0.8, code, random.integers(20, 40, 2000))
    assert errors_in(filler(random) | {"days": days}).is_empty()


@pytest.mark.parametrize("share", [0.03, 0.05, 0.2])
@pytest.mark.parametrize("factor", [100, 0.001])
def test_the_same_gross_slip_is_found_however_common(random, errors_in, share, factor):
    price, wrong = random.lognormal(3, 0.3, 1900).round(2), int(share * 1900)
    price[:wrong] *= factor
    errors = errors_in(filler(random, 1900) | {"price": price})
    assert errors["row"].to_list() == list(range(wrong))
    assert errors["expected"].cast(float).to_list() == pytest.approx(price[:wrong] / factor)


@pytest.mark.parametrize(("ratio", "named"), [(100, True), (35, False)])
def test_two_honest_modes_are_no_error(random, errors_in, ratio, named):
    is_rent = random.random(2000) < 0.2
    table = filler(random) | {
        "amount": random.lognormal(2, 0.2, 2000) * np.where(is_rent, ratio, 1)
    }
    assert errors_in(
        table | {"item": np.where(is_rent, "rent", "lunch")} if named else table
    ).is_empty()


def test_a_wrong_sign_is_an_error_and_refunds_are_not(random, errors_in):
    height = random.normal(170, 9, 2000).round(1)
    height[:3] *= -1
    assert errors_in(filler(random) | {"height": height})["row"].to_list() == [0, 1, 2]
    kind = np.where(np.arange(2000) < 3, "refund", "sale")
    assert errors_in(filler(random) | {"amount": height, "kind": kind}).is_empty()


def test_courses_that_end_before_they_start(random):
    start = [date(2025, 1, 1) + timedelta(int(day)) for day in random.integers(0, 700, 2000)]
    days = [-3, -10, -1, -25, -7, 900, *random.integers(1, 31, 1994).tolist()]
    end = [first + timedelta(length) for first, length in zip(start, days, strict=True)]
    cells = bc.scan(pl.DataFrame(filler(random) | {"start": start, "end": end})).cells
    errors = cells.filter(severity="error")
    assert errors["row"].to_list() == [0, 1, 2, 3, 4]
    for row, reason in errors.select("row", "reason").rows():
        assert f"end is {end[row]}, before start, {start[row]}" in reason
    assert cells.filter(row=5).select("severity", "cause").rows() == [
        ("odd", "end is long after start")
    ]


def test_a_delivery_that_is_now_and_then_early_is_no_error(random, errors_in):
    due = [date(2025, 1, 1) + timedelta(int(day)) for day in random.integers(0, 700, 2000)]
    came = [day + timedelta(round(random.normal(9, 4))) for day in due]
    assert errors_in(filler(random) | {"due": due, "came": came}).is_empty()


def test_a_thin_tail_of_early_dates_is_no_slip(random, errors_in):
    days = np.append(random.integers(0, 1400, 970), -np.linspace(700, 11_500, 30).astype(int))
    hired = [date(2022, 1, 1) + timedelta(int(day)) for day in days]
    assert errors_in(filler(random, 1000) | {"hired": hired}).is_empty()


def test_invoices_that_appear_twice_name_the_first_copy(random, tmp_path):
    table = pl.DataFrame(filler(random) | {"invoice": [f"F{n:05}" for n in range(2000)]})
    pl.concat([table, table[100:110]]).write_csv(tmp_path / "invoices.csv")
    errors = bc.scan(tmp_path / "invoices.csv").cells.filter(severity="error")
    assert errors["row"].to_list() == list(range(2000, 2010))
    assert errors["reason"].to_list() == [
        f"the row repeats line {n} in every cell" for n in range(102, 112)
    ]


def test_equal_rows_of_a_few_categories_are_no_finding(random):
    table = pl.DataFrame({name: random.choice(list("xyz"), 2000) for name in "abcde"})
    assert bc.scan(table).findings.is_empty()


def test_a_customer_who_orders_again_is_no_repeated_key(random, errors_in):
    customers = [f"C{number:05}" for number in random.integers(0, 5000, 2000)]
    assert errors_in(filler(random) | {"customer": customers}).is_empty()


def test_a_bound_is_a_value_and_gross_slips_lead(random):
    results = [f"{value:.2f}" for value in random.lognormal(0.3, 0.4, 2000) + 0.3]
    results[:11] = ["151.00", "178.00", "204.00", *["<0.3"] * 8]
    found = bc.scan(pl.DataFrame(filler(random) | {"nitrate": results}))
    assert sorted(found.rows["rank"][:3]) == [1, 2, 3]
    assert not found.rows["flagged"][3:11].any()


def test_words_that_many_rows_share_are_no_stray_text(random):
    depth = [f"{value:.1f}" for value in random.uniform(1, 90, 2000)]
    depth[:201] = ["deep", *["not measured"] * 200]
    cells = bc.scan(pl.DataFrame(filler(random) | {"depth": depth})).cells
    assert cells.filter(kind="stray")["value"].to_list() == ["deep"]


def test_a_weight_in_pounds_names_the_factor_and_both_cells_unless_one_is_out_of_range(random):
    out = random.uniform(25, 130, 2000).round(1)
    out[:2] = 100, 40
    into = (out * random.normal(1, 0.015, 2000) * np.where(np.arange(2000) < 2, 2.2046, 1)).round(1)
    cells = bc.scan(pl.DataFrame(filler(random) | {"weight_in": into, "weight_out": out})).cells
    assert cells.filter(pl.col("row") < 2).select("row", "column", "severity").rows() == [
        (0, "weight_in", "odd"),
        (1, "weight_in", "odd"),
        (1, "weight_out", "odd"),
    ]
    assert set(cells.filter(pl.col("row") < 2)["cause"]) == {"weight_in is 2.2 times weight_out"}


@pytest.mark.parametrize("side", ["left", "right"])
def test_shifted_cells_are_one_finding(clean_orders, side):
    table = pl.read_csv(clean_orders, infer_schema=False)
    rows = [list(row) for row in table.rows()]
    for row in rows[:8]:
        row[3:] = [*row[4:], None] if side == "left" else ["x", *row[3:-1]]
    found = bc.scan(pl.DataFrame(rows, table.schema, orient="row"))
    own = found.cells.filter(pl.col("row") < 8)
    assert own.select("row", "column", "kind").rows() == [
        (row, None, "shifted") for row in range(8)
    ]
    assert all(
        f"from currency on, the cells sit one column to the {side}" in r for r in own["reason"]
    )


@pytest.mark.parametrize(
    ("usual", "wrong", "described"),
    [
        (lambda n: f"user{n}@mail{n % 7}.org", ["ann.mail.org", "bo@mail"], "not an email address"),
        (
            lambda n: str(date(2026, 1, 1) + timedelta(n % 300)),
            ["31/01/2026"],
            "laid out like 2026-",
        ),
        (lambda n: f"${5 + n % 400 / 4:.2f}", ["\u20ac12", "12%"], "written with $"),
        (lambda n: f"tt{n * 613:07}", ["tt420238", "tt00293564"], "shaped like tt0"),
    ],
    ids=["emails", "dates", "amounts", "identifiers"],
)
def test_errors_of_shape_give_the_usual_one(random, errors_in, usual, wrong, described):
    errors = errors_in(filler(random) | {"field": [*wrong, *map(usual, range(len(wrong), 2000))]})
    assert errors["value"].to_list() == wrong
    assert all(described in reason for reason in errors["reason"])


def test_a_counter_may_outgrow_its_width(random):
    table = pl.DataFrame(filler(random) | {"ticket": [f"T{n}" for n in range(2000)]})
    assert bc.Detector().fit(table).predict({"shop": "a", "size": 50, "ticket": "T123456"}) == [1]


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        ("Fast &amp; Furious", "Fast & Furious"),
        ("It&#39;s Complicated", "It's Complicated"),
        ("Tom &amp;amp; Jerry", "Tom & Jerry"),
        ("Caf\u00c3\u00a9 Society", "Caf\u00e9 Society"),
        ("Don\u00e2\u20ac\u2122t Look", "Don\u2019t Look"),
        ("Caf\u00c3\u0192\u00c2\u00a9 Society", "Caf\u00e9 Society"),
        ("K\u00c3\u2013LN", "K\u00d6LN"),
        ("Na\u00efve Caf\u00c3\u00a9", None),
        ("Zero\u200b Day", "Zero Day"),
        ("Am\ufffdlie", None),
    ],
)
def test_damaged_text_is_mended_where_it_can_be(random, errors_in, text, fix):
    sound = [
        "AT&T; a Story",
        "S\u00c3O PAULO",
        "<b>R&amp;B</b>",
        "\u00c5ngstr\u00f6m \u00d7\u00bd",
        "\u201cCAF\u00c9\u201d",
        "\u201cIRM\u00c3\u201d",
        "AMANH\u00c3\u2026",
        "10 \u00c5\u00b2",
    ]
    titles = [text, *sound, *(f"The story of film {n}" for n in range(191))]
    assert errors_in(filler(random, 200) | {"title": titles}).select("row", "fix").rows() == [
        (0, fix)
    ]


@pytest.mark.parametrize(
    ("common", "rare"),
    [
        (["F"], "M"),
        (["1", "2", "3", "none of them"], "3+"),
        (["FuseA", "SBrkr"], "FuseP"),
        (["Segment 1", "Segment 2"], "Segment 3"),
        (["Type I", "Type II"], "Type III"),
        (["Poland", "France"], "Holland"),
        (["Anne Marie", "Jean"], "Anne-Marie Smith"),
        (["mW", "dB"], "MW"),
    ],
)
def test_a_rare_level_of_its_own_is_no_misspelling(random, errors_in, common, rare):
    levels = [rare] * 2 + random.choice(common, 1998).tolist()
    assert errors_in(filler(random) | {"level": levels}, kinds={"level": "category"}).is_empty()


def test_short_codes_are_misspelt_only_where_slips_surround_them(random, errors_in):
    slips = ["TU", "UTr", "kUT", "UjT", "U", "UTT", "uUT", "U.T", "aUT", "UqT", "T"]
    cells = bc.scan(pl.DataFrame(filler(random, 200) | {"state": slips + ["UT"] * 189})).cells
    assert cells.filter(expected="UT")["value"].to_list() == slips
    assert errors_in(filler(random, 200) | {"state": ["VT"] + ["UT"] * 199}).is_empty()


def test_a_word_is_misspelt_in_a_name_that_occurs_once(random):
    names = ["".join(random.choice(list("bcdfgklmnprst"), 7)).title() for _ in range(300)]
    schools = [
        f"{name} {'Elementray' if at == 0 else 'Elementary'}" for at, name in enumerate(names)
    ]
    cells = bc.scan(pl.DataFrame(filler(random, 300) | {"school": schools})).cells
    assert cells.filter(kind="misspelt")["row", "suggestion"].rows() == [
        (0, f"{names[0]} Elementary")
    ]


def test_a_key_of_many_levels_or_of_two_columns_outvotes_a_cell(random):
    store, item = random.integers(30, size=6000), random.integers(12, size=6000)
    customer = random.integers(700, size=6000)
    price, town = (
        random.integers(100, 999, (30, 12))[store, item],
        random.integers(80, size=700)[customer],
    )
    price[0], town[1] = price[0] + 1, (town[1] + 1) % 80
    named = {"store": store, "item": item, "customer": customer, "town": town}
    table = {name: np.char.add(name[0], codes.astype(str)) for name, codes in named.items()}
    assert bc.scan(pl.DataFrame(table | {"price": price})).cells["row", "cause"].rows() == [
        (0, "price disagrees with its item and store"),
        (1, "town disagrees with its customer"),
    ]


def test_an_outcome_or_a_blank_is_no_broken_dependency(random, errors_in):
    group = random.integers(20, size=2000)
    outcome = np.where((group < 10) ^ (random.random(2000) < 0.04), "died", "lived")
    region = [None if random.random() < 0.1 else f"region {own % 7}" for own in group]
    assert errors_in(
        {"group": np.char.add("g", group.astype(str)), "outcome": outcome, "region": region}
    ).is_empty()


def test_a_garage_built_in_2207_comes_first(random):
    built = [2207, *random.integers(1895, 2011, 1999).tolist()]
    found = bc.scan(pl.DataFrame(filler(random) | {"garage_built": built}))
    assert found.findings.select("kind", "row").row(0) == ("year", 0)


def test_a_sum_whose_third_term_is_nearly_always_zero_flags_no_right_row(random):
    first, second = random.integers(400, 2000, (2, 2900))
    low = np.where(random.random(2900) < 0.012, random.integers(100, 600, 2900), 0)
    table = pl.DataFrame(
        {"first": first, "second": second, "low": low, "area": first + second + low}
    )
    table[0, "area"] += 300
    cells = bc.scan(table).cells.filter(pl.col("kind").is_in(["sum", "relation"]))
    assert cells.select("row", "cause").rows() == [(0, "area does not match first, low and second")]


def test_an_exact_product_leaves_no_room_for_a_rough_formula(random):
    plays, dated = random.geometric(0.06, 2200), (random.random(2200) < 0.85).astype(int)
    table = pl.DataFrame({"plays": plays, "dated": dated, "product": plays * dated})
    assert "relation" not in bc.scan(table, top=30).cells["kind"]
    table[int(dated.argmax()), "product"] += 7
    assert "but dated * plays is" in bc.scan(table).findings["reason"][0]


def test_a_small_table_s_sum_and_its_breaches(random):
    costs, profit = random.integers(100, 5000, 53), random.integers(-200, 900, 53)
    revenue = costs + profit + np.where(np.arange(53) < 14, random.integers(20, 300, 53), 0)
    cells = bc.scan(pl.DataFrame({"revenue": revenue, "costs": costs, "profit": profit})).cells
    assert cells.filter(kind="sum")["row"].to_list() == list(range(14))
    assert "but costs + profit is" in cells["reason"][0]
    assert "in 39 of 53 complete rows" in cells["reason"][0]


def test_a_year_is_a_number_whatever_its_name(random):
    found = bc.scan(pl.DataFrame(filler(random) | {"year_id": random.integers(1950, 2020, 2000)}))
    assert found.columns.filter(column="year_id")["kind"].item() == "number"


def test_a_rare_carrier_and_everyday_blanks_are_no_findings(random):
    shares = 1 / np.arange(1, 17) ** 2
    carrier = random.choice(
        [f"{a}{b}" for a, b in zip("ABCDEFGHIJKLMNOP", "ZYXWVUTSRQ987654", strict=True)],
        20_000,
        p=shares / shares.sum(),
    )
    delay = np.where(random.random(20_000) < 0.03, np.nan, random.normal(0, 10, 20_000).round())
    findings = bc.scan(
        pl.DataFrame(filler(random, 20_000) | {"carrier": carrier, "delay": delay})
    ).findings
    assert not {"rare", "blank"} & set(findings["kind"])


def test_the_count_of_a_level_with_several_variants_is_true(random, errors_in):
    towns = ["New York"] * 181 + ["NEW YORK"] * 70 + ["new york", "NewYork"] + ["Boston"] * 247
    errors = errors_in(filler(random, 500) | {"town": towns})
    assert all(
        "253 of 500 rows have New York" in reason
        for reason in errors.filter(kind="variant")["reason"]
    )
    assert errors.filter(kind="variant")["value"].to_list() == ["new york", "NewYork"]


@pytest.mark.parametrize("scale", [1, 1e200, 1e-200])
def test_a_gross_slip_is_flagged_at_any_scale(random, scale):
    amount = random.lognormal(0, 0.2, 2000) * scale
    amount[0] *= 1000
    rows = bc.scan(pl.DataFrame(filler(random) | {"amount": amount})).rows
    assert rows.select("rank", "flagged", "column").row(0) == (1, True, "amount")
    assert rows["flagged"].sum() <= 3


def test_bands_that_differ_in_several_numbers_are_no_misspellings():
    bands = {"$25,000 to $49,999": 180, "$50,000 to $74,999": 135, "$125,000 to $149,999": 9}
    table = pl.DataFrame({"income": [band for band, count in bands.items() for _ in range(count)]})
    assert "misspelt" not in bc.scan(table).cells["kind"]


@pytest.mark.parametrize("slips", [1, 40])
def test_a_wrong_key_is_named_and_not_the_cells_that_follow_it(slips):
    shops = np.random.default_rng(0).integers(0, 30, 3000)
    counts = {"shop": 30, "town": 5, "chain": 3}
    table = pl.DataFrame(
        {name: [f"{name} {shop % count}" for shop in shops] for name, count in counts.items()}
    )
    for row in range(slips):
        table[row, "shop"] = f"shop {(shops[row] + 1) % 30}"
    assert set(bc.scan(table).cells["column"]) == {"shop"}  # and equal rows are no repeats here


@pytest.mark.parametrize("value", [-1.7976931348623157e308, -3.4028235e38, 3.4028234663852886e38])
def test_a_map_s_mark_for_no_data_is_a_placeholder(errors_in, random, value):
    heights = [*random.normal(70, 8, 500).round(1), value]
    assert errors_in({"height": heights}).select("row", "kind").rows() == [(500, "placeholder")]


def test_codes_that_repeat_beside_a_common_one_are_not_off_a_constant(random, errors_in):
    codes = [31055] * 700 + [
        code for code in range(31001, 31121, 2) if code != 31055 for _ in range(5)
    ]
    assert errors_in(filler(random, len(codes)) | {"fips": codes}).is_empty()


def test_a_total_of_ten_items_has_lost_no_decimal_point(random, errors_in):
    price, count = random.uniform(5, 90, 1000).round(2), np.repeat([10, 100, 1], [20, 5, 975])
    assert errors_in({"price": price, "count": count, "total": (price * count).round(2)}).is_empty()


def test_a_floor_that_was_scaled_is_no_constant(random, errors_in):
    def batch(raised):
        level = np.where(random.random(600) < raised, random.exponential(2, 600), 0) - 0.2782949
        return pl.DataFrame(filler(random, 600) | {"level": level})

    assert errors_in(batch(0.3), reference=batch(0.05)).filter(kind="off_constant").is_empty()
