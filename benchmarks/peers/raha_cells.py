"""Print the cells that Raha flags in a folder's dirty.csv. It runs in an environment of its own."""

import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import raha

if __name__ == "__main__":
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002, which is the generator that Raha draws from
    with tempfile.TemporaryDirectory() as scratch:  # it writes beside its input
        dirty, clean = (
            shutil.copyfile(Path(sys.argv[1], name), Path(scratch, name))
            for name in ("dirty.csv", "clean.csv")
        )
        found = raha.Detection().run(
            {"name": "table", "path": str(dirty), "clean_path": str(clean)}
        )
    print(json.dumps([[int(row), int(column)] for row, column in found]))
