"""Which parts of PYTHONPATH a worker inherits."""

import os
import sys

import pytest

from idkmesh_ledger.ledger.verify import workers


@pytest.mark.parametrize("relative", ["", ".", "lib"])
def test_a_relative_part_is_left_out_though_this_process_uses_it(monkeypatch, tmp_path, relative):
    used, unused = str(tmp_path / "used"), str(tmp_path / "unused")
    monkeypatch.setattr(sys, "path", [*sys.path, used, "", ".", "lib"])
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([relative, used, unused]))
    assert workers._environment()["PYTHONPATH"] == used
