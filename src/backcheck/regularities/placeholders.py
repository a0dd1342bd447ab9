"""The numbers that people and programs write for "unknown"."""

import sys

import numpy as np

_NINES = [10.0**digits - end for digits in range(2, 11) for end in (1, 0.1, 0.01)]
# The largest numbers of single and double precision, which maps hold where they have no data.
_LARGEST = [3.402823e38, 3.4028235e38, 3.4028234663852886e38, 1.79769e308, sys.float_info.max]
_OFTEN_REAL = {99.0, 99.9, 99.99, 1900.0, 0.0, -1.0}

CODES = {sign * code for code in (*_NINES, *_LARGEST) for sign in (1, -1)} - _OFTEN_REAL
CODES |= {-9.0, -888.0, -8888.0}
CANDIDATES = np.array(sorted(CODES | _OFTEN_REAL))
