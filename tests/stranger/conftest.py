import shutil

import pytest

from support import tsa
from support.lab import Lab


@pytest.fixture
def authority(tmp_path):
    """A timestamp authority that serves at `.url`."""
    made = tsa.Authority(tmp_path / "authority")
    with tsa.serve(made) as made.url:
        yield made


@pytest.fixture
def twin(tmp_path):
    """Copies a lab's ledger as it stands into a second lab."""

    def copy(lab, name="twin"):
        other = Lab(tmp_path / name, init=False)
        shutil.copytree(lab.place, other.place)
        return other

    return copy
