"""`rejoin`: two copies have both been appended to, and no entry of either may be lost."""

import tempfile
from collections.abc import Callable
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
from idkmesh_ledger.ledger.chain import Chain
from idkmesh_ledger.ledger.findings import refuse
from idkmesh_ledger.ledger.holdings import ATTACHED, REDACTED
from idkmesh_ledger.ledger.index import Index
from idkmesh_ledger.ledger.log import Log, writable
from idkmesh_ledger.ledger.segments import frame
from idkmesh_ledger.rules.forks import is_known
from idkmesh_ledger.rules.kinds import KINDS
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.objects import object_name

Build = Callable[[Batch], ForkReceipt]


class _Other:
    """The other copy, verified."""

    def __init__(self, store: Store, audit: Audit, scratch: str) -> None:
        self.store, self.audit, self._scratch = store, audit, scratch

    def fork_at(self, ours: Chain) -> int | None:
        at = fork_point(ours, self.audit.chain)
        if at == 0:
            raise refuse("fork", f"{self.store.place} is another ledger: the two share no entry")
        return at

    def plan(self, ours: Chain) -> Build:
        """Fetch what is needed, which must not happen while other writers wait."""
        theirs, at = self.audit.chain, self.fork_at(ours)
        if at is None:
            kept = max(theirs.size - ours.size, 0)
            return lambda batch: ForkReceipt(kept=kept)
        stored = stored_entries(self.store, theirs)
        branch = [checked(theirs, seq, raw) for seq, raw in stored if seq >= at - 1]
        new = [held for held in theirs.holdings if not ours.holdings.state(held.digest)]
        gone = {held.digest for held in new if held.state == REDACTED}
        blobs = [spooled(self.store, h.digest, self._scratch) for h in new if h.digest not in gone]

        def build(batch: Batch) -> ForkReceipt:
            chain = batch.chain
            first = next((n for n, entry in enumerate(branch) if not is_known(chain, entry)), None)
            if first is None:
                return ForkReceipt(fork_at=at)
            body = {
                "entries": batch.put(frame(entry.raw for entry in branch[max(first - 1, 0) :])),
                "holdings": batch.put_manifest(sorted([*map(batch.put, blobs), *gone])),
            }
            entry = batch.add("fork", body)
            for redaction in theirs.pages.get("redactions") or []:
                # The object is lost, and whoever redacted it is no admin here: we must stand in.
                digest = redaction["object"]
                if digest in gone and chain.holdings.state(digest) == ATTACHED:
                    batch.add("redaction", {"object": digest, "reason": redaction["reason"]})
            record = chain.pages.get("forks")[-1]
            conflicts = list(record["conflicts"])
            return naming(ForkReceipt(fork_at=at, kept=record["kept"], conflicts=conflicts), entry)

        return build


def rejoin(session: Session, other: StrPath | None) -> ForkReceipt:
    with tempfile.TemporaryDirectory() as scratch:
        place = _other_side(session, scratch) if other is None else find_place(other)
        with opened(place) as store:
            audit = sound_audit(store, Request(console=session.console))
            theirs = _Other(store, audit, scratch)
            if other is None and session.folder:
                return _resolve(session, session.folder, theirs, scratch)
            return _keep(session, theirs)


def _other_side(session: Session, scratch: str) -> str:
    folder = session.folder
    ref = git.other_side(folder) if folder else None
    if folder is None or ref is None:
        raise InputError("no git merge is under way here; name the other copy: `rejoin PLACE`")
    git.archive(folder, ref, archive := Path(scratch, f"{ref}.zip"))
    return str(archive)


def _resolve(session: Session, folder: Path, theirs: _Other, scratch: str) -> ForkReceipt:
    """Once git's conflict is cleared, nothing stops a merge that drops the other's entries."""
    if git.has_conflict(folder):
        git.archive(folder, "HEAD", archive := Path(scratch, "HEAD.zip"))
        signer = open_signer(session.key, session.console)
        with opened(str(archive)) as store:
            ours = Log(store, KINDS, Index(None, ""), session.warn)
            build = ours.read(theirs.plan)
            rehearsed = ours.commit(signer, lambda b: session.sum_up(b, build(b)), dry_run=True)
        if session.dry_run:
            return rehearsed
        git.take_our_side(folder)
    receipt = _keep(session, theirs)
    if not session.dry_run:
        session.log.flush()
        git.stage(folder)
    return receipt


def _keep(session: Session, theirs: _Other) -> ForkReceipt:
    session.rehearse(lambda batch: None)  # a missing key must show before anything is copied
    build = session.read(theirs.plan)
    if session.dry_run:
        return session.commit(build)
    store = writable(session.log.store)
    if session.read(theirs.fork_at) is None:
        catch_up(theirs.store, theirs.audit, store, session.console)
    receipt = session.commit(build)
    for redaction in session.read(lambda ours: list(ours.pages.get("redactions") or [])):
        store.delete(object_name(redaction["object"]))
    return receipt
