"""The full check of a stored ledger. It never reads the index and never writes."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from idkmesh_ledger.ledger.anchors.evidence import Trust
from idkmesh_ledger.ledger.format.checkpoint import Checkpoint, parse_checkpoint
from idkmesh_ledger.ledger.format.entry import SIGNATURE_BYTES, Entry
from idkmesh_ledger.ledger.format.findings import UNSUPPORTED, Finding, RefusedError
from idkmesh_ledger.ledger.format.note import Note
from idkmesh_ledger.ledger.format.segments import LOG_FOLDER, SUFFIX, Walk, segment_name
from idkmesh_ledger.ledger.verify.administration import redactions
from idkmesh_ledger.ledger.verify.allowance import Allowance, readers_patience
from idkmesh_ledger.ledger.verify.anchor_entries import Anchor, weigh_anchors
from idkmesh_ledger.ledger.verify.chain import Chain, Kind
from idkmesh_ledger.ledger.verify.holdings import REDACTED, StoredSource, raw_digest
from idkmesh_ledger.ledger.verify.pages import Pages
from idkmesh_ledger.ledger.verify.replay import (
    FORK_HINT,
    Progress,
    check_checkpoint,
    object_finding,
    read_checkpoint,
    replay,
    stated_size,
)
from idkmesh_ledger.ledger.verify.strays import lacking_git_files, may_hold_lost_entry
from idkmesh_ledger.ledger.verify.tree import Tree
from idkmesh_ledger.messages import some
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import DamagedError, UnavailableError
from idkmesh_ledger.store.objects import MissingObjectError, ObjectError, check_objects, object_name
from idkmesh_ledger.store.reading import doubt_absence

Pin = str | Checkpoint  # an entry id, or a checkpoint
PIN_MISMATCH = "pin-mismatch"
_MAX_OBJECT_FINDINGS = 100
_OBJECTS_A_STEP = 256
# Nobody can make two ids share so many first or last bytes, so such a near match is a mistyped pin.
_END_BYTES = 14
_WHO_ERRED = (
    "Either the pin is mistyped or is another ledger's, or this history was rewritten or "
    "shortened. Compare the pin with its source first"
)


@dataclass
class Audit:
    chain: Chain
    walk: Walk
    note: Note | None = None
    findings: list[Finding] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    pins: list[int] = field(default_factory=list)  # the seq of the last entry that each fixes
    skipped_signatures: int = 0
    anchors: list[Anchor] = field(default_factory=list)

    @property
    def pinned_through(self) -> int | None:
        """The seq of the last entry that any of the reader's pins fixes."""
        return max(self.pins, default=None)


class _Pins:
    """Looks for the reader's pins among the entries, as they are replayed."""

    def __init__(self, pins: Sequence[Pin], skip_verified: bool) -> None:
        self._checkpoints = [pin for pin in pins if isinstance(pin, Checkpoint)]
        self._awaited = {raw_digest(pin) for pin in pins if isinstance(pin, str)}
        self._pinned = [pin.size - 1 for pin in self._checkpoints if pin.size]
        self._size = max(self._pinned, default=-1) + 1
        self._by_end = {end: pin for pin in self._awaited for end in _ends(pin)}
        self._nearly: dict[bytes, int] = {}  # by pin, the entry whose id is almost that
        self._skip = skip_verified
        self.skipped = 0

    def needs_signature(self, entry: Entry) -> bool:
        # Skipping is sound only because a pin that never turns up fails the audit.
        pinned = bool(self._awaited) or entry.seq < self._size
        if entry.digest in self._awaited:
            self._awaited.remove(entry.digest)
            self._pinned.append(entry.seq)
        for end in _ends(entry.digest) if self._awaited else ():
            if end in self._by_end:
                self._nearly[self._by_end[end]] = entry.seq
        self.skipped += self._skip and pinned
        return not (self._skip and pinned)

    def conclude(self, audit: Audit) -> None:
        causes = [self._why_absent(pin) for pin in sorted(self._awaited)]
        for checkpoint in self._checkpoints:
            try:
                audit.chain.check_prefix(checkpoint)
            except ValueError as error:
                causes.append(f"the pinned checkpoint does not fit: {error}. {_WHO_ERRED}")
        audit.findings += [Finding(PIN_MISMATCH, None, cause) for cause in causes]
        if not causes:
            audit.pins = sorted(self._pinned)
        audit.skipped_signatures = self.skipped

    def _why_absent(self, pin: bytes) -> str:
        if pin in self._nearly:
            return (
                f"the pin b3:{pin.hex()} looks mistyped: it is almost the id of entry "
                f"{self._nearly[pin]}. Copy it again from its source"
            )
        return f"the pinned entry b3:{pin.hex()} is not here. {_WHO_ERRED}"


def _ends(digest: bytes) -> tuple[bytes, bytes]:
    return digest[:_END_BYTES], digest[-_END_BYTES:]


