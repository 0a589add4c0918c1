from pathlib import Path

import pytest

DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def data():
    """The folder of real scans, which is not part of the repository."""
    if not DATA.is_dir():
        pytest.skip("needs the real scans in ../shared/data")
    return DATA
