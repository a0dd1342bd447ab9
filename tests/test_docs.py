"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def name(page):
    return str(page.relative_to(ROOT))


@pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=name)
def test_the_examples_run(page, write_orders, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_orders(tmp_path / "orders.csv", mishaps=True)
    namespace = {}
    for example in examples(page):
        exec(compile(example, name(page), "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_s_findings_are_those_of_the_demo(run, write_orders, shop_maker, tmp_path):
    shop_maker.write_shop(tmp_path, shop_maker.shop())
    of_check = run("check", status=1).stdout
    write_orders(tmp_path / "orders.csv", mishaps=True)
    blocks = re.findall(
        r"^```text\n(.*?)^```", PAGES[0].read_text("utf-8"), re.DOTALL | re.MULTILINE
    )
    for shown, printed in zip(blocks, [of_check, run("scan", "orders.csv").stdout], strict=True):
        for line in shown.splitlines()[1:]:
            assert " ".join(line.split()).removesuffix("...") in " ".join(printed.split())
