import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def script():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("regenerate.py"))))


@pytest.fixture(scope="session")
def saved(script, tmp_path_factory):
    """A folder with a fresh model file of each kind, and its answers."""
    folder = tmp_path_factory.mktemp("saved")
    script.write(folder, script.models, script.spoilt_rows())
    return folder
