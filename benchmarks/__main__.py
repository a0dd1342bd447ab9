"""Run one benchmark: each module beside this one that has a `run(data)`."""

import argparse
import pkgutil
from importlib import import_module
from pathlib import Path


def names() -> list[str]:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    return [name for _, name, is_package in modules if not is_package and name != "__main__"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=names())
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    options = parser.parse_args()
    if not options.data.is_dir():
        parser.error(f"{options.data} is not a folder")
    import_module(f"benchmarks.{options.name}").run(options.data)


if __name__ == "__main__":
    main()
