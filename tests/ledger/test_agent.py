import socketserver
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from threading import Thread

import pytest

from idkmesh_ledger.ledger.format.public_keys import parse_public
from idkmesh_ledger.ledger.format.signatures import verify_signature
from idkmesh_ledger.ledger.format.sshwire import pack_ed25519, pack_string
from idkmesh_ledger.ledger.write.agent import find_in_agent
from idkmesh_ledger.ledger.write.signers import generate_private, load_signer
from idkmesh_ledger.store.errors import InputError
from support.trees import new_signer

SIGNER = new_signer()
IDENTITIES = pack_string(
    b"\x0c\0\0\0\x02"
    + b"".join(map(pack_string, [b"another type", b"", pack_ed25519(SIGNER.public), b"comment"]))
)


def signature_reply(message):
    return pack_string(b"\x0e" + pack_string(pack_ed25519(SIGNER.sign(message))))


@pytest.fixture
def address(monkeypatch):
    # A socket's path must be short, and pytest's own folders may not be.
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "agent")
        monkeypatch.setenv("SSH_AUTH_SOCK", path)
        yield path


@contextmanager
def scripted_agent(address, *replies):
    remaining = iter(replies)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            self.rfile.read(int.from_bytes(self.rfile.read(4)))
            self.wfile.write(next(remaining))

    with socketserver.UnixStreamServer(address, Handler) as server:
        Thread(target=server.serve_forever, args=(0.005,)).start()
        try:
            yield
        finally:
            server.shutdown()


def test_the_agents_signature_is_returned(address):
    with scripted_agent(address, IDENTITIES, signature_reply(b"m")):
        assert find_in_agent(SIGNER.public).sign(b"m") == SIGNER.sign(b"m")


@pytest.mark.parametrize(
    "reply",
    [signature_reply(b"other"), signature_reply(b"m")[:-1], pack_string(b"\x05"), b"", b"\xff" * 4],
    ids=["wrong", "cut", "refused", "silent", "huge"],
)
def test_anything_but_a_valid_signature_is_an_error(address, reply):
    with scripted_agent(address, IDENTITIES, reply), pytest.raises(InputError, match="ssh-add"):
        find_in_agent(SIGNER.public).sign(b"m")


def test_an_absent_or_confused_agent_holds_no_key(address):
    assert find_in_agent(SIGNER.public) is None
    with scripted_agent(address, IDENTITIES, IDENTITIES[:20]):
        assert find_in_agent(new_signer().public) is None
        assert find_in_agent(SIGNER.public) is None


@pytest.fixture
def real_agent(address):
    with subprocess.Popen(["ssh-agent", "-D", "-a", address], stdout=subprocess.PIPE) as agent:
        agent.stdout.readline()  # printed once it listens
        yield
        agent.terminate()


@pytest.mark.interop
@pytest.mark.usefixtures("real_agent")
def test_ssh_agent_signs_for_a_public_or_an_encrypted_key_file(tmp_path):
    file, public_file = tmp_path / "key", tmp_path / "key.pub"
    file.write_bytes(generate_private())
    file.chmod(0o600)
    public_file.write_bytes(subprocess.check_output(["ssh-keygen", "-yf", file]))
    public = parse_public(public_file.read_text())
    with pytest.raises(InputError, match="no running ssh-agent holds"):
        load_signer(public_file)

    subprocess.run(["ssh-add", "-q", file], check=True)
    subprocess.run(["ssh-keygen", "-qp", "-a", "1", "-N", "sesame", "-f", file], check=True)
    signers = [load_signer(public_file), load_signer(file)]
    message = bytes(65_535)
    assert all(verify_signature(public, message, signer.sign(message)) for signer in signers)

    subprocess.run(["ssh-add", "-qD"], check=True)
    with pytest.raises(InputError, match="did not sign"):
        signers[0].sign(message)
    assert load_signer(file, lambda: "sesame").public == public
