"""`rejoin`: two copies have both been appended to, and no entry of either may be lost."""

import tempfile
from pathlib import Path

from idkmesh_ledger.api import git
from idkmesh_ledger.api.browsing import checked, stored_entries
from idkmesh_ledger.api.copying import catch_up, spooled
from idkmesh_ledger.api.places import StrPath, find_place
from idkmesh_ledger.api.receipts import ForkReceipt
from idkmesh_ledger.api.session import Session, naming, open_signer
from idkmesh_ledger.api.verifying import Request, fork_point, opened, sound_audit
from idkmesh_ledger.ledger.audit import Audit
from idkmesh_ledger.ledger.batch import Batch
from idkmesh_ledger.ledger.findings import refuse
from idkmesh_ledger.ledger.holdings import REDACTED
from idkmesh_ledger.ledger.log import writable
from idkmesh_ledger.ledger.roster import AUTHOR
from idkmesh_ledger.ledger.segments import frame
from idkmesh_ledger.rules.forks import is_known
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import object_name


def rejoin(session: Session, other: StrPath | None) -> ForkReceipt:
    with tempfile.TemporaryDirectory() as scratch:
        place = find_place(other) if other is not None else _from_git(session, Path(scratch))
        with opened(place) as store:
            return _keep(
                session, store, sound_audit(store, Request(console=session.console)), scratch
            )


def _from_git(session: Session, scratch: Path) -> str:
    folder = session.folder
    ref = git.other_side(folder) if folder else None
    if folder is None or ref is None:
        raise InputError("no git merge is under way here; name the other copy: `rejoin PLACE`")
    theirs, ours = scratch / "theirs.zip", scratch / "ours.zip"
    git.archive(folder, ref, theirs)
    if git.has_conflict(folder):
        if session.dry_run:
            raise InputError(
                "a dry run cannot look past git's conflict; `git merge --abort` undoes a real one"
            )
        # Once git's conflict is cleared nothing else would stop a merge that drops their entries.
        git.archive(folder, "HEAD", ours)
        with opened(str(theirs)) as their_store, opened(str(ours)) as our_store:
            sound_audit(their_store, Request())
            signer = open_signer(session.key, session.console)
            sound_audit(our_store, Request()).chain.roster.require(signer.public, AUTHOR, "rejoin")
        git.take_our_side(folder)
    return str(theirs)


def _keep(session: Session, store: Store, audit: Audit, scratch: str) -> ForkReceipt:
    theirs = audit.chain
    at = session.read(lambda ours: fork_point(ours, theirs))
    if at == 0:
        raise refuse("fork", f"{store.place} is another ledger: the two share no entry")
    if at is None:
        kept = max(theirs.size - session.read(lambda ours: ours.size), 0)
        if kept and not session.dry_run:
            catch_up(store, audit, writable(session.log.store), session.console)
        return session.commit(lambda batch: ForkReceipt(kept=kept))
    branch = [checked(theirs, *each) for each in stored_entries(store, theirs) if each[0] >= at - 1]
    held = [each.digest for each in theirs.holdings if each.state != REDACTED]
    new = session.read(lambda ours: [digest for digest in held if not ours.holdings.state(digest)])
    blobs = [spooled(store, digest, scratch) for digest in new]

    def build(batch: Batch) -> ForkReceipt:
        if all(is_known(batch.chain, entry) for entry in branch):
            return ForkReceipt(fork_at=at)
        body = {
            "entries": batch.put(frame(entry.raw for entry in branch)),
            "holdings": batch.put_manifest(sorted(map(batch.put, blobs))),
        }
        entry = batch.add("fork", body)
        record = batch.chain.pages.get("forks")[-1]
        receipt = ForkReceipt(fork_at=at, kept=record["kept"], conflicts=list(record["conflicts"]))
        return naming(receipt, entry)

    receipt = session.commit(build)
    if not session.dry_run:
        for redaction in session.read(lambda ours: list(ours.pages.get("redactions") or [])):
            writable(session.log.store).delete(object_name(redaction["object"]))
    return receipt
