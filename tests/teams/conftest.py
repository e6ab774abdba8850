import shutil

import pytest

from idkmesh_ledger import init, new_key
from support.lab import Lab
from support.minio import Minio


@pytest.fixture
def minio(tmp_path, monkeypatch):
    with Minio(tmp_path / "minio") as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.interop)])
def shared(request, lab, monkeypatch):
    """The place of a new ledger, which the lab's commands use."""
    if request.param == "folder":
        return str(lab.place)
    place = request.getfixturevalue("minio").new_place()
    init(place)
    monkeypatch.setenv("IDKMESH_LEDGER", place)
    return place


@pytest.fixture
def member(lab):
    """Makes a key and adds it. Gives its file."""

    def add(name, *roles, to=lab):
        path = lab.folder / f"{name}.key"
        to.ok("key", "add", new_key(path), "--name", name, "--role", ",".join(roles))
        return path

    return add


@pytest.fixture
def split(lab, tmp_path):
    """Makes a second lab with a copy of the ledger as it stands."""

    def copy(name="other", source=lab):
        other = Lab(tmp_path / name, init=False)
        shutil.copytree(source.place, other.place)
        return other

    return copy
