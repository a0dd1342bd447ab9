import os
import shutil
import subprocess
import sys

PROBE = "from backcheck.kernels.runtime import kernel\n@kernel\ndef one():\n    return 1\n"


def test_a_copy_of_the_cache_spares_the_compiling(tmp_path):
    """As the manual advises for a read-only container."""
    (tmp_path / "probe.py").write_text(PROBE)

    def cache_hits(folder):
        code = "from probe import one; one(); print(len(one.compiled.stats.cache_hits))"
        places = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / folder)}
        return int(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=places))

    assert cache_hits("image") == 0
    shutil.copytree(tmp_path / "image", tmp_path / "scratch", copy_function=shutil.copyfile)
    assert cache_hits("scratch") == 1


def test_a_kernel_answers_alike_when_just_compiled_and_from_the_cache(tmp_path):
    code = """
import numpy as np
from backcheck.kernels.mixed_neighbours import wide_distances
numbers, weights = np.random.default_rng(0).random((2, 512, 9), np.float32)
rows, means = (numbers, (3 * numbers).astype(np.int16), weights), np.empty((512, 2))
wide_distances(rows, tuple(part.T.copy() for part in rows), np.array([64, 18]), 3e-5, means)
print(means.tolist())
"""
    places = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (subprocess.check_output([sys.executable, "-c", code], env=places) for _ in "12")
    assert first == later
