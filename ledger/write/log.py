"""An open ledger: its chain, kept level with the store, and the commit that extends it."""

import random
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import TypeVar

from blake3 import blake3

from idkmesh_ledger.ledger.format.checkpoint import Checkpoint
from idkmesh_ledger.ledger.format.entry import MAX_ENTRY_BYTES
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.format.merkle import EMPTY_ROOT
from idkmesh_ledger.ledger.format.note import Note, parse_note, sign_note
from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.format.segments import Tail, Walk, frame, segment_name
from idkmesh_ledger.ledger.verify.chain import Chain, Kind
from idkmesh_ledger.ledger.verify.holdings import StoredSource
from idkmesh_ledger.ledger.verify.replay import (
    Progress,
    check_checkpoint,
    object_finding,
    read_checkpoint,
    replay,
    stated_size,
)
from idkmesh_ledger.ledger.verify.strays import GIT_FILES, lacking_git_files
from idkmesh_ledger.ledger.write.account import Account
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.ledger.write.index import Index, StaleIndexError
from idkmesh_ledger.ledger.write.questions import takes_locks
from idkmesh_ledger.store.base import Store, WritableStore, holding_back
from idkmesh_ledger.store.errors import DamagedError, ForkError, InputError, UnavailableError
from idkmesh_ledger.store.names import CHECKPOINT, OBJECTS
from idkmesh_ledger.store.object_writer import put_objects
from idkmesh_ledger.store.objects import ObjectError

T = TypeVar("T")

CHECKPOINT_SECONDS = 1.0
_GIVE_UP_SECONDS = 600
_IN_DOUBT = (
    "The entries were recorded whole or not at all; `log` shows which. "
    "Importing the same outcomes again is safe."
)


class _NotCommittedError(Exception):
    """Unwinds the pages of a batch that lost its race, or was only a dry run."""


def writable(store: Store) -> WritableStore:
    if not isinstance(store, WritableStore):
        raise InputError(f"{store.place} is a read-only copy; `clone` it to a folder to append")
    return store


def advance_checkpoint(store: WritableStore, note: Note) -> None:
    """Publish a checkpoint, unless a later one is there already."""

    def later(current: bytes | None) -> bytes | None:
        try:
            size = stated_size(parse_note(current)) if current else 0
        except ValueError:
            return None  # damage is evidence: leave it for the next reader to report
        return note.encode() if size < stated_size(note) or not size else None

    store.update(CHECKPOINT, later)


def restore_git_files(store: WritableStore) -> list[str]:
    """Put back the lines that GIT_FILES lack, and give the names of the restored files.

    A missing line goes first, so that the owner's own lines still override it.
    """

    def with_line(line: bytes, current: bytes | None) -> bytes:
        return line + (current or b"")

    restored = []
    for name in lacking_git_files(store):
        with suppress(DamagedError):  # a link, say, which is not ours to replace
            if not store.create(name, GIT_FILES[name]) and name in lacking_git_files(store):
                store.update(name, partial(with_line, GIT_FILES[name]))
            restored.append(name)
    return restored


def prepare(store: WritableStore, origin: str, signer: Signer) -> None:
    """Write what must precede the genesis, so that a ledger never exists without a checkpoint."""
    for name, content in GIT_FILES.items():
        store.create(name, content)
    advance_checkpoint(store, sign_note(Checkpoint(origin, 0, EMPTY_ROOT).text, origin, signer))


class LedgerExistsError(InputError):
    """A ledger was to be started in a place that has one."""


