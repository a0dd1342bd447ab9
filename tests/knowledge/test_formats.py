import pytest

from backcheck.knowledge.formats import FORMATS, format_of

# The examples that each standard or its registry gives, and the same with one slip.
EXAMPLES = {
    "email": ("ann@example.org", "ann@example"),
    "doi": ("10.1000/182", "10.1000182"),
    "url": ("https://example.org/a b", "https:/example.org"),
    "issn": ("0378-5955", "0378-5954"),
    "isbn": ("978-0-306-40615-7", "978-0-306-40651-7"),
    "gtin": ("4006381333931", "4006381333913"),
    "cas": ("7732-18-5", "7723-18-5"),
    "orcid": ("0000-0002-1825-0097", "0000-0002-1852-0097"),
    "isin": ("US0378331005", "US0378331006"),
    "iban": ("GB82 WEST 1234 5698 7654 32", "GB82 WEST 1234 5698 7645 32"),
    "uuid": ("f81d4fae-7dec-11d0-a765-00a0c91e6bf6", "f81d4fae-7dec-11d0-a765-00a0c91e6bf"),
    "colour": ("#0aF", "#0aG"),
    "postal": ("20500-0003", "20500-"),
    "currency": ("CAD", "CDA"),
    "country": ("KHM", "KMH"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_a_valid_value_passes_and_a_slip_does_not(name):
    valid, slip = EXAMPLES[name]
    assert (FORMATS[name].is_valid(valid), FORMATS[name].is_valid(slip)) == (True, False)
    assert format_of({"postal": "zip", "currency": name}.get(name, "a"), [valid] * 30) == name


@pytest.mark.parametrize(
    "texts",
    [
        [f"{10_000 + 37 * at}" for at in range(100)],
        [f"{20_260_101 + at}" for at in range(100)],
        [f"#{600_000 + at}" for at in range(100)],
        "AL AK AZ AR CA CO CT DE FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS".split(),  # noqa: SIM905
    ],
    ids=["counts", "days", "numbers", "states"],
)
def test_other_codes_have_no_format(texts):
    assert format_of("a", texts) is None


@pytest.mark.parametrize("start", ["", "a@", "10.1000/", "http://", "1"])
@pytest.mark.parametrize("piece", ["a", "a.", "1", " ", "1-"])
def test_a_long_text_is_judged(start, piece):
    assert not any(one.is_valid(f"{start}{piece * 20_000} ,") for one in FORMATS.values())
