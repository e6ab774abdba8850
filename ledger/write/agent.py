"""Signing through ssh-agent, so that the private key never enters this process."""

import os
import socket

from idkmesh_ledger.ledger.format.signatures import verify_signature
from idkmesh_ledger.ledger.format.sshwire import (
    pack_ed25519,
    pack_string,
    take_string,
    unpack_ed25519,
)
from idkmesh_ledger.store.errors import InputError

MAX_REPLY_BYTES = 256 * 1024  # OpenSSH's own limit
LIST_SECONDS = 10.0
SIGN_SECONDS = 120.0  # the agent may be waiting for its owner to confirm

_REQUEST_IDENTITIES = b"\x0b"
_IDENTITIES_ANSWER = b"\x0c"
_SIGN_REQUEST = b"\x0d"
_SIGN_RESPONSE = b"\x0e"
_NO_FLAGS = bytes(4)


class AgentSigner:
    """Connects once for each signature, which makes it safe across threads and forks."""

    def __init__(self, address: str, public: bytes) -> None:
        self._address = address
        self.public = public

    def sign(self, message: bytes) -> bytes:
        key = pack_string(pack_ed25519(self.public))
        request = _SIGN_REQUEST + key + pack_string(message) + _NO_FLAGS
        try:
            reply = _ask(self._address, request, _SIGN_RESPONSE, SIGN_SECONDS)
            signature = unpack_ed25519(take_string(reply)[0])
            # One bad signature in the log would fail every later audit.
            if not verify_signature(self.public, message, signature):
                raise ValueError("its signature is invalid")
        except (OSError, ValueError) as error:
            raise InputError(
                f"ssh-agent did not sign: {error}. Check that `ssh-add -l` lists the key."
            ) from None
        return signature


def find_in_agent(public: bytes) -> AgentSigner | None:
    """A signer, if the agent that SSH_AUTH_SOCK names answers and holds this key."""
    address = os.environ.get("SSH_AUTH_SOCK")
    if not address or not hasattr(socket, "AF_UNIX"):
        return None
    wanted = pack_ed25519(public)
    try:
        reply = _ask(address, _REQUEST_IDENTITIES, _IDENTITIES_ANSWER, LIST_SECONDS)
        identities = reply[4:]  # after their count
        while identities:
            blob, identities = take_string(identities)
            _comment, identities = take_string(identities)
            if blob == wanted:
                return AgentSigner(address, public)
    except (OSError, ValueError):
        # A stale SSH_AUTH_SOCK is common, and must not stand in the way of a passphrase.
        return None
    return None


def _ask(address: str, request: bytes, expected: bytes, seconds: float) -> bytes:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        connection.connect(address)
        connection.sendall(pack_string(request))
        with connection.makefile("rb") as stream:
            length = int.from_bytes(stream.read(4))
            if length > MAX_REPLY_BYTES:
                raise ValueError("its reply is too long")
            reply = stream.read(length)
    if not reply.startswith(expected):
        raise ValueError("it refused")
    return reply[1:]
