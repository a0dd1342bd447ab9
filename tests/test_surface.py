"""The public names, signatures, flags and output columns are those listed in surface.txt.

The list makes a change show in review. What the manual shows must keep working; the rest may go.
"""

import dataclasses
import inspect
import json
import re
from pathlib import Path

import polars as pl
import pytest

import backcheck as bc
from backcheck.cli.app import app

LISTED = Path(__file__).with_name("surface.txt")


def signature(name, function):
    """Without annotations, which may be refined."""
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return [f"{name}{inspect.Signature(bare)}"]


def members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("backcheck")]
    for member in sorted({key for base in ours for key in vars(base) if key[0] != "_"}):
        if not member.endswith("_request"):  # scikit-learn's metadata routing
            value = inspect.getattr_static(kind, member)
            method = getattr(value, "fn", value)
            full = f"{name}.{member}"
            yield from signature(full, method) if inspect.isfunction(method) else [full]


def names(module, prefix):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from names(value, f"{prefix}.{name}")
        elif inspect.isfunction(value):
            yield from signature(f"{prefix}.{name}", value)
        elif issubclass(value, Exception) or value in (bc.ScanResult, bc.CheckResult):
            yield f"{prefix}.{name}"
        else:
            yield from signature(f"{prefix}.{name}", value)
            if module is bc:
                yield from members(f"{prefix}.{name}", value)


def flags():
    for name, command in app.commands.items():
        for parameter in command.params:
            yield f"backcheck {name} {' '.join([*parameter.opts, *parameter.secondary_opts])}"


def columns(name, table):
    return [f"{name}: {column} {dtype.base_type()}" for column, dtype in table.schema.items()]


def result(name, found):
    fields = dataclasses.fields(found) if dataclasses.is_dataclass(found) else []
    attributes = {field.name for field in fields} | {*vars(found), *dir(type(found))}
    for attribute in sorted(key for key in attributes if key[0] != "_"):
        value = getattr(found, attribute)
        is_table = isinstance(value, pl.DataFrame) and attribute != "confusion"
        yield from columns(f"{name}.{attribute}", value) if is_table else [f"{name}.{attribute}"]
    yield from (f"{name}.to_dict(): {key}" for key in found.to_dict())


def results(orders):
    table = pl.read_csv(orders).drop_nulls("product").head(450)
    X, y = table.drop("channel"), table["channel"]
    guard, found = bc.BackgroundCheck().fit(X, y), bc.scan(table, reference=table)
    marked = table.with_columns(odd=pl.col("total") > 500)
    yield from result("scan()", found)
    yield from result("check()", bc.check({"orders": table}))
    yield from columns("explain()", found.detector.explain(table.head(1)))
    yield from columns("decide()", guard.decide(X.head(1)))
    yield from columns("report_", guard.report_)
    yield from result("drift()", bc.drift(guard, X))
    yield from result("new_classes()", bc.new_classes(guard, X))
    yield from result("evaluate(target)", bc.evaluate(table, "channel", folds=2))
    numbers = bc.BackgroundCheckRegressor(cv=2).fit(X.drop("total"), X["total"].fill_null(0))
    yield from columns("regressor.decide()", numbers.decide(X.drop("total").head(1)))
    yield from columns("regressor.report_", numbers.report_)
    yield from result("evaluate(number)", bc.evaluate(table.drop_nulls("total"), "total", folds=2))
    yield from result("evaluate(outliers)", bc.evaluate(marked, outliers="odd"))


def files(run, orders):
    for kind, options in {"detector": ["--novelty"], "guard": ["--target", "channel"]}.items():
        run("fit", orders, "--out", "model.bck", *options)
        printed = run("predict", "model.bck", orders, "--out", "rows.csv", "--json").stdout
        added = re.findall(r"bc_\w+", Path("rows.csv").read_text().partition("\n")[0])
        yield from (f"predict --out, {kind}: {name}" for name in added)
        yield from (f"predict --json, {kind}: {key}" for key in json.loads(printed))
        info = json.loads(run("info", "model.bck", "--json").stdout)
        yield from (f"info --json, {kind}: {key}" for key in info)


@pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")
def test_the_public_surface_is_the_listed_one(run, clean_orders, tmp_path):
    lines = [*names(bc, "bc"), *flags(), *results(clean_orders), *files(run, clean_orders)]
    (tmp_path / "surface.txt").write_text("\n".join([*lines, ""]))
    assert lines == LISTED.read_text().splitlines(), f"compare with {tmp_path / 'surface.txt'}"
