import argparse
import sys
import warnings
from pathlib import Path

import msgspec

import backcheck.evidence
from training.examples import examples
from training.fitting import Fit

WEIGHTS = Path(backcheck.evidence.__file__).with_name("weights.json")


def main() -> None:
    parser = argparse.ArgumentParser(description=sys.modules[__package__].__doc__)
    parser.add_argument("--data", type=Path, required=True, help="as for the benchmarks")
    parser.add_argument("--out", type=Path, default=WEIGHTS)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    weights = Fit(list(examples(options.data))).weights
    options.out.write_bytes(msgspec.json.format(msgspec.json.encode(weights)) + b"\n")


if __name__ == "__main__":
    main()
