"""`rejoin`: two copies have both been appended to, and no entry of either may be lost."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from idkmesh_ledger.audit.browsing import StoredImport, checked, stored_entries, stored_imports
from idkmesh_ledger.audit.verification import Request, fork_point, opened, sound_audit
from idkmesh_ledger.core.model.bodies import ForkBody, RedactionBody
from idkmesh_ledger.core.model.branches import forks
from idkmesh_ledger.core.rules.fork import is_known
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.format.segments import frame
from idkmesh_ledger.ledger.verify.administration import redactions
from idkmesh_ledger.ledger.verify.audit import Audit
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, REDACTED
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.ledger.write.index import Index
from idkmesh_ledger.ledger.write.log import Log, writable
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.lfs import PointerError
from idkmesh_ledger.store.objects import object_name
from idkmesh_ledger.user.places import StrPath, find_place
from idkmesh_ledger.write import git
from idkmesh_ledger.write.close.redacting import candidates_brought_back, owed_redactions
from idkmesh_ledger.write.copying import catch_up, spooled
from idkmesh_ledger.write.receipts import ForkReceipt
from idkmesh_ledger.write.session import Session, naming
from idkmesh_ledger.write.work_tree import OurSide

Build = Callable[[Batch], ForkReceipt]

_TRACK_INSIDE = (
    "If the files are there, the ledger's own .gitattributes lacks the LFS lines: undo the merge, "
    "and on each branch run `git lfs track` inside the ledger's folder and commit. Then merge again"
)


class _Other:
    """The other copy, verified."""

    def __init__(self, store: Store, audit: Audit, scratch: str) -> None:
        self.store, self.audit, self._scratch = store, audit, scratch

    def fork_at(self, ours: Chain) -> int | None:
        """The seq at which the two copies first differ. None if one continues the other."""
        seq = fork_point(ours, self.audit.chain)
        if seq == 0:
            raise refuse("fork", f"{self.store.place} is another ledger: the two share no entry")
        return seq

    def _continued(self, kept: int, batch: Batch) -> ForkReceipt:
        if self.fork_at(batch.chain) is not None:
            raise UnavailableError("the ledger was appended to meanwhile; run this again")
        return ForkReceipt(kept=kept)

    def plan(self, our_store: Store, ours: Chain) -> Build:
        """A function that adds the other copy's branch to a batch.

        All that it needs is fetched now, since that must not happen while other writers wait.
        """
        theirs = self.audit.chain
        split = self.fork_at(ours)
        if split is None:
            return partial(self._continued, max(theirs.size - ours.size, 0))
        stored = stored_entries(self.store, theirs)
        branch = [checked(theirs, seq, raw) for seq, raw in stored if seq >= split - 1]
        new = [held for held in theirs.holdings if not ours.holdings.state(held.digest)]
        redacted = {held.digest for held in new if held.state == REDACTED}
        present = [held.digest for held in new if held.digest not in redacted]
        blobs = [spooled(self.store, digest, self._scratch) for digest in present]
        imports: list[StoredImport] = []
        if redactions(ours).read() or redactions(theirs).read():
            imports = stored_imports(our_store, ours) + stored_imports(self.store, theirs)

        def build(batch: Batch) -> ForkReceipt:
            chain = batch.chain
            unknown = (index for index, entry in enumerate(branch) if not is_known(chain, entry))
            first_unknown = next(unknown, None)
            if first_unknown is None:
                return ForkReceipt(fork_at=split)
            kept = branch[max(first_unknown - 1, 0) :]
            body = ForkBody(
                entries=batch.put(frame(entry.raw for entry in kept)),
                holdings=batch.put_manifest(sorted([*map(batch.put, blobs), *redacted])),
            )
            entry = batch.add("fork", body)
            for redaction in redactions(theirs).read():
                # The object is lost, and whoever redacted it is no admin here: we must stand in.
                digest = redaction["object"]
                if digest in redacted and chain.holdings.state(digest) == ATTACHED:
                    batch.add("redaction", RedactionBody(object=digest, reason=redaction["reason"]))
            for owed in owed_redactions(chain, imports):
                batch.add("redaction", owed)
            fork = forks(chain).read()[-1]
            conflicts = list(fork["conflicts"])
            return naming(ForkReceipt(fork_at=split, kept=fork["kept"], conflicts=conflicts), entry)

        return build


def rejoin(session: Session, other: StrPath | None) -> ForkReceipt:
    """Keep every entry of another copy. With no `other`, that is the one that git is merging."""
    with tempfile.TemporaryDirectory() as scratch:
        if other is None:
            try:
                return _resolve_git_conflict(session, scratch)
            except PointerError as error:
                raise PointerError(f"{error} {_TRACK_INSIDE}") from None
        with opened(find_place(other)) as store:
            theirs = _Other(store, sound_audit(store, Request(console=session.console)), scratch)
            return _keep_entries(session, session.signer, theirs)


def _resolve_git_conflict(session: Session, scratch: str) -> ForkReceipt:
    """Keep both sides of a git merge.

    Git's conflict is cleared last, so git refuses to commit until both sides are kept.
    """
    folder = session.folder
    side = git.other_side(folder, Path(scratch))
    assert folder
    base = "HEAD" if git.blobs(folder, "HEAD") else side  # the other side may bring the ledger
    with (
        opened(git.archive(folder, side, Path(scratch, "theirs.zip"))) as store,
        opened(git.archive(folder, base, Path(scratch, "ours.zip"))) as head,
    ):
        theirs = _Other(store, sound_audit(store, Request(console=session.console)), scratch)
        signer = session.load_signer()
        files = writable(session.log.store)
        # Tried on a view first, so that a refusal changes no file.
        view = Log(OurSide(files, head, store), KINDS, Index(None, ""), session.warn)
        build = view.read(partial(theirs.plan, view.store))
        rehearsed = view.commit(
            signer, lambda batch: session.sum_up(batch, build(batch)), dry_run=True
        )
        if session.dry_run:
            return rehearsed
        with files.turn():
            OurSide(files, head, store).restore()
        receipt = _keep_entries(session, signer, theirs)
    session.log.flush()
    sound_audit(files, Request(pins=receipt.head, skip_verified=True, console=session.console))
    git.stage(folder)
    return receipt


def _keep_entries(session: Session, signer: Signer, theirs: _Other) -> ForkReceipt:
    """Copy the other's entries if they only continue ours. Otherwise keep them as a `fork`."""
    log = session.log
    build = session.read(partial(theirs.plan, log.store))
    size = session.read(lambda ours: ours.size)
    if not session.dry_run and session.read(theirs.fork_at) is None:
        catch_up(theirs.store, theirs.audit, writable(log.store), session.console)
    receipt = log.commit(signer, lambda batch: session.sum_up(batch, build(batch)), session.dry_run)
    if not session.dry_run:
        for redaction in session.read(lambda ours: list(redactions(ours).read())):
            writable(log.store).delete(object_name(redaction["object"]))
        for warning in session.read(lambda ours: candidates_brought_back(log.store, ours, size)):
            session.warn(warning)
    return receipt
