import os
import shutil
import socket
import subprocess
import time
from hashlib import sha256

import pytest

from idkmesh_ledger import new_key
from idkmesh_ledger.ledger.format.note import COSIGNATURE, VerifierKey
from idkmesh_ledger.ledger.format.public_keys import parse_public
from support.lab import Lab, rows

pytestmark = pytest.mark.interop


def wait_until_listening(process, address):
    for _ in range(1000):
        assert process.poll() is None
        with socket.socket() as probe:
            if probe.connect_ex(address) == 0:
                return
        time.sleep(0.01)
    pytest.fail("sigsum-witness does not listen")


@pytest.fixture
def witnessed(tmp_path):
    """A lab whose policy.txt names a running sigsum-witness."""
    lab = Lab(tmp_path / "lab", init=False)
    public = new_key()
    lab.write("log.pub", public + "\n")
    # This witness serves one log, whose origin it derives from the key.
    lab.ok("init", "--origin", f"sigsum.org/v1/tree/{sha256(parse_public(public)).hexdigest()}")
    own = parse_public(new_key(lab.folder / "witness"))
    key = VerifierKey(f"sigsum.org/v1/witness/{sha256(own).hexdigest()}", COSIGNATURE, own)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    lab.write("policy.txt", f"witness sigsum {key} http://{host}:{port}\nquorum sigsum\n")
    command = f"sigsum-witness -k witness --log-key log.pub --state-file state {host}:{port}"
    # Debian's build otherwise falls back to a router that matches none of its routes.
    environment = {**os.environ, "GODEBUG": "httpmuxgo121=0"}
    with subprocess.Popen(command.split(), cwd=lab.folder, env=environment) as process:
        try:
            wait_until_listening(process, (host, port))
            yield lab
        finally:
            process.terminate()


def test_sigsum_witness_anchors_a_freeze_and_a_verdict_and_refuses_a_fork(witnessed, tmp_path):
    lab, fork = witnessed, Lab(tmp_path / "fork", init=False)
    lab.ok("anchor", "--policy", "policy.txt")
    shutil.copytree(lab.place, fork.place)
    verdict = lab.conclude()
    result = lab.ok("verify-chain", "--policy", "policy.txt", "--require", "anchored")
    assert result["anchored_through"] == verdict["seq"]
    proof = lab.ok("prove", "quiz")["file"]
    assert lab.ok("prove", "--check", proof, "--policy", "policy.txt")["vouched_by"] == ["sigsum"]
    assert fork.refused("anchor")["code"] == "fork"
    for cohort in "one", "two":
        assert fork.conclude(cohort, topic=cohort)["anchor"] is None
    assert fork.refused("anchor")["code"] == "fork"


def test_sigsum_witness_keeps_cosigning_after_a_key_rotation(witnessed):
    lab = witnessed
    lab.ok("anchor", "--policy", "policy.txt")
    lab.ok("key", "new", "next")
    lab.ok("key", "rotate", "next")
    assert lab.ok("freeze", lab.cohort_file(), "--key", "next")["warnings"] == []
    lab.ok("append", "outcome", "quiz", lab.write("a.jsonl", rows("A")), "--key", "next")
    assert lab.claim("quiz", "--policy", "policy.txt")["order"] == "anchored"