class Log:
    def __init__(
        self,
        store: Store,
        kinds: Mapping[str, Kind],
        index: Index,
        warn: Callable[[str], None],
        progress: Progress | None = None,
    ) -> None:
        self.store = store
        self._kinds, self._index, self._warn, self._progress = kinds, index, warn, progress
        self._source = StoredSource(store)
        self._lock = threading.RLock()
        self._chain: Chain | None = None
        self._tail: Tail | None = None
        self._settled: Tail | None = None
        self._published = 0  # the size of the last checkpoint seen or written
        self._unpublished: tuple[int, Signer] | None = None
        self._indexed = 0
        self._flushed_at = -CHECKPOINT_SECONDS
        self._may_be_empty = False
        self._git_files_checked = False

    @cached_property
    def _writable(self) -> WritableStore:
        return writable(self.store)

    @takes_locks
    def read(self, look: Callable[[Chain], T]) -> T:
        """Call `look` on the current chain. It may be called again, so it must not write."""
        with self._lock:
            for use_index in (True, True, False):
                try:
                    return look(self._level_chain(use_index))
                except StaleIndexError:
                    self._chain = None
                except ObjectError as error:
                    raise RefusedError([object_finding(error, None)]) from None
                except ForkError as error:
                    raise refuse(error.code, str(error)) from None
            raise AssertionError("pages built afresh cannot be stale")

    @takes_locks
    def recall(self, look: Callable[[Chain], T]) -> T:
        """As `read`, for facts that never change once true: the store is asked only if need be."""
        with self._lock:
            if self._chain is not None:
                with suppress(RefusedError, StaleIndexError):
                    self._chain.allowance.renew()
                    return look(self._chain)
            return self.read(look)

    def _level_chain(self, use_index: bool) -> Chain:
        # Forgotten until it is whole again: a failure half-way leaves the pages unusable.
        chain, self._chain = self._chain, None
        if chain is not None and self._ends_with_head(chain):
            self._catch_up(chain, 0)
        else:
            note = read_checkpoint(self.store)
            pages, self._tail = self._index.load() if use_index else self._index.start_afresh()
            chain = Chain(pages, self._source, self._kinds, Account(pages))
            if self._tail and not self._ends_with_head(chain):
                pages, self._tail = self._index.start_afresh()
                chain = Chain(pages, self._source, self._kinds, Account(pages))
            self._indexed, self._published = chain.size, stated_size(note)
            self._catch_up(chain, self._published)
            if chain.size or self._published or not self._may_be_empty:
                check_checkpoint(chain, note, self.store)
        self._chain = chain
        return chain

    def _ends_with_head(self, chain: Chain) -> bool:
        """Whether the stored segment still ends with our last entry. A git checkout swaps it."""
        if self._tail is None:
            return False
        data = b""
        for chunk in self.store.stream(segment_name(self._tail.first), self._tail.offset) or ():
            data += chunk
            if len(data) > MAX_ENTRY_BYTES + 2:
                return False
        return data == frame([data[2:]]) and blake3(data[2:]).digest() == chain.tip[1]

    def _catch_up(self, chain: Chain, expected: int) -> None:
        walk = Walk(self.store, chain.size)
        chain.is_catching_up = True
        chain.allowance.renew()
        replay(chain, walk, expected, self._progress)
        chain.is_catching_up = False
        chain.allowance.renew()
        self._tail = walk.tail or self._tail

    def create(self, origin: str, signer: Signer, build: Callable[[Batch], T], dry_run: bool) -> T:
        """Commit the genesis of a new ledger."""

        def first(batch: Batch) -> T:
            if batch.chain.size:
                raise LedgerExistsError(
                    f"{self.store.place} already holds a ledger; nothing was changed"
                )
            result = build(batch)
            if not dry_run:
                prepare(self._writable, origin, signer)
            return result

        self._may_be_empty = True
        try:
            return self.commit(signer, first, dry_run)
        finally:
            self._may_be_empty = False

    @takes_locks
    def commit(self, signer: Signer, build: Callable[[Batch], T], dry_run: bool = False) -> T:
        """Append what `build` adds, all or nothing. After a lost race it is built again."""
        if dry_run:
            return self.read(lambda chain: self._attempt(chain, signer, build, None))[0]
        store = self._writable
        with self._lock:
            if self._chain is None:
                self.read(lambda chain: None)  # a long replay must not hold up other writers
            started, losses = time.monotonic(), 0
            while True:
                try:
                    with store.turn():
                        result, won = self.read(lambda c: self._attempt(c, signer, build, store))
                except ForkError as error:
                    raise refuse(error.code, str(error)) from None
                if won:
                    break
                losses += 1
                self._back_off(started, losses)
            if time.monotonic() - self._flushed_at >= CHECKPOINT_SECONDS:
                self.flush()
            return result

    def _back_off(self, started: float, losses: int) -> None:
        if time.monotonic() - started > _GIVE_UP_SECONDS:
            raise UnavailableError(
                f"other writers kept {self.store.place} busy for {_GIVE_UP_SECONDS} s. "
                "Nothing was written; try again, or in smaller batches"
            )
        # Fairness comes from `turn`. This only parts writers that could not queue.
        time.sleep(random.uniform(0, 0.1 / losses))

    def _attempt(
        self, chain: Chain, signer: Signer, build: Callable[[Batch], T], store: WritableStore | None
    ) -> tuple[T, bool]:
        first = chain.size
        batch = Batch(chain, signer, self._source.staged)
        try:
            with batch.closing, chain.pages.atomically():
                result = build(batch)
                if store is None or not self._write(store, batch, first):
                    raise _NotCommittedError
        except _NotCommittedError:
            return result, False
        except RefusedError as error:
            raise RefusedError(found._replace(seq=None) for found in error.findings) from None
        finally:
            self._source.staged.clear()
        if chain.size > self._published:
            self._unpublished = (chain.size, batch.checkpoint_signer)
        return result, True

    def _write(self, store: WritableStore, batch: Batch, first: int) -> bool:
        if self._tail and self._tail != self._settled:
            # We build on that entry, or are about to say that it is recorded.
            store.settle(segment_name(self._tail.first))
            self._settled = self._tail
        if not batch.count:
            return True
        if not self._git_files_checked:
            if restored := restore_git_files(store):
                self._warn(
                    f"restored {' and '.join(restored)}, to keep git from changing the ledger. "
                    "If it is under Git LFS, run `git lfs track` inside its folder"
                )
            self._git_files_checked = True
        # Objects first: a crash then leaves an unused file, never an entry without its content.
        with holding_back(store, OBJECTS):
            if blobs := batch.blobs():
                put_objects(store, blobs)
            return self._write_segment(store, batch, first)

    def _write_segment(self, store: WritableStore, batch: Batch, first: int) -> bool:
        segment = batch.segment()
        try:
            if not store.create(segment_name(first), segment):
                return False
        except UnavailableError as error:
            raise UnavailableError(f"{error} {_IN_DOUBT}") from None
        except KeyboardInterrupt:
            self._warn(f"interrupted. {_IN_DOUBT}")
            raise
        self._tail = self._settled = Tail(first, batch.last_offset)
        return True

    @takes_locks
    def flush(self) -> None:
        """Move the checkpoint up to our last commit, and save the index."""
        with self._lock:
            self._flushed_at = time.monotonic()
            try:
                if self._unpublished:
                    self.read(self._publish)
            except UnavailableError as error:
                self._warn(
                    f"the entries are recorded, but the checkpoint could not be moved: {error}. "
                    "The next append moves it"
                )
            except KeyboardInterrupt:
                self._unpublished = None  # or closing would wait for the same thing again
                raise
            if self._chain and self._tail and self._chain.size != self._indexed:
                self._indexed = self._chain.size
                self._index.save(self._chain.pages, self._indexed, self._tail)

    def _publish(self, chain: Chain) -> None:
        assert self._unpublished
        size, signer = self._unpublished
        if size <= chain.size and signer.public in chain.roster.active_at(size):
            note = sign_note(chain.checkpoint(size).text, chain.origin, signer)
            advance_checkpoint(self._writable, note)
            self._published = size
        elif size <= chain.size:
            self._warn(
                "your key is retired, so the checkpoint stays behind. The next append by a "
                "current key moves it"
            )
        self._unpublished = None

    @takes_locks
    def close(self) -> None:
        try:
            self.flush()
        finally:
            self._index.close()
            self.store.close()
