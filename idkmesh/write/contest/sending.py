"""`submit --send`: post a submission to `serve`, and check the receipt that comes back."""

import json
import os
import re
from typing import NamedTuple

from idkmesh_ledger.audit.proofs import PROOF, included_entry
from idkmesh_ledger.audit.submission_file import SubmissionFile
from idkmesh_ledger.audit.trust import read_signed_text
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.format.note import ED25519, VerifierKey, is_signed_by
from idkmesh_ledger.ledger.format.proof import MAX_PROOF_BYTES, Proof, parse_proof
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.replay import stated_size
from idkmesh_ledger.ledger.write.post import Reply, post
from idkmesh_ledger.store.errors import InputError, LedgerError, UnavailableError
from idkmesh_ledger.user.outputs import check_output, write_output
from idkmesh_ledger.user.places import StrPath

ROUTE = "/submissions"
_SECONDS = 600.0  # for the upload too
_CODE = re.compile("[a-z-]{1,40}")
_LONGEST_DETAIL = 1000


class Sent(NamedTuple):
    """A submission that the keeper has recorded."""

    entry: str
    seq: int
    receipt: str  # the file with its proof


class _Receipt(NamedTuple):
    proof: Proof
    entry: Entry


def receipt_beside(file: StrPath) -> str:
    """The name of a submission's receipt."""
    return f"{os.fspath(file)}.tlog-proof"


def _saved_receipt(file: StrPath) -> _Receipt | None:
    """The receipt beside a submission. It may be for an earlier one of that name."""
    try:
        proof = parse_proof(read_signed_text(receipt_beside(file)))
        return _Receipt(proof, included_entry(proof))
    except (ValueError, LedgerError):
        return None


def dropped_entry(chain: Chain, file: StrPath) -> list[str]:
    """A warning, if the receipt beside `file` is for an entry that this ledger no longer has."""
    earlier = _saved_receipt(file)
    if earlier is None or not earlier.proof.note.text.startswith(chain.origin + "\n"):
        return []
    seq = earlier.entry.seq
    if seq < chain.size and chain.holds(seq, earlier.entry.raw):
        return []
    return [
        f"this ledger lacks entry {seq}, for which {receipt_beside(file)} is the receipt. Unless "
        "the copy is an old one, its keeper has dropped or moved that entry. Keep the receipt"
    ]


def require_sendable(place: str, file: StrPath) -> None:
    """Refuse what would fail only once the submission had been sent."""
    if not place.lower().startswith(("http://", "https://")):
        raise InputError("--send needs the keeper's server: give its address as --ledger")
    check_output(receipt_beside(file), place, PROOF)


def send(chain: Chain, place: str, submission: SubmissionFile, file: StrPath) -> Sent:
    """Send the submission that `file` holds, and save its receipt. `chain` has been verified."""
    try:
        url = place.rstrip("/") + ROUTE
        reply = post(url, submission.encode(), "text/plain", MAX_PROOF_BYTES, _SECONDS)
        proof = _proof_in(reply, place)
    except UnavailableError as error:
        raise UnavailableError(
            f"{error} The submission may have been recorded. Run this again, or give {file} as "
            "the only FILE: sending it twice makes one entry"
        ) from None
    entry = _proven_entry(chain, proof, submission)
    earlier = _saved_receipt(file)
    if earlier and earlier.entry.id != entry.id:  # the only proof, if that entry was dropped
        aside = f"{os.fspath(file)}.{earlier.entry.seq}-{earlier.entry.id[3:11]}"
        write_output(receipt_beside(aside), earlier.proof.encode(), place, PROOF)
    write_output(receipt_beside(file), proof, place, PROOF)
    return Sent(entry.id, entry.seq, receipt_beside(file))


def _proof_in(reply: Reply, place: str) -> bytes:
    """The receipt in a reply. Raises the keeper's refusal, if it is one."""
    try:
        answer = json.loads(reply.body)
    except (ValueError, RecursionError):
        answer = None
    match answer:
        case {"receipt": str(proof)} if reply.status == 200:
            return proof.encode(errors="replace")
        case {"findings": [{"code": str(code), "detail": str(detail)}, *_]}:
            if 400 <= reply.status < 500 and reply.status != 408 and _CODE.fullmatch(code):
                raise refuse(code, f"the keeper refused it: {detail[:_LONGEST_DETAIL]}")
    if reply.status in (404, 405, 501):
        raise InputError(f"{place} takes no submissions. Send the file to its keeper by hand")
    raise UnavailableError(f"{place} gave no receipt, and the status {reply.status}.")


def _proven_entry(chain: Chain, data: bytes, submission: SubmissionFile) -> Entry:
    """The entry in a receipt. Refuses a receipt that does not bind the ledger's own keys."""
    try:
        proof = parse_proof(data)
        entry = included_entry(proof)
        if (entry.kind, entry.body) != ("submission", submission.body):
            raise ValueError("it is for another entry")
        size = stated_size(proof.note)
        if size <= chain.size:
            chain.check_note(proof.note)
        keys = (VerifierKey(chain.origin, ED25519, key) for key in chain.roster.active_at(size))
        is_ours = proof.note.text.startswith(chain.origin + "\n")
        if not is_ours or not any(is_signed_by(proof.note, key) for key in keys):
            raise ValueError("no key of this ledger signed its checkpoint")
    except (ValueError, RefusedError) as error:
        remedy = "`prove --submission` shows whether the ledger has the submission"
        raise refuse("bad-proof", f"the keeper's receipt is false: {error}. {remedy}") from None
    return entry
