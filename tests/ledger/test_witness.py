import os
import shutil
import socket
import subprocess
import time
from hashlib import sha256
from itertools import count
from types import SimpleNamespace

import pytest

from idkmesh_ledger.ledger.format.note import (
    COSIGNATURE,
    Signature,
    VerifierKey,
    cosign,
    cosigned_at,
    is_signed_by,
)
from idkmesh_ledger.ledger.format.public_keys import format_public
from idkmesh_ledger.ledger.write.signers import generate_private, load_signer
from idkmesh_ledger.ledger.write.witness import MAX_ATTEMPTS, ForkError, submit
from idkmesh_ledger.store.errors import UnavailableError
from support.loopback import serve_posts
from support.trees import SignedTree, new_signer
from support.witness import Witness

LOG = SignedTree()
FORK = SignedTree(signer=LOG.signer, label="other")
COSIGNER = new_signer()
KEY = VerifierKey("w", COSIGNATURE, COSIGNER.public)


@pytest.fixture
def witness():
    with Witness() as running:
        running.trust(LOG.origin, LOG.signer.public)
        yield running


def send(witness, size, log=LOG, old_size=0):
    return submit(witness.url + "/", witness.key, log.note(size), log.consistency(size), old_size)


def send_to_script(answer):
    with serve_posts(lambda *_: answer()) as url:
        return submit(url, KEY, LOG.note(9), LOG.consistency(9))


def cosignature(size=9, signer=COSIGNER):
    return cosign(LOG.note(size), "w", signer, 5).signatures[-1]


def test_a_growing_log_is_cosigned_whatever_size_we_guess(witness):
    witness.clock = lambda: 1234
    for size, guess in (3, 0), (7, 3), (7, 0), (12, 99):
        note = send(witness, size, old_size=guess)
        assert cosigned_at(note, witness.key) == 1234
        assert is_signed_by(note, LOG.key)
    assert witness.statuses == [200, 200, 409, 200, 409, 200]


def test_cosignatures_of_several_witnesses_add_up(witness):
    note = cosign(LOG.note(3), "w", COSIGNER, 5)
    note = submit(witness.url, witness.key, note, LOG.consistency(3))
    assert cosigned_at(note, KEY) == 5
    assert cosigned_at(note, witness.key)


@pytest.mark.parametrize(
    ("log", "size", "cause"),
    [(FORK, 5, "different history"), (FORK, 8, "different history"), (LOG, 4, "cosigned 5")],
)
def test_a_forked_or_shortened_log_is_a_fork(witness, log, size, cause):
    send(witness, 5)
    with pytest.raises(ForkError, match=cause):
        send(witness, size, log)


def test_a_conflict_at_our_own_size_is_a_fork():
    with pytest.raises(ForkError, match="different history"):
        send_to_script(lambda: (409, {}, b"9\n"))


@pytest.mark.parametrize(
    ("log", "cause"),
    [(SignedTree("other"), "404.*origin 'other'"), (SignedTree(), "403.*none of the keys")],
)
def test_an_unknown_origin_or_key_names_the_remedy(witness, log, cause):
    with pytest.raises(UnavailableError, match=cause):
        send(witness, 3, log)


def test_endless_conflicts_end():
    sizes = count(1)
    with pytest.raises(UnavailableError, match="conflict"):
        send_to_script(lambda: (409, {}, b"%d\n" % next(sizes)))
    assert next(sizes) == MAX_ATTEMPTS + 1


@pytest.mark.parametrize(
    ("status", "body", "cause"),
    [
        (400, "\x1b[2Jno", "malformed"),
        (429, "", "429"),
        (500, "", "500"),
        (409, "soon", "its size"),
        (200, "", "signature lines"),
        (200, "<html>\n", "signature line 1"),
        (200, cosignature(size=8).line, "invalid"),
        (200, cosignature(signer=LOG.signer).line, "no cosignature"),
    ],
    ids=range(8),
)
def test_any_other_answer_is_unavailable_and_safe_to_print(status, body, cause):
    with pytest.raises(UnavailableError, match=cause) as failure:
        send_to_script(lambda: (status, {}, body.encode()))
    assert str(failure.value).isprintable()


def test_a_witness_adds_lines_only_under_its_own_name():
    post_quantum = Signature("w", b"abcd", bytes(2428))
    lines = post_quantum, LOG.note(8).signatures[0], cosignature()
    note = send_to_script(lambda: (200, {}, "".join(each.line for each in lines).encode()))
    assert note.signatures == (*LOG.note(9).signatures, cosignature(), post_quantum)


def test_a_key_that_cannot_be_checked_is_not_asked(witness):
    with pytest.raises(UnavailableError, match="0x06"):
        submit(witness.url, VerifierKey("w", 0x06, bytes(1312)), LOG.note(3), LOG.consistency(3))
    assert witness.statuses == []


@pytest.fixture
def sigsum(tmp_path):
    if not shutil.which("sigsum-witness"):
        pytest.skip("sigsum-witness is not on PATH; tests/interop/fetch-sigsum.sh obtains it")
    (tmp_path / "key").write_bytes(generate_private())
    (tmp_path / "log.pub").write_text(format_public(LOG.signer.public) + "\n")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host, port = probe.getsockname()
    command = f"sigsum-witness -k key --log-key log.pub --state-file state {host}:{port}"
    # Debian's build otherwise falls back to a router that matches none of its routes.
    environment = {**os.environ, "GODEBUG": "httpmuxgo121=0"}
    with subprocess.Popen(command.split(), cwd=tmp_path, env=environment) as process:
        try:
            wait_until_listening(process, (host, port))
            public = load_signer(tmp_path / "key").public
            name = f"sigsum.org/v1/witness/{sha256(public).hexdigest()}"
            key = VerifierKey(name, COSIGNATURE, public)
            yield SimpleNamespace(url=f"http://{host}:{port}", key=key)
        finally:
            process.terminate()


def wait_until_listening(process, address):
    for _ in range(1000):
        assert process.poll() is None, "the witness exited"
        with socket.socket() as connection:
            if connection.connect_ex(address) == 0:
                return
        time.sleep(0.02)
    pytest.fail("the witness never listened")


@pytest.mark.interop
def test_sigsum_witness_cosigns_growth_and_refuses_forks(sigsum):
    origin = f"sigsum.org/v1/tree/{sha256(LOG.signer.public).hexdigest()}"
    log, fork = SignedTree(origin, LOG.signer), SignedTree(origin, LOG.signer, "other")
    for size, guess in (3, 0), (7, 3), (7, 0), (100, 0):
        assert cosigned_at(send(sigsum, size, log, guess), sigsum.key)
    for tree, size in (fork, 100), (fork, 120), (log, 50):
        with pytest.raises(ForkError):
            send(sigsum, size, tree)
    for stranger in SignedTree(origin), LOG:
        with pytest.raises(UnavailableError, match=r"status 40[34]"):
            send(sigsum, 200, stranger)
