"""What `key` and `redaction` entries do on a forked branch. Their rules are the chain's own."""

from idkmesh_ledger.core.model.bodies import KeyBody, RedactionBody
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.ledger.verify.roster import public_key


def key_on_branch(kept: BranchEntry[KeyBody]) -> None:
    """A refusal is a conflict, unless the key has just those roles here too."""
    if kept.refusal == "bad-key":
        member = kept.chain.roster.members.get(public_key(kept.body["key"]).hex())
        if member is not None and member["roles"] == sorted(kept.body["roles"]):
            return
    if kept.refusal:
        kept.note_conflict()


def redaction_on_branch(kept: BranchEntry[RedactionBody]) -> None:
    """A refusal is a conflict, unless the object is redacted here too."""
    is_redacted = kept.chain.holdings.state(kept.body["object"]) == REDACTED
    if kept.refusal and not (kept.refusal == "bad-redaction" and is_redacted):
        kept.note_conflict()
