"""Copy the labelled tables out of their publishers' repositories, into the data folder."""

import argparse
import subprocess
from pathlib import Path

from benchmarks.common.real import sources


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.tables", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="as for the benchmarks")
    parser.add_argument("--clones", type=Path, default=Path("build/clones"), help="as OWNER/NAME")
    options = parser.parse_args()
    (folder := options.data / "gathered").mkdir(exist_ok=True)
    for name, repository, path, commit in sources()["table", "repository", "path", "commit"].rows():
        if not (clone := options.clones / repository).exists():
            address = f"https://github.com/{repository}"
            subprocess.run(
                ["git", "clone", "--bare", "--filter=blob:none", address, clone], check=True
            )
        shown = subprocess.check_output(["git", "--git-dir", clone, "show", f"{commit}:{path}"])
        (folder / f"{name}.csv").write_bytes(shown)


if __name__ == "__main__":
    main()