def audit_store(
    store: Store,
    kinds: Mapping[str, Kind],
    *,
    pins: Sequence[Pin] = (),
    trust: Trust | None = None,
    skip_verified: bool = False,
    observer: Callable[[Entry], None] | None = None,
    progress: Progress | None = None,
    checks_objects: bool = True,
    patience: int | None = None,
) -> Audit:
    """Check a stored ledger. After any finding, the audit's chain is partial and proves nothing.

    A caller that makes no claim may leave unchecked the objects that no rule has read.
    """
    allowance = Allowance(patience or readers_patience())
    audit = Audit(Chain(Pages(), StoredSource(store), kinds, allowance), Walk(store))
    audit.chain.observer = observer
    watch = _Pins(pins, skip_verified)
    try:
        # The checkpoint and the listing come first, so that a commit under way is no failure.
        audit.note = read_checkpoint(store)
        names = store.names(LOG_FOLDER)
        listed = None if names is None else {name for name in names if name.endswith(SUFFIX)}
        expected = stated_size(audit.note)
        replay(audit.chain, audit.walk, expected, progress, watch.needs_signature if pins else None)
        check_checkpoint(audit.chain, audit.note, store)
        if expected < audit.chain.size:
            audit.warnings.append(
                f"the checkpoint covers {expected} of {audit.chain.size} entries: a commit is "
                "under way, or a writer stopped early. The next append moves it forward"
            )
        watch.conclude(audit)
        if listed is not None:
            _check_files(audit, store, listed)
        if checks_objects:
            _check_objects(audit, store, progress)
        if not audit.findings:
            audit.anchors = weigh_anchors(audit.chain, trust or Trust())
    except RefusedError as error:
        audit.findings += error.findings
        if error.code == UNSUPPORTED:
            _check_root_alone(audit, store)
    except ObjectError as error:
        audit.findings.append(object_finding(error, None))
    except DamagedError as error:
        audit.findings.append(Finding(error.code, None, str(error)))
    except UnavailableError:
        if not audit.findings:  # a known failure outranks "could not tell"
            raise
    return audit


def _check_files(audit: Audit, store: Store, listed: set[str]) -> None:
    listed.difference_update(map(segment_name, audit.walk.firsts))
    if lost := [name for name in sorted(listed) if may_hold_lost_entry(store, name, audit.chain)]:
        detail = f"no entry leads to {some(lost)}. {FORK_HINT}"
        audit.findings.append(Finding("broken-link", None, detail))
    elif listed:
        audit.warnings.append(f"ignored, as no part of the ledger: {some(sorted(listed))}")
    if lacking := list(lacking_git_files(store)):
        audit.warnings.append(
            f"this copy has lost or changed {' and '.join(lacking)}, which only git needs. "
            "The next append or `clone` restores that; do so before you commit the folder"
        )


def _kept(chain: Chain, progress: Progress | None) -> Iterator[str]:
    total = sum(1 for _ in chain.holdings) if progress else 0
    for done, held in enumerate(chain.holdings):
        if progress and not done % _OBJECTS_A_STEP:
            progress("checking objects", done, total)
        if held.state != REDACTED:
            yield held.digest


def _check_objects(audit: Audit, store: Store, progress: Progress | None) -> None:
    holdings = audit.chain.holdings
    errors: dict[str, ObjectError] = {}
    earn = audit.chain.allowance.note_checked
    for error in check_objects(store, _kept(audit.chain, progress), on_sound=earn):
        errors[error.digest] = error
        if len(errors) == _MAX_OBJECT_FINDINGS:
            break
    if errors:
        if not audit.findings and all(isinstance(e, MissingObjectError) for e in errors.values()):
            doubt_absence(store, object_name(min(errors)))
        found = [(held.seq, held.digest) for held in holdings if held.digest in errors]
        audit.findings += [object_finding(errors[digest], seq) for seq, digest in sorted(found)]
    for redaction in redactions(audit.chain).read():
        name = object_name(redaction["object"])
        if store.stream(name) is not None:
            audit.warnings.append(f"{name} is redacted but still in this copy; delete it")


def _check_root_alone(audit: Audit, store: Store) -> None:
    """Check the log against its checkpoint, in case damage only looks like a newer format."""
    if audit.note is None:
        return
    checkpoint, tree, size = parse_checkpoint(audit.note.text), Tree(Pages()), 0
    try:
        for raw in takewhile(lambda raw: len(raw) > SIGNATURE_BYTES, Walk(store)):
            if size == checkpoint.size:
                break
            tree.append(size, raw)
            size += 1
    except RefusedError:
        return
    if size < checkpoint.size or tree.root(size) != checkpoint.root:
        seq = audit.findings[0].seq
        detail = f"the log does not match its checkpoint; entry {seq} may just be damaged"
        audit.findings.append(Finding("bad-checkpoint", seq, detail))
