"""What every kind of anchor shares: the checkpoint to attest, the entry, and the settings."""

from idkmesh_ledger.ledger.anchors.evidence import Trust, attest
from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.note import Note, sign_note
from idkmesh_ledger.ledger.verify.anchor_entries import anchor_records
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.write import home
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.session import Session, naming

Evidence = tuple[Note, bytes | None]  # a checkpoint with its cosignatures, or with a timestamp

_NEVER_CHECKED = (
    "no reader can ever check this timestamp: it uses SHA-1, a short key, or an unknown algorithm "
    "or extension, or it misnames its own signer. Before any run, anchor with another authority, "
    "as with `anchor --tsa sigstore`"
)


def settings_of(session: Session) -> home.Settings:
    """This machine's settings for the session's ledger."""
    return home.read_settings(session.read(lambda chain: chain.id))


def remember(session: Session, **changes: object) -> None:
    """Change this machine's settings for the ledger, except in a dry run. None removes one."""
    if not session.dry_run:
        home.change_settings(session.read(lambda chain: chain.id), **changes)


def signed_checkpoint(session: Session, size: int | None = None) -> Note:
    """The checkpoint of the first `size` entries, or of all, signed with the user's key.

    It comes from an empty commit, which makes the entries durable before an outsider learns of
    them. A witness that cosigned entries which a power cut then took would see a fork for good.
    """

    def sign(batch: Batch) -> Note:
        chain = batch.chain
        chain.roster.require(session.signer.public, None, "anchor")
        text = chain.checkpoint(size or chain.size).text
        return sign_note(text, chain.origin, session.signer)

    return session.log.commit(session.signer, sign, session.dry_run)


def record_evidence(session: Session, evidence: list[Evidence]) -> Receipt:
    """Add an `anchor` entry for each piece of evidence that the ledger lacks."""

    def build(batch: Batch) -> Receipt:
        receipt = Receipt()
        for note, token in evidence:
            try:
                attested = attest(note, token, Trust())
                size = parse_checkpoint(note.text).size
            except ValueError as error:
                raise refuse("bad-anchor", str(error)) from None
            body = {"size": size, "checkpoint": batch.put(note.encode())}
            if token is not None:
                body["timestamp"] = batch.put(token)
                if attested.check_with is None:
                    session.warn(_NEVER_CHECKED)
            anchors = anchor_records(batch.chain).read()
            if not any(body.items() <= anchor.items() for anchor in anchors):
                naming(receipt, batch.add("anchor", body))
        return receipt

    return session.commit(build)
