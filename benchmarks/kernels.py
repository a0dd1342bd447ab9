"""The tree walker and the search among bit rows, beside the fastest peers, on all cores."""

from functools import partial
from pathlib import Path

import faiss
import isotree
import numpy as np
from coniferest.isoforest import IsolationForest as Coniferest
from sklearn.ensemble import IsolationForest

from backcheck.kernels.bit_search import search
from backcheck.kernels.bits import BitRows, fill_distances, popcount
from backcheck.kernels.random_trees import isolation_forest
from backcheck.kernels.runtime import kernel
from backcheck.kernels.threads import over_rows, thread_count
from benchmarks.common.encoding import twin_tables
from benchmarks.common.markdown import print_table
from benchmarks.common.timing import best_seconds
from benchmarks.peers.encoding_twin import encode

TREES, TREE_ROWS, WALKED_ROWS, COLUMNS = 100, 256, 200_000, 20
NEIGHBOURS = 20


def time_trees() -> list[list]:
    """Forests of one size and depth. Each library gets rows of the type that suits it best."""
    rng = np.random.default_rng(0)
    doubles = rng.normal(size=(WALKED_ROWS, COLUMNS))
    singles = doubles.astype(np.float32)
    samples = rng.integers(WALKED_ROWS, size=(TREES, TREE_ROWS))
    iso = isotree.IsolationForest(TREE_ROWS, TREES, missing_action="fail", standardize_data=False)
    scorers = {
        "backcheck": [(isolation_forest(singles, samples, 0).mean, doubles)],
        "isotree": [(iso.fit(doubles).predict, doubles)],
        "coniferest": [
            (Coniferest(TREES, TREE_ROWS).fit(rows).score_samples, rows)
            for rows in (singles, doubles)
        ],
        "scikit-learn": [(IsolationForest(n_jobs=-1).fit(singles).score_samples, singles)],
    }
    times = {
        name: [
            min(best_seconds(partial(score, rows[:size]), repeats) for score, rows in ways)
            for size, repeats in [(WALKED_ROWS, 3), (1, 50)]
        ]
        for name, ways in scorers.items()
    }
    ours = times["backcheck"]
    return [
        [name, many, many / ours[0], one * 1e6, one / ours[1]]
        for name, (many, one) in times.items()
    ]


def packed(bits: np.ndarray) -> BitRows:
    padded = np.pad(bits.astype(np.uint8), [(0, 0), (0, -bits.shape[1] % 64)])
    words = np.ascontiguousarray(np.packbits(padded, axis=1)).view(np.uint64)
    return BitRows(words, np.empty((len(words), 0), np.float32), np.empty(0, np.uint64))


def time_search(rows: BitRows, bits: int) -> list[float]:
    """Duplicates are not collapsed here. faiss gets its best of two selections and two paddings."""
    ours = partial(search, rows, rows, np.ones(len(rows), np.int64), np.array([5, NEIGHBOURS]))
    times = []
    for size in {-(-bits // 32) * 4, 8 * rows.words.shape[1]}:
        codes = np.ascontiguousarray(rows.words.view(np.uint8)[:, :size])
        index = faiss.IndexBinaryFlat(8 * size)
        index.add(codes)
        for index.use_heap in (True, False):
            times.append(best_seconds(partial(index.search, codes, NEIGHBOURS + 1), 2))
        distances = index.search(codes[:500], NEIGHBOURS + 1)[0]
        np.testing.assert_array_equal(ours().radii[:500, 1], distances[:, -1])
    own = best_seconds(ours)
    return [own, min(times), min(times) / own]


@kernel
def _popcounts_alone(start: int, stop: int, words: np.ndarray, totals: np.ndarray) -> None:
    for row in range(start, stop):
        total = np.uint64(0)
        for index in range(len(words)):
            total += popcount(words[index] ^ np.uint64(row))
        totals[row] = total


@kernel
def _distances_alone(start: int, stop: int, pair: tuple) -> None:
    distances = np.empty(len(pair[0]), np.float32)
    for row in range(start, stop):
        fill_distances(pair, row, distances)


def peak_rate() -> float:
    """Words a second through XOR and popcount, from the nearest cache, with nothing stored."""
    words, totals = np.arange(2_048, dtype=np.uint64), np.empty(400_000, np.uint64)
    seconds = best_seconds(partial(over_rows, _popcounts_alone, len(totals), words, totals), 5)
    return len(words) * len(totals) / seconds


def run(data: Path) -> None:
    faiss.omp_set_num_threads(thread_count())
    print_table(
        ["Library", f"{WALKED_ROWS:,} rows, s", "Over ours", "One row, µs", "Over ours"],
        time_trees(),
        title=f"Scoring with {TREES} isolation trees",
    )
    peak, results = peak_rate(), []
    for name, table in twin_tables(data):
        bits = encode(table)["binary"]
        rows = packed(bits)
        work = len(rows) * rows.words.size
        alone = best_seconds(partial(over_rows, _distances_alone, len(rows), rows.against(rows)))
        ours, *peer = time_search(rows, bits.shape[1])
        shares = [f"{work / seconds / peak:.0%}" for seconds in (alone, ours)]
        results.append([name, bits.shape[1], ours, *peer, *shares])
    print_table(
        [
            "Table",
            "Bits",
            "Ours, s",
            "faiss, s",
            "Over ours",
            "Distances, of peak",
            "Search, of peak",
        ],
        results,
        title=f"Every row's {NEIGHBOURS} neighbours; the peak is {peak / 1e9:.1f} billion words/s",
    )
