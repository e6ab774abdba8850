"""The state machine that judges every entry, when it is appended and again when it is verified.

It reads no clock and no file; objects come through `Source`. What a kind means is up to its `Kind`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import starmap
from typing import Any, Final, NamedTuple, TypeVar

from idkmesh_ledger.ledger.format.checkpoint import Checkpoint, parse_checkpoint
from idkmesh_ledger.ledger.format.entry import NO_PREDECESSOR, Entry
from idkmesh_ledger.ledger.format.findings import (
    RefusedError,
    needs_newer_release,
    needs_upgrade,
    refuse,
)
from idkmesh_ledger.ledger.format.merkle import leaf_hash
from idkmesh_ledger.ledger.format.note import ED25519, Note, VerifierKey, is_signed_by
from idkmesh_ledger.ledger.verify.allowance import Allowance
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED, Holdings, Source, raw_digest
from idkmesh_ledger.ledger.verify.pages import Pages
from idkmesh_ledger.ledger.verify.roster import Roster
from idkmesh_ledger.ledger.verify.shapes import require_shape
from idkmesh_ledger.ledger.verify.tree import Tree
from idkmesh_ledger.ledger.verify.workers import Function, Workers
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import DamagedError, LedgerError

# Each run costs a copy of every page that it touches, to roll back to. So runs are long.
RUN_BYTES = 1 << 19

Row = TypeVar("Row")


class Kind(NamedTuple):
    role: str | None  # None: any current key
    rule: Callable[..., None]  # of a chain and an entry. Raises RefusedError, or updates the pages
    needs: tuple[str, ...] = ()  # body fields that name objects which can never be redacted
    attaches: tuple[str, ...] = ()  # body fields that name objects which no rule reads
    # Its rule also takes a run of entries that have one signer and agree in these body fields.
    run_by: tuple[str, ...] = ()
    since: int = 1  # the first rules version that has it
    check_version: Callable[[dict[str, Any]], None] | None = None  # sees a body before its schema
    rules_of: Callable[["Chain", dict[str, Any]], int] | None = None  # the version that judges it
    rows: Callable[["Chain", Entry, bool], Iterator[Entry]] | None = None  # see `Chain.unpacked`
    on_branch: Callable[..., object] | None = None  # what else it does on a forked branch
    row_count: str | None = None  # the body field that says how many rows it has

    def objects(self, body: Mapping[str, Any]) -> list[bytes]:
        """What an entry with this body lists under `objects`."""
        named = []
        for name in self.needs + self.attaches:
            if name in body:
                named.append(raw_digest(body[name]))
        return sorted(set(named)) if len(named) > 1 else named


def check_body(kinds: Mapping[str, Kind], entry: Entry, rules: int | None = None) -> Kind:
    """Check an entry's body and give its kind. `rules` None allows any known version.

    Versions are checked before the schema, so that nothing newer is called malformed.
    """
    kind = kinds.get(entry.kind)
    if kind is None:
        raise needs_newer_release(f"an entry of kind {shown(entry.kind)}")
    if kind.check_version:
        kind.check_version(entry.body)
    if rules is not None and kind.since > rules:
        raise needs_upgrade(f"an entry of kind {entry.kind}", rules)
    require_shape("entries#" + entry.kind, entry.body, rules, entry.kind + " entry")
    return kind


def _no_entries() -> list[Any]:
    return [0, NO_PREDECESSOR]


class Chain:
    def __init__(
        self,
        pages: Pages,
        source: Source,
        kinds: Mapping[str, Kind],
        allowance: Allowance | None = None,
    ) -> None:
        self.pages = pages
        self.source = source  # rules read it only through `holdings`, which charges for that
        self.kinds = kinds
        self.roster = Roster(pages)
        self.tree = Tree(pages)
        self.allowance: Final = allowance or Allowance()
        self.holdings = Holdings(pages, source, self.allowance)
        self.observer: Callable[[Entry], None] | None = None  # told of each entry that counts
        self.on_row: Callable[[int], None] | None = None  # `Meter.row`, during a replay
        self.workers: Workers | None = None  # lent by a replay or a batch, while that lasts
        self.is_catching_up = False  # set by a writer while it reads entries, never by an audit
        self.unwritten_from: int | None = None  # set by a writer: the seq where its commit begins
        self._branch_rules: int | None = None

    @property
    def may_take_verdicts_as_stated(self) -> bool:
        """Whether slow verdicts may go unchecked, as when a writer catches up with the log.

        Never on another branch, where a refusal becomes a conflict and so changes the state.
        """
        return self.is_catching_up and not self.is_on_a_branch

    @property
    def is_on_a_branch(self) -> bool:
        return self._branch_rules is not None

    @property
    def tip(self) -> tuple[int, bytes]:
        """The number of entries, and the digest of the last."""
        size, head = self.pages.get("tip") or _no_entries()
        return size, head

    @property
    def size(self) -> int:
        return self.tip[0]

    @property
    def head(self) -> str:
        return "b3:" + self.tip[1].hex()

    @property
    def origin(self) -> str:
        return str(self.pages.get("genesis")["origin"])

    @property
    def id(self) -> str:
        """The id of the genesis entry."""
        return str(self.pages.get("genesis")["id"])

    @property
    def rules(self) -> int:
        """The rules version in force: the ledger's, or that of the branch being judged."""
        return self._branch_rules or self._ledgers_rules

    @property
    def _ledgers_rules(self) -> int:
        return int((self.pages.get("rules") or [[0, 1]])[-1][1])

    @property
    def horizon(self) -> int:
        """The rules version to read by where no cohort's applies, as for a refused entry."""
        return max(self._ledgers_rules, 2)  # release 2 read a ledger of rules 1 by its own schemas

    def rules_after(self, seq: int) -> int:
        return int(max(rules for since, rules in self.pages.get("rules") if since <= seq))

    def adopt_rules(self, seq: int, rules: int) -> None:
        history = self.pages.edit("rules", list)
        if not history or history[-1][1] < rules:
            history.append([seq, rules])

    @contextmanager
    def under_rules(self, rules: int) -> Iterator[None]:
        """Inside, entries are judged as another branch's, under that branch's rules version."""
        self._branch_rules = rules
        try:
            yield
        finally:
            self._branch_rules = None

    @contextmanager
    def with_workers(self) -> Iterator[Workers]:
        """Inside, `map` may use the other cores."""
        self.workers = workers = Workers()
        try:
            yield workers
        finally:
            self.workers = None
            workers.close()

    def map(
        self, function: Function, tasks: Iterable[Sequence[object]], microseconds: int
    ) -> Iterator[Any]:
        """`starmap` for a pure function of plain data. `microseconds` estimates all the work.

        It reads ahead, except on a branch, where it counts which objects were read.
        """
        if self.workers is None or self.is_on_a_branch:
            return starmap(function, tasks)
        return self.workers.map(function, tasks, microseconds)

    def each_row(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The same rows, which `on_row` counts as they go by."""
        for row in rows:
            yield row
            if self.on_row:
                self.on_row(1)

    def extend(self, entries: Iterable[Entry]) -> None:
        """Append each entry. After a failure, `size` is the seq of the entry at fault."""
        for run in self._runs(entries):
            if len(run) > 1:
                with suppress(RefusedError, DamagedError), self.pages.atomically():
                    self.append(*run)
                    continue
            for entry in run:  # one at a time, a fault is found at its own entry
                self.append(entry)

    def _runs(self, entries: Iterable[Entry]) -> Iterator[list[Entry]]:
        run: list[Entry] = []
        last, size = None, 0
        try:
            for entry in entries:
                kind = self.kinds.get(entry.kind)
                by = kind.run_by if kind else ()
                alike = (entry.kind, entry.signer, *map(entry.body.get, by))
                if run and (alike != last or not by or size >= RUN_BYTES):
                    yield run
                    run, size = [], 0
                run.append(entry)
                last, size = alike, size + len(entry.raw)
        except LedgerError:
            yield run  # a fault in these comes first
            raise
        yield run

    def append(self, *run: Entry) -> None:
        """Judge the next entry or run. After a refusal the pages are unusable until rolled back."""
        size, head = first, _ = self.tip
        for entry in run:
            if entry.seq != size:
                raise refuse("broken-link", f"it is numbered {entry.seq}, but stands at {size}")
            if entry.prev != head:
                raise refuse(
                    "broken-link",
                    f"it follows b3:{entry.prev.hex()}, but the entry before it is b3:{head.hex()}",
                )
            if (entry.kind == "genesis") != (size == 0):
                raise refuse("malformed", "the first entry, and no other, must be the genesis")
            size, head = size + 1, entry.digest
        with self.allowance.judging(sum(len(entry.raw) for entry in run)):
            self.judge(*run)
        self.tree.extend(first, b"".join([leaf_hash(entry.raw) for entry in run]))
        self.pages.put("tip", [size, head])

    def judge(self, *run: Entry) -> None:
        """Apply the rules of an entry's kind, apart from its place in the chain."""
        first, kind = run[0], self.kinds.get(run[0].kind)
        if first.seq:
            self.roster.require(first.signer, kind.role if kind else None, first.kind)
        rules = kind.rules_of(self, first.body) if kind and kind.rules_of else self.rules
        naming, held = kind.needs + kind.attaches if kind else (), None
        for entry in run:
            kind = check_body(self.kinds, entry, rules)
            if (named := [entry.objects, *map(entry.body.get, naming)]) != held:
                self._hold(entry, kind)
                held = named
        self.kinds[first.kind].rule(self, *run)
        if self.observer:
            with self.allowance.waived():  # the rule has paid for these rows
                for entry in run:
                    for each in self.unpacked(entry, is_accepted=True):
                        self.observer(each)

    def unpacked(self, entry: Entry, is_accepted: bool = False) -> Iterable[Entry]:
        """The entry itself or, for a kind with rows such as a pack, an entry for each row.

        The entry must fit its schema. With `is_accepted`, its objects are not checked again.
        """
        rows = self.kinds[entry.kind].rows
        return rows(self, entry, is_accepted) if rows else (entry,)

    def _hold(self, entry: Entry, kind: Kind) -> None:
        if entry.objects != kind.objects(entry.body):
            raise refuse("malformed", "its `objects` are not the ones that its body names")
        for names, state in ((kind.needs, NEEDED), (kind.attaches, ATTACHED)):
            for name in filter(entry.body.__contains__, names):
                self.holdings.hold(entry.body[name], state, entry.seq)

    def holds(self, seq: int, raw: bytes) -> bool:
        """Whether these bytes are this chain's entry `seq`."""
        return 0 <= seq < self.size and self.tree.leaf(seq) == leaf_hash(raw)

    def checkpoint(self, size: int) -> Checkpoint:
        return Checkpoint(self.origin, size, self.tree.root(size))

    def check_prefix(self, checkpoint: Checkpoint) -> None:
        """ValueError unless the checkpoint is of this chain's first entries."""
        if checkpoint.origin != self.origin:
            raise ValueError(f"it is of the ledger {checkpoint.origin}, not of {self.origin}")
        if checkpoint.size > self.size:
            raise ValueError(f"it covers {checkpoint.size} entries, and there are {self.size}")
        if checkpoint.root != self.tree.root(checkpoint.size):
            raise ValueError(f"its root is not that of the first {checkpoint.size} entries here")

    def check_note(self, note: Note) -> Checkpoint:
        """The note's checkpoint. ValueError unless it is ours, signed by a key active then."""
        checkpoint = parse_checkpoint(note.text)
        self.check_prefix(checkpoint)
        keys = self.roster.active_at(checkpoint.size)
        # No short circuit: a bad signature from any of our keys is a failure.
        if not sum(is_signed_by(note, VerifierKey(self.origin, ED25519, key)) for key in keys):
            raise ValueError("it is not signed by a key that was active at its size")
        return checkpoint
