"""Cosignatures: from the servers that a policy lists, or from the files of colleagues."""

import os
from functools import partial, reduce

from idkmesh_ledger.audit.trust import read_policy, read_signed_text
from idkmesh_ledger.ledger.anchors.policy import Attestation, Policy, attestation, parse_policy
from idkmesh_ledger.ledger.format import merkle
from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.note import Note, merge, parse_note, sign_note
from idkmesh_ledger.ledger.verify.anchor_entries import anchor_records
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.signers import load_signer
from idkmesh_ledger.ledger.write.witness import ForkError, submit
from idkmesh_ledger.store.errors import InputError, LedgerError, UnavailableError
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write import home
from idkmesh_ledger.write.anchor.evidence import (
    Evidence,
    record_evidence,
    remember,
    settings_of,
)
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.session import Session, default_key, named_key


def _key_file(session: Session) -> str | None:
    source = named_key(session.key) or str(default_key())
    return os.path.realpath(source) if os.path.isfile(source) else None


def _under_first_key(session: Session, note: Note) -> Note:
    """The note, signed also by the key that the witnesses first accepted: they know no other."""
    first = settings_of(session).get("witness_key")
    if first is None or first == _key_file(session) or not os.path.isfile(first):
        return note
    try:
        signer = load_signer(first, session.console.passphrase)
    except LedgerError as error:
        session.warn(f"the key that the witnesses first accepted is unusable: {error}")
        return note
    return merge(sign_note(note.text, parse_checkpoint(note.text).origin, signer), note)


def ask_witnesses(session: Session, policy: Policy, note: Note) -> Evidence:
    """Have the checkpoint cosigned by each witness of the policy that can be reached."""
    size = parse_checkpoint(note.text).size

    def consistency(old: int) -> list[bytes]:
        return session.read(lambda chain: merkle.consistency_proof(chain.tree.subtree, old, size))

    note = _under_first_key(session, note)
    cosigned = note
    problems = []
    for witness in policy.witnesses:
        try:
            if witness.url:
                cosigned = merge(cosigned, submit(witness.url, witness.key, note, consistency))
        except ForkError as error:
            raise refuse("fork", str(error)) from None
        except (UnavailableError, ValueError) as error:  # ValueError: the note is full
            problems.append(str(error))
    if cosigned == note:
        raise UnavailableError("; ".join(problems))
    if "witness_key" not in settings_of(session):
        remember(session, witness_key=_key_file(session))
    for problem in problems:
        session.warn(problem)
    if policy.quorum is None:
        session.warn("not anchored under this policy: with `quorum none` no cosignature counts")
    elif _attestation(policy, cosigned) is None:
        session.warn("not anchored under this policy: its quorum was not met; `anchor` again later")
    return cosigned, None


def _attestation(policy: Policy, note: Note) -> Attestation | None:
    try:
        return attestation(policy, note)
    except ValueError as error:
        raise refuse("bad-anchor", f"{error}; ask for it again") from None


def policy_in(settings: home.Settings) -> Policy | None:
    """The policy that the settings remember, if any."""
    return parse_policy(settings["policy"].encode("latin-1")) if "policy" in settings else None


def _recorded_notes(chain: Chain, size: int) -> list[Note]:
    anchors = anchor_records(chain).read()
    cosigned = (
        anchor for anchor in anchors if anchor["size"] == size and "timestamp" not in anchor
    )
    return [parse_note(chain.holdings.read(anchor["checkpoint"])) for anchor in cosigned]


def add_cosignatures(
    session: Session, files: list[StrPath], policy_file: StrPath | None
) -> Receipt:
    """Record the cosigned checkpoints in these files.

    All cosignatures of one checkpoint go into one anchor, earlier ones too, so that they can meet a
    quorum.
    """
    notes: dict[str, Note] = {}
    policy = read_policy(policy_file) if policy_file else policy_in(settings_of(session))
    for file in files:
        try:
            note = parse_note(read_signed_text(file))
            origin, size, _ = parse_checkpoint(note.text)
            if all(signature.name == origin for signature in note.signatures):
                raise InputError(f"{file} has no cosignature; a colleague adds one with `cosign`")
            known = [*session.read(partial(_recorded_notes, size=size)), *notes.values(), note]
            notes[note.text] = reduce(merge, (other for other in known if other.text == note.text))
        except ValueError as error:
            raise InputError(f"{file} is not a cosigned checkpoint: {error}") from None
        if policy:  # a damaged line would fail this ledger for every reader who lists its key
            _attestation(policy, note)
    return record_evidence(session, [(note, None) for note in notes.values()])
