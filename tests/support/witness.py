"""An in-process witness that speaks c2sp.org/tlog-witness on loopback."""

import time
from threading import Lock

from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.merkle import EMPTY_ROOT, verify_consistency
from idkmesh_ledger.ledger.format.note import (
    COSIGNATURE,
    ED25519,
    VerifierKey,
    cosign,
    is_signed_by,
    parse_note,
)
from idkmesh_ledger.ledger.format.textfields import parse_decimal, parse_hash
from idkmesh_ledger.ledger.write.signers import generate_private, load_signer
from support.loopback import serve_posts


class Witness:
    """Serves at `.url` inside a `with` block, and remembers its logs from one block to the next.

    `.vkey` is the key as a policy file spells it, `.key` the same parsed. `.statuses` lists its
    answers so far. Replace `.clock` to choose the cosignatures' time.
    """

    def __init__(self, name="witness.example/one"):
        self.signer = load_signer(generate_private().decode())
        self.key = VerifierKey(name, COSIGNATURE, self.signer.public)
        self.vkey = str(self.key)
        self.clock = time.time
        self.statuses = []
        self._log_keys = {}
        self.latest = {}
        self._lock = Lock()

    def trust(self, origin, public):
        self._log_keys.setdefault(origin, []).append(VerifierKey(origin, ED25519, public))

    def __enter__(self):
        self._server = serve_posts(self.answer)
        self.url = self._server.__enter__()
        return self

    def __exit__(self, *failure):
        return self._server.__exit__(*failure)

    def answer(self, path, _headers, request):
        with self._lock:
            try:
                status, body = self._add(request) if path == "/add-checkpoint" else (404, "")
            except ValueError as error:
                status, body = 400, str(error)
            self.statuses.append(status)
        content_type = "text/x.tlog.size" if status == 409 else "text/plain; charset=utf-8"
        return status, {"Content-Type": content_type}, body.encode()

    def _add(self, request):
        old, proof, note = _parse_request(request)
        origin, size, root = parse_checkpoint(note.text)
        if origin not in self._log_keys:
            return 404, "unknown origin\n"
        if not _is_signed(note, self._log_keys[origin]):
            return 403, "no good signature\n"
        if old > size:
            return 400, "the old size exceeds the checkpoint's\n"
        held, held_root = self.latest.get(origin, (0, EMPTY_ROOT))
        if old != held:
            return 409, f"{held}\n"
        if old:
            extends = verify_consistency(old, size, proof, held_root, root)
        else:
            extends = not proof and (size > 0 or root == EMPTY_ROOT)
        if not extends:
            return 422, "inconsistent\n"
        self.latest[origin] = size, root
        return 200, cosign(note, self.key.name, self.signer, int(self.clock())).signatures[-1].line


def _parse_request(request):
    head, _, signed = request.partition(b"\n\n")
    first, *hashes = head.decode().split("\n")
    if not first.startswith("old ") or len(hashes) > 63:
        raise ValueError("malformed request")
    proof = [parse_hash(line, "a proof line") for line in hashes]
    return parse_decimal(first.removeprefix("old "), "the old size"), proof, parse_note(signed)


def _is_signed(note, keys):
    try:
        return sum(is_signed_by(note, key) for key in keys) > 0
    except ValueError:
        return False
