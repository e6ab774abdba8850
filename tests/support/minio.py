"""A real MinIO on loopback, with made-up credentials."""

import os
import shutil
import socket
import subprocess
import time
import uuid
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

_USER = "ledger-tester"
_PASSWORD = "made-up-password"
_BUCKET = "ledgers"
_START_SECONDS = 60


class Minio:
    """`with Minio(folder) as minio:` runs it. Data and port stay the same across restarts."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._process = None
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self._port = probe.getsockname()[1]
        self.environment = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self._port}",
            "AWS_ACCESS_KEY_ID": _USER,
            "AWS_SECRET_ACCESS_KEY": _PASSWORD,
            "AWS_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        # MinIO takes a folder on its drive for a bucket.
        (self._folder / "data" / _BUCKET).mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self.kill()

    def new_place(self):
        return f"s3://{_BUCKET}/{uuid.uuid4().hex}"

    def start(self):
        """Returns once it serves requests."""
        program = shutil.which("minio")
        assert program, "minio is not on PATH"
        log = self._folder / "minio.log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [program, "server", self._folder / "data", "--address", f"127.0.0.1:{self._port}"],
                env={
                    "PATH": os.environ["PATH"],
                    "HOME": str(self._folder),
                    "MINIO_ROOT_USER": _USER,
                    "MINIO_ROOT_PASSWORD": _PASSWORD,
                    "MINIO_UPDATE": "off",
                    "MINIO_CALLHOME_ENABLE": "off",
                    "MINIO_BROWSER": "off",
                },
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + _START_SECONDS
        while not self._ready():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"MinIO did not start:\n{log.read_text()}")
            time.sleep(0.05)

    def kill(self):
        """Stops it at once, as a crash would."""
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _ready(self):
        connection = HTTPConnection("127.0.0.1", self._port, timeout=2)
        with suppress(OSError, HTTPException):
            try:
                connection.request("GET", "/minio/health/cluster")
                return connection.getresponse().status == 200
            finally:
                connection.close()
        return False
