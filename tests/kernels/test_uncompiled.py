import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.engines.local import LocalEngine
from backcheck.kernels import runtime, surprises, uncompiled


def mixed(seed, rows):
    """With ties between columns, a sum, a product, blanks, infinities and rare levels."""
    random = np.random.default_rng(seed)
    group, count = random.integers(5, size=rows), random.integers(1, 9, rows)
    price = ((1 + group) * random.lognormal(0, 0.3, rows)).round(2)
    fee, speed = random.uniform(0, 9, rows).round(2), random.lognormal(3, 0.6, rows)
    table = {
        "group": group,
        "same": np.array(list("abcde"))[group],
        "shop": np.char.add("s", (random.zipf(1.5, rows) % 90).astype(str)),
        "count": count,
        "price": price,
        "fee": fee,
        "total": (price * count + fee).round(2),
        "speed": speed,
        "pace": 60 / speed * random.lognormal(0, 0.01, rows),
        "toll": np.where(group > 2, 0, random.normal(size=rows)),
        "age": np.where(random.random(rows) < 0.1 * group, np.nan, random.integers(90, size=rows)),
    }
    for name, value in [("fee", np.inf), ("speed", -1e300), ("total", np.nan), ("price", 0)]:
        table[name][random.integers(rows)] = value
    return pl.DataFrame(table)


@pytest.mark.parametrize(("seed", "rows"), list(enumerate([12, 77, 300, 700, 1500])))
@pytest.mark.parametrize("dropped", [(), ("same", "shop")], ids=["mixed", "numbers"])
def test_numpy_fits_scores_and_explains_as_the_kernels_do(seed, rows, dropped):
    table, new, answers = mixed(seed, rows).drop(dropped), mixed(99, 130), []
    for wanted in (True, False):
        with runtime.without_compiler(wanted):
            detector = bc.Detector().fit(table)
            answers.append(detector.explain(new).with_columns(score=detector.score_samples(new)))
            for at in range(0, len(new), 16):
                assert detector.score_samples(new.row(at, named=True)) == answers[-1]["score"][at]
    assert_frame_equal(*answers, rel_tol=1e-5, abs_tol=1e-5)


def test_a_small_scan_s_detector_flags_the_same_rows_once_compiled(monkeypatch):
    monkeypatch.setattr(LocalEngine, "is_small", lambda _: True)  # even with numba loaded
    table = mixed(0, 200)
    for top in range(20, 80, 10):
        found = bc.scan(table, top=top)
        np.testing.assert_array_equal(found.detector.predict(table) == -1, found.rows["flagged"])


def test_each_numpy_version_agrees_with_its_kernel_on_every_call_of_a_fit(monkeypatch):
    met = set()

    def both(kernel, *arguments):
        if not kernel.has_uncompiled:
            return kernel.compiled(*arguments)
        copies = [one.copy() if isinstance(one, np.ndarray) else one for one in arguments]
        with np.errstate(all="ignore"):
            result = kernel.uncompiled(*copies)
        assert kernel.compiled(*arguments) == result
        if kernel.source.__name__ == "hand_down":  # its last argument is scratch
            copies.pop()
        for own, copy in zip(arguments, copies, strict=False):
            if isinstance(own, np.ndarray):
                np.testing.assert_allclose(copy, own, 1e-5, 1e-9, err_msg=kernel.source.__name__)
        met.add(kernel.source.__name__)
        return result

    monkeypatch.setattr(runtime.Kernel, "__call__", both)
    bc.Detector().fit(mixed(0, 120))
    bc.Detector().fit(np.random.default_rng(0).normal(size=(30, 49)))
    files = Path(uncompiled.__file__).parent.glob("[a-z]*.py")
    kernels = [
        one for f in files for one in vars(import_module(f"backcheck.kernels.{f.stem}")).values()
    ]
    assert met == {one.source.__name__ for one in kernels if getattr(one, "has_uncompiled", False)}


@pytest.mark.parametrize("command", ["scan", "fix"])
def test_a_small_table_needs_none_of_the_slow_libraries(command, tmp_path):
    mixed(0, 500).write_csv(tmp_path / "a.csv")
    words = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "backcheck",
        command,
        "a.csv",
        "--out",
        "b.csv",
    ]
    said = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in said.splitlines()}
    assert "polars" in imported
    assert not imported & {"numba", "sklearn", "scipy", "matplotlib", "sqlglot", "jinja2", "pandas"}


def test_the_compiled_arcsinh_is_numpy_s():
    values = np.outer([-1, 1], np.append(0, np.geomspace(1e-200, 1e150, 5001))).ravel()
    found = [surprises.arcsinh(value) for value in values]
    np.testing.assert_allclose(found, np.arcsinh(values), rtol=1e-14)
