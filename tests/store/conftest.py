import pytest

from support.bucket import serve_bucket
from support.minio import Minio


@pytest.fixture
def bucket(monkeypatch):
    with serve_bucket(monkeypatch) as bucket:
        yield bucket


@pytest.fixture(scope="session")
def running_minio(tmp_path_factory):
    with Minio(tmp_path_factory.mktemp("minio")) as minio:
        yield minio


@pytest.fixture
def minio(running_minio, monkeypatch):
    for name, value in running_minio.environment.items():
        monkeypatch.setenv(name, value)
    return running_minio
