"""Running Raha in its own environment."""

import json
import subprocess
from pathlib import Path

from benchmarks.common import cells

RAHA = Path(".venv-raha/bin/python")


def raha_cells(folder: Path) -> set[cells.Cell]:
    script = Path(__file__).with_name("raha_cells.py")
    done = subprocess.run([RAHA, script, folder], capture_output=True, check=True, text=True)
    names = cells.read(folder / "dirty.csv").columns
    return {(row, names[at]) for row, at in json.loads(done.stdout.splitlines()[-1])}
