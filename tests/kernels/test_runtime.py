import os
import shutil
import subprocess
import sys

PROBE = "from backcheck.kernels.runtime import kernel\n@kernel\ndef one():\n    return 1\n"


def test_a_copy_of_the_cache_spares_the_compiling(tmp_path):
    """As the manual advises for a read-only container."""
    (tmp_path / "probe.py").write_text(PROBE)

    def cache_hits(folder):
        code = "from probe import one; one(); print(len(one.stats.cache_hits))"
        places = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / folder)}
        return int(subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=places))

    assert cache_hits("image") == 0
    shutil.copytree(tmp_path / "image", tmp_path / "scratch", copy_function=shutil.copyfile)
    assert cache_hits("scratch") == 1
