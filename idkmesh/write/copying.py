"""`export` and `clone`. A copy holds only what an audit has just accepted."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from idkmesh_ledger.audit.browsing import checked
from idkmesh_ledger.audit.verification import Request, opened, sound_audit
from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.segments import LOG_FOLDER, Walk, frame, segment_name
from idkmesh_ledger.ledger.verify.administration import redactions
from idkmesh_ledger.ledger.verify.audit import Audit
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.ledger.verify.replay import FORK_HINT, read_checkpoint, stated_size
from idkmesh_ledger.ledger.verify.strays import GIT_FILES
from idkmesh_ledger.ledger.write.log import advance_checkpoint, restore_git_files, writable
from idkmesh_ledger.messages import count, without_logins
from idkmesh_ledger.store.base import Store, WritableStore, holding_back
from idkmesh_ledger.store.errors import InputError, LedgerError, UnavailableError
from idkmesh_ledger.store.names import CHECKPOINT, OBJECTS
from idkmesh_ledger.store.object_writer import put_objects
from idkmesh_ledger.store.objects import Blob, object_name, stream_object
from idkmesh_ledger.store.places import open_store
from idkmesh_ledger.user.console import Console, StoppedError
from idkmesh_ledger.user.outputs import OutputKind, check_output
from idkmesh_ledger.user.places import StrPath, find_place, named_place, require_unused

_OBJECTS_AT_ONCE = 64


@dataclass(frozen=True)
class Copy:
    """What `export` or `clone` made: its place, and the size and head of the ledger there."""

    place: str
    size: int
    head: str
    copied: int  # entries that the place did not have


def _segments(store: Store, audit: Audit, start: int = 0) -> Iterator[tuple[int, Iterator[bytes]]]:
    """Each segment from entry `start` on, read again and compared with what was audited."""
    chain = audit.chain
    firsts = audit.walk.firsts  # the seq at which each segment starts

    def framed(first: int, begin: int, end: int) -> Iterator[bytes]:
        entries = islice(Walk(store, first), begin - first, end - first)
        for seq in range(begin, end):
            raw = next(entries, b"")
            yield frame([raw if chain.holds(seq, raw) else checked(chain, seq, raw).raw])

    for first, end in zip(firsts, [*firsts[1:], chain.size], strict=True):
        if end > start:
            yield max(first, start), framed(first, max(first, start), end)


def _files(store: Store, audit: Audit) -> Iterator[tuple[str, Iterable[bytes]]]:
    """The name and content of every file of an export."""
    assert audit.note
    yield from ((name, [content]) for name, content in GIT_FILES.items())
    yield CHECKPOINT, [audit.note.encode()]
    yield from ((segment_name(first), chunks) for first, chunks in _segments(store, audit))
    for digest in sorted(held.digest for held in audit.chain.holdings if held.state != REDACTED):
        yield object_name(digest), stream_object(store, digest)


def _is_export(file: BinaryIO) -> bool:
    from zipfile import BadZipFile, ZipFile

    from idkmesh_ledger.store.zip_writer import TOP_FOLDER

    try:
        with ZipFile(file) as archive:
            names = archive.namelist()
    except (BadZipFile, NotImplementedError, ValueError):
        return False
    return TOP_FOLDER + CHECKPOINT in names and all(name.startswith(TOP_FOLDER) for name in names)


_EXPORT = OutputKind("an exported ledger", _is_export)


def _entries_only_in(earlier: Path, audit: Audit) -> int:
    """How many entries of an earlier export the audited ledger lacks. 0 if it is of another ledger.

    A damaged export counts as far as it can be read.
    """
    chain = audit.chain
    lost = 0
    with suppress(LedgerError), opened(str(earlier)) as store:
        for seq, raw in enumerate(Walk(store)):
            if lost or seq >= chain.size or not chain.holds(seq, raw):
                if seq == 0:
                    break
                lost += 1
    return lost


def export(file: StrPath, request: Request, dry_run: bool = False) -> Copy:
    """Write the ledger as a zip. Asks before it replaces an export that has other entries."""
    from idkmesh_ledger.store.zip_writer import write_zip

    place = find_place(request.place)
    target = check_output(file, place, _EXPORT)
    if target.suffix.lower() != ".zip":
        raise InputError(f"{file} must end in .zip")
    with opened(place) as store:
        audit = sound_audit(store, request)
        if os.path.exists(target) and (lost := _entries_only_in(target, audit)):
            console = request.console or Console()
            console.warn(
                f"{file} has {count(lost, 'entry', 'entries')} that this copy of the ledger lacks, "
                "and is about to be replaced. `clone` or `rejoin` would bring them here"
            )
            if not console.confirm("Replace it anyway?"):
                raise StoppedError("stopped; nothing was written")
        if not dry_run:
            write_zip(target, _files(store, audit))
    return Copy(str(target), audit.chain.size, audit.chain.head, audit.chain.size)


def _walk_without_fork(target: Store, audit: Audit) -> Walk:
    """Walk the target to its end. Refuses one that has forked from the audited ledger."""
    note = read_checkpoint(target)
    walk = Walk(target)
    for seq, raw in enumerate(walk):
        if seq < audit.chain.size and not audit.chain.holds(seq, raw):
            cause = f"forks from it at entry {seq}. {FORK_HINT}" if seq else "holds another ledger"
            raise refuse("fork", f"nothing was copied: {target.place} {cause}", seq)
    if note and stated_size(note) > walk.size:
        # Its checkpoint is the only trace of the entries that it lost, and must not be replaced.
        try:
            audit.chain.check_prefix(parse_checkpoint(note.text))
        except ValueError as error:
            cause = f"lacks entries, and its checkpoint does not fit the source: {error}"
            raise refuse("fork", f"nothing was copied: {target.place} {cause}") from None
    return walk


def spooled(store: Store, digest: str, folder: str) -> Blob:
    """Copy an object of another store to a file in `folder`."""
    path = Path(folder, digest[3:])
    try:
        with path.open("wb") as file:
            file.writelines(stream_object(store, digest))
    except OSError as error:
        raise UnavailableError(f"cannot write to {folder}: {error.strerror}; set TMPDIR") from None
    return Blob(digest, path.stat().st_size, path)


def _copy_objects(
    source: Store, chain: Chain, target: WritableStore, start: int, console: Console
) -> None:
    """Give the target, which has `start` entries, every object that it lacks."""
    present = set(target.names("objects") or ())
    for held in chain.holdings:
        if held.seq >= start and object_name(held.digest) in present:
            target.settle(object_name(held.digest))  # an interrupted copy may not have synced it
    wanted = [
        held.digest
        for held in chain.holdings
        if held.state != REDACTED and object_name(held.digest) not in present
    ]
    for done in range(0, len(wanted), _OBJECTS_AT_ONCE):
        with tempfile.TemporaryDirectory() as folder:
            digests = wanted[done : done + _OBJECTS_AT_ONCE]
            put_objects(target, [spooled(source, digest, folder) for digest in digests])
        console.progress("copying objects", done, len(wanted))


def catch_up(source: Store, audit: Audit, target: WritableStore, console: Console) -> int:
    """Copy to the target what it lacks of the source. Returns the number of entries copied.

    It writes in the order of a commit, so that an interrupted copy can simply be run again.
    """
    chain = audit.chain
    walk = _walk_without_fork(target, audit)
    start = walk.size
    if start > chain.size:
        return 0
    restore_git_files(target)
    if walk.tail:  # an interrupted copy may not have synced it
        target.settle(segment_name(walk.tail.first))
    with holding_back(target, OBJECTS, f"{LOG_FOLDER}/"):
        _copy_objects(source, chain, target, start, console)
        for first, chunks in _segments(source, audit, start):
            if not target.create(segment_name(first), b"".join(chunks)):
                raise UnavailableError(f"{target.place} was appended to meanwhile; run this again")
            console.progress("copying entries", first, chain.size)
        assert audit.note
        advance_checkpoint(target, audit.note)
    target.settle(CHECKPOINT)
    for redaction in redactions(chain).read():
        target.delete(object_name(redaction["object"]))
    return chain.size - start


def _clone_to_zip(place: str, request: Request, dry_run: bool) -> Copy:
    """Clone by exporting. An earlier zip is replaced only if the ledger continues it."""
    check_output(place, find_place(request.place), _EXPORT)
    earlier_size = 0
    if os.path.exists(place) and os.path.getsize(place):
        with opened(find_place(request.place)) as source, opened(place) as earlier:
            audit = sound_audit(source, request)
            earlier_size = _walk_without_fork(earlier, audit).size
            if earlier_size > audit.chain.size:
                raise InputError(f"{place} has more entries than the source; name another zip")
    copy = export(place, request, dry_run)
    return replace(copy, copied=copy.size - earlier_size)


def clone(target: StrPath, request: Request, dry_run: bool) -> Copy:
    """Copy the ledger to another place, or bring an earlier copy there up to date."""
    place = str(named_place(target))
    if place.lower().endswith(".zip") and "://" not in place and not os.path.isdir(place):
        return _clone_to_zip(place, request, dry_run)
    require_unused(place)
    with opened(find_place(request.place)) as source, closing(open_store(place)) as store:
        destination = writable(store)
        place = without_logins(place)
        audit = sound_audit(source, request)
        if dry_run:
            copied = max(audit.chain.size - _walk_without_fork(destination, audit).size, 0)
            if copied:
                return Copy(place, audit.chain.size, audit.chain.head, copied)
        else:
            copied = catch_up(source, audit, destination, request.console or Console())
        recheck = Request(pins=audit.chain.head, skip_verified=True, console=request.console)
        chain = sound_audit(destination, recheck).chain
    return Copy(place, chain.size, chain.head, copied)
