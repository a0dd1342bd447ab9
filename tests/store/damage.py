"""Damage each model file in a folder in seeded ways, and use whatever still loads.

    python tests/store/damage.py FOLDER ROUNDS [SEED]

It is a script so that a crash in a kernel ends this process and not the test run.
"""

import copy
import io
import json
import runpy
import sys
import traceback
import warnings
import zipfile
from pathlib import Path
from random import Random

import numpy as np

import backcheck as bc

script = runpy.run_path(str(Path(__file__).with_name("regenerate.py")))

VALUES = [None, True, -1, 0, 1, 7, 2**31, 2**70, 0.5, 1e308, "", "tea", [], {}, "arrays/0.npy"]


def changed_array(array, random):
    way = random.randrange(8)
    if way == 0:
        return array.astype(random.choice(["f4", "f8", "i4", "i8", "u1", "?"]))
    if way == 1:
        return random.choice([array.ravel(), array[None], array.T.copy()])
    if way < 4 and array.ndim:
        axis = random.randrange(array.ndim)
        size = array.shape[axis]
        places = random.choice([range(size - 1), range(0), range(min(size, 1)), [*range(size)] * 2])
        return array.take(np.array(places, int), axis)
    array = array.copy()
    if array.size:
        odd = [np.nan, np.inf, -1e300] if array.dtype.kind == "f" else [2**31 - 1, -(2**31), 10**6]
        value = np.array(random.choice([*odd, -1, 0, array.max() + 1, len(array)]))
        array.flat[random.choice([0, -1, random.randrange(array.size)])] = value.astype(array.dtype)
    return array


def places(value):
    """Each container and key in the manifest, with only the ends of long lists."""
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys if isinstance(value, dict) or len(keys) < 5 else [0, -1]:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def changed_manifest(manifest, random):
    holder, key = random.choice(list(places(manifest)))
    was, way = holder[key], random.randrange(4)
    if way == 0:
        del holder[key]
    elif way == 1 and isinstance(was, list):
        holder[key] = random.choice([was[:-1], was + was[-1:], was[::-1]])
    elif way == 1 and isinstance(was, int):
        holder[key] = was + random.choice([-1, 1, 1000])
    else:
        holder[key] = copy.deepcopy(random.choice(VALUES))
    return f"{key}: {str(was)[:60]}, way {way}"


def damaged(entries, random):
    entries = dict(entries)
    if random.random() < 0.35:
        manifest = json.loads(entries["manifest.json"])
        what = changed_manifest(manifest, random)
        return entries | {"manifest.json": json.dumps(manifest)}, what
    name = random.choice(list(entries)[1:])
    array = np.load(io.BytesIO(entries[name]))
    changed = changed_array(array, random)
    np.save(buffer := io.BytesIO(), changed)
    what = f"{name}: {array.dtype}{array.shape} to {changed.dtype}{changed.shape}"
    return entries | {name: buffer.getvalue()}, what


def outcome(entries, path):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    try:
        script["answers"](
            bc.load(path, **script["borrowed"](path.stem)), script["read_rows"](path.parent)
        )
    except bc.InputError:
        return "refused"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return f"{error!r} at {place.filename}:{place.lineno} FAULT"
    return "used"


def main(folder, rounds, seed=0):
    warnings.simplefilter("ignore")
    for path in sorted(Path(folder).glob("*.bck")):
        with zipfile.ZipFile(path) as archive:
            entries = {name: archive.read(name) for name in archive.namelist()}
        for number in range(int(rounds)):
            changed, what = damaged(entries, Random(f"{seed} {path.stem} {number}"))
            print(path.stem, number, what, end=": ", flush=True)
            print(outcome(changed, path.with_suffix(".damaged")))


if __name__ == "__main__":
    main(*sys.argv[1:])
