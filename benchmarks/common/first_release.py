"""The first release, from this clone's history, as a peer."""

import compileall
import io
import subprocess
import tarfile
from pathlib import Path

COMMIT = "68c3b03"


def unpacked(folder: Path) -> dict[str, str]:
    """The environment in which a process imports that release, in place of this one."""
    root = Path(__file__).parents[2]
    packed = subprocess.check_output(["git", "archive", COMMIT, "src"], cwd=root)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder, filter="data")
    compileall.compile_dir(folder / "src", quiet=1)
    return {"PYTHONPATH": str(folder / "src")}
