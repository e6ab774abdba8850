"""Outside data, read in place."""

import os
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
_CORPUS = Path(os.environ.get("IDKMESH_CORPUS", REPOSITORY.parent / "shared" / "corpus"))


def corpus(relative):
    """A path in the corpus. Skips the test where it is absent, except in CI, where it must run."""
    path = _CORPUS / relative
    if not path.exists():
        reason = f"outside test data {relative} is absent; set IDKMESH_CORPUS to its folder"
        if os.environ.get("IDKMESH_REQUIRE_CORPUS"):
            pytest.fail(reason)
        pytest.skip(reason)
    return path
