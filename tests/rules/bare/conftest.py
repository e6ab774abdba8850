"""The rules alone, one check at a time, on a chain in memory."""

import pytest

from support.sketch import Sketch


@pytest.fixture
def sketch():
    return Sketch()
