"""An earlier commit, from this clone's history, as a peer."""

import compileall
import io
import subprocess
import tarfile
from pathlib import Path

COMMIT = "68c3b03"


def unpacked(folder: Path, commit: str = COMMIT) -> dict[str, str]:
    """The environment in which a process imports a commit, by default the first release."""
    root = Path(__file__).parents[2]
    packed = subprocess.check_output(["git", "archive", commit, "src"], cwd=root)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder / commit, filter="data")
    compileall.compile_dir(folder / commit / "src", quiet=1)
    return {"PYTHONPATH": str(folder / commit / "src")}
