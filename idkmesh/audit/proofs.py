"""`prove`: one entry with its inclusion proof, checkable without the ledger."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime

from idkmesh_ledger.audit.browsing import entry_at, find_entry
from idkmesh_ledger.audit.entry_output import EntryJson, entry_json
from idkmesh_ledger.audit.signers import read_signers
from idkmesh_ledger.audit.trust import read_pin, read_policy, read_signed_text
from idkmesh_ledger.audit.verification import Request, opened, sound_audit
from idkmesh_ledger.core.claims.signing import Signature
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.anchors.policy import Policy, attestation
from idkmesh_ledger.ledger.format import merkle
from idkmesh_ledger.ledger.format.allowed_signers import Signers
from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.entry import Entry, is_signed, parse_entry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.note import ED25519, Note, VerifierKey, is_signed_by, parse_note
from idkmesh_ledger.ledger.format.proof import Proof, parse_proof
from idkmesh_ledger.ledger.format.times import moment
from idkmesh_ledger.ledger.verify.anchor_entries import anchor_records
from idkmesh_ledger.ledger.verify.audit import Audit
from idkmesh_ledger.ledger.verify.chain import Chain, check_body
from idkmesh_ledger.ledger.verify.replay import stated_size
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.arguments import several
from idkmesh_ledger.user.outputs import OutputKind, write_output
from idkmesh_ledger.user.places import StrPath, find_place

PROOF = OutputKind("a proof", lambda file: file.read(64).startswith(b"c2sp.org/tlog-proof@"))


@dataclass(frozen=True)
class Inclusion:
    """An entry is in the tree of a checkpoint. That says nothing about the entries around it."""

    file: str
    origin: str
    size: int
    entry: EntryJson
    log_key: str | None  # the key that signed the checkpoint, for the prover to pass on
    vouched_by: list[str]  # what, of the things that the reader trusts, fixes this entry
    warnings: list[str] = field(default_factory=list)


def _checkpoint_for(audit: Audit, seq: int) -> Note:
    """The latest cosigned checkpoint that covers entry `seq`, or else the ledger's own."""
    for record in reversed(anchor_records(audit.chain).read()):
        if "timestamp" not in record and record["size"] > seq:
            return parse_note(audit.chain.holdings.read(record["checkpoint"]))
    if audit.note is None or stated_size(audit.note) <= seq:
        raise InputError(f"no checkpoint covers entry {seq} yet; the next append writes one")
    return audit.note


def prove(
    request: Request, name: str | int | Callable[[Chain], int], output: StrPath | None
) -> Inclusion:
    """Write an entry with its inclusion proof. `name` is as for `show`, or gives the seq."""
    place = find_place(request.place)
    with opened(place) as store:
        audit = sound_audit(store, request)
        chain = audit.chain
        if callable(name):
            entry = entry_at(store, chain, name(chain))
        else:
            entry = find_entry(store, chain, name)
        if not chain.holds(entry.seq, entry.raw):
            raise InputError(
                f"{entry.id} was written on another branch, so it is in no checkpoint of this "
                "ledger. Prove the `fork` entry that keeps it, which `log` shows"
            )
        note = _checkpoint_for(audit, entry.seq)
    size = stated_size(note)
    file = output or f"entry-{entry.seq}.tlog-proof"
    hashes = merkle.inclusion_proof(chain.tree.subtree, entry.seq, size)
    write_output(file, Proof(entry.seq, hashes, note, entry.raw).encode(), place, PROOF)
    keys = (VerifierKey(chain.origin, ED25519, key) for key in chain.roster.active_at(size))
    signer = next(key for key in keys if is_signed_by(note, key))
    return Inclusion(str(file), chain.origin, size, entry_json(entry), str(signer), [])


def included_entry(proof: Proof) -> Entry:
    """The proof's entry, once it is known to be signed, well formed and in the tree."""
    checkpoint = parse_checkpoint(proof.note.text)
    raw = proof.extra or b""
    leaf = merkle.leaf_hash(raw)
    if not merkle.verify_inclusion(
        leaf, proof.index, checkpoint.size, proof.hashes, checkpoint.root
    ):
        raise ValueError("its entry is not in the tree of its checkpoint")
    entry = parse_entry(raw)
    if entry.seq != proof.index or not is_signed(entry.signer, raw):
        raise refuse(
            "bad-signature", "the entry is forged, or stands at another place", proof.index
        )
    check_body(KINDS, entry)
    return entry


def _vouchers_under(policy: Policy, note: Note, origin: str) -> list[str]:
    """Who in the policy vouches for a checkpoint. Raises ValueError if the policy is not met."""
    if attested := attestation(policy, note):
        return list(attested.witnesses)
    log_keys = [log.key for log in policy.logs if log.key.name == origin]
    if policy.quorum is None and any(is_signed_by(note, key) for key in log_keys):
        return ["your policy's log key"]
    raise ValueError("its checkpoint does not meet your policy")


def _signer_among(signers: Signers, entry: Entry) -> str:
    """The reader's name for the entry's key. Raises ValueError if they have none."""
    signature = Signature(entry.signer, moment(entry.time), datetime.now(UTC))
    signed_by = signature.signed_by(signers)
    if signed_by["name"] is None:
        cause = f"no list of signers that you gave vouches for its entry's key, {signed_by['key']}"
        reasons = [signature.outside_period(signers, "it"), *signers.warnings]
        raise ValueError("; ".join(filter(None, [cause, *reasons])))
    return signed_by["name"]


def verify_proof(file: StrPath, request: Request, log_key: str | None) -> Inclusion:
    """Check a proof without its ledger. Every key, list, policy and pin given must vouch for it."""
    data = read_signed_text(file)
    policy = read_policy(request.policy) if request.policy is not None else None
    lists = several(request.signers)
    signers = read_signers(*lists)
    try:
        key = VerifierKey.parse(log_key) if log_key is not None else None
    except ValueError as error:
        raise InputError(
            f"--log-key: {error}. `key list --json` gives it as verifier_key"
        ) from None
    vouched = []
    try:
        proof = parse_proof(data)
        entry = included_entry(proof)
        checkpoint = parse_checkpoint(proof.note.text)
        if key:
            if key.name != checkpoint.origin or not is_signed_by(proof.note, key):
                raise ValueError("your --log-key did not sign its checkpoint")
            vouched.append(f"the log key {key.name}")
        if policy:
            vouched += _vouchers_under(policy, proof.note, checkpoint.origin)
        if lists:
            vouched.append(f"{_signer_among(signers, entry)} (who signed the entry, not the log)")
    except ValueError as error:
        raise refuse("bad-proof", f"{file}: {error}") from None
    for pin in map(read_pin, several(request.pins)):
        if pin not in (entry.id, checkpoint):
            raise refuse("pin-mismatch", "your pin is neither this entry nor its checkpoint")
        # Anyone can put a real entry under a checkpoint of their own.
        vouched.append("your pin" if pin == checkpoint else "your pin (the entry, not the log)")
    origin, size = checkpoint.origin, checkpoint.size
    return Inclusion(str(file), origin, size, entry_json(entry), None, vouched, signers.warnings)
