import os
from pathlib import Path

import pytest
from hypothesis import settings

# Two test processes share the cores, and spinning BLAS threads would slow both many times over.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Start with the files that take minutes, so that neither process is left with one at the end."""
    items.sort(key=lambda item: (item.path.name != "test_tutorial.py", item.path.parent.name != "workflow"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def real():
    if "VOXLENS_REAL_DATA" not in os.environ:
        pytest.skip("VOXLENS_REAL_DATA is not set")
    return Path(os.environ["VOXLENS_REAL_DATA"]).resolve()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working directory, with a space in its path."""
    folder = tmp_path / "my study"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder
