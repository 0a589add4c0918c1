import os
from pathlib import Path

import pytest
from hypothesis import settings

for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real scans, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("needs the real scans in ../shared/data")
    return DATA


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Twelve simulated scans of six people, with two simulated readers. Tests must not change it."""
    from carotid.simulation.dataset import write_dataset

    folder = tmp_path_factory.mktemp("dataset")
    write_dataset(folder, 12, seed=11, readers=2, plain=True)
    return folder
