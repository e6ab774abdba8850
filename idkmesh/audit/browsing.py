"""`log`, `show` and `cat`. They show what is recorded, and are no verification."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, cast

from blake3 import blake3

from idkmesh_ledger.audit.entry_output import LoggedEntry, ShownEntry, entry_json
from idkmesh_ledger.audit.unread_fields import restore_candidates
from idkmesh_ledger.core.model.bodies import OutcomeBody, Terms
from idkmesh_ledger.core.model.branches import forks
from idkmesh_ledger.core.model.cohort import Cohort, cohort_ids, find_cohort
from idkmesh_ledger.core.model.definition import amendable_digests
from idkmesh_ledger.core.model.manifests import FILES, LOGS, NOTES, SOURCE, VALUES, Files, Source
from idkmesh_ledger.core.model.stored_files import file_content
from idkmesh_ledger.core.model.versions import version_of
from idkmesh_ledger.core.rules.fork import fits_its_schema, kept_entries
from idkmesh_ledger.ledger.format.entry import Entry, parse_entry
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.format.segments import Walk
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import InputError, LedgerError
from idkmesh_ledger.store.names import CHECKPOINT
from idkmesh_ledger.store.objects import Blob, MissingObjectError, check_object, stream_object
from idkmesh_ledger.user.places import FOLDER

_NUMBER = re.compile("0*([0-9]{1,18})")
_ID_PREFIX = re.compile(r"(?:b3:)?([0-9a-f]{6,64})")
_LISTED_COHORTS = 20


def _known_cohorts(chain: Chain) -> str:
    return f"known cohorts: {some(cohort_ids(chain), _LISTED_COHORTS) or 'none yet'}"


def named_cohort(chain: Chain, name: str) -> Cohort:
    """The cohort of this id. An unknown id is bad input here, since no rule is at stake."""
    if cohort := find_cohort(chain, name):
        return cohort
    is_place = (
        name.lower().endswith(".zip")
        or "://" in name
        or any(os.path.isfile(os.path.join(name, inner, CHECKPOINT)) for inner in ("", FOLDER))
    )
    hint = f". To look at that ledger, give --ledger {name}" if is_place else ""
    raise InputError(f"there is no cohort {name!r} here ({_known_cohorts(chain)}){hint}")


def stored_entries(store: Store, chain: Chain) -> Iterator[tuple[int, bytes]]:
    """The seq and bytes of each of the chain's entries, read again from the store."""
    return enumerate(islice(Walk(store), chain.size))


def checked(chain: Chain, seq: int, raw: bytes) -> Entry:
    """Parse an entry that was read again. Refuses one that is not what the chain judged."""
    if not chain.holds(seq, raw):
        raise refuse("malformed", f"entry {seq} has changed; `verify-chain` tells more", seq)
    return parse_entry(raw)


def entry_at(store: Store, chain: Chain, seq: int) -> Entry:
    """The entry with this seq."""
    for position, raw in islice(stored_entries(store, chain), seq, None):
        return checked(chain, position, raw)
    raise InputError(f"there is no entry {seq}; this ledger's run from 0 to {chain.size - 1}")


def _latest_draft(store: Store, chain: Chain, cohort_id: str) -> Entry:
    entries = (entry for entry, _ in _with_kept(chain, stored_entries(store, chain)))
    drafts = [entry for entry in entries if entry.kind == "cohort"]
    return [draft for draft in drafts if draft.body["id"] == cohort_id][-1]


def find_entry(store: Store, chain: Chain, name: str | int) -> Entry:
    """The entry that a seq, an id or the start of one names. A cohort's id names its freeze."""
    name = str(name)
    if cohort := find_cohort(chain, name):
        freeze = cohort.state.freeze
        if freeze:
            return entry_at(store, chain, freeze.seq)
        return _latest_draft(store, chain, name)
    prefix = _ID_PREFIX.fullmatch(name)
    number = _NUMBER.fullmatch(name)
    if number and (not prefix or int(number[1]) < chain.size):
        return entry_at(store, chain, int(number[1]))
    if prefix:
        entries = stored_entries(store, chain)
        matches = [
            (seq, raw) for seq, raw in entries if blake3(raw).hexdigest().startswith(prefix[1])
        ]
        if len(matches) == 1:
            return checked(chain, *matches[0])
        if not matches and forks(chain).read():
            everything = _with_kept(chain, stored_entries(store, chain))
            kept = [entry for entry, _ in everything if entry.digest.hex().startswith(prefix[1])]
            if len(kept) == 1:
                return kept[0]
    raise InputError(
        f"{shown(name, 80)} names no one entry; give a number or an id from `log`, or a cohort "
        f"({_known_cohorts(chain)})"
    )


def cohorts_of(entry: Entry) -> list[str]:
    """The ids of the cohorts that an entry is about."""
    names = ("id",) if entry.kind == "cohort" else ("cohort", "old", "new")
    return [entry.body[name] for name in names if name in entry.body]


def log(
    store: Store, chain: Chain, cohort_id: str | None, kind: str | None, last: int | None
) -> list[LoggedEntry]:
    """The `last` entries of this cohort and kind, with a pack's outcomes listed one by one."""
    if kind is not None and kind not in chain.kinds:
        raise InputError(f"{kind!r} is not a kind of entry; choose from {', '.join(chain.kinds)}")
    wanted = named_cohort(chain, cohort_id).id if cohort_id else None
    stored: Iterable[tuple[int, bytes]] = stored_entries(store, chain)
    if wanted is None and kind is None:
        stored = deque(stored, last)  # spares decoding the rest
    fitting = (
        (entry, kept_by)
        for entry, kept_by in _with_kept(chain, stored)
        if kind in (None, entry.kind, "outcome" if entry.kind == "pack" else None)
        and wanted in (None, *cohorts_of(entry))
    )
    lines = (
        (line, kept_by)
        for entry, kept_by in deque(fitting, last)
        for line in ([entry] if kind == "pack" else unpacked_entries(chain, entry))
    )
    listed = deque(lines, last)
    _restore_candidates(chain, (entry for entry, _ in listed))
    return [{**entry_json(entry), "kept_by": kept_by} for entry, kept_by in listed]


def _restore_candidates(chain: Chain, entries: Iterable[Entry]) -> None:
    """Put the unread fields back into the outcomes among these entries, to show them whole."""
    outcomes = (entry.body for entry in entries if entry.kind == "outcome")
    restore_candidates(chain, cast(Iterable[OutcomeBody], outcomes))


def unpacked_entries(chain: Chain, entry: Entry) -> Iterator[Entry]:
    """The outcomes in a pack or a submission, as the chain gives them. Else the entry itself."""
    try:
        yield from chain.unpacked(entry)
    except RefusedError:  # a kept branch may hold a pack that cannot be read
        yield entry


def _with_kept(
    chain: Chain, stored: Iterable[tuple[int, bytes]]
) -> Iterator[tuple[Entry, int | None]]:
    """Each entry, and after a `fork` those of its kept branch, paired with that fork's seq.

    The main branch's entries are paired with None.
    """
    listed = set[bytes]()
    for seq, raw in stored:
        entry = checked(chain, seq, raw)
        yield entry, None
        if entry.kind != "fork":
            continue
        for kept in kept_entries(chain, entry.body["entries"]):
            # A branch may hold anything that a key signed; only sound bodies can be described.
            if kept.digest not in listed and fits_its_schema(chain, kept):
                listed.add(kept.digest)
                yield kept, seq


class StoredImport(NamedTuple):
    """The objects that hold what one result file says."""

    source: Source  # a manifest that has a `file`
    unread: str | None

    @property
    def copies(self) -> list[str]:
        """The digests of the objects made from the file: its compressed form and unread fields."""
        made = self.source.get("compressed"), self.unread
        return [digest for digest in made if digest and digest != self.source["file"]]


def stored_deliveries(store: Store, chain: Chain) -> Iterator[tuple[Entry, Source | None]]:
    """Each outcome entry and pack, on this branch or on a kept one, with its file's manifest."""

    @lru_cache
    def manifest(digest: str) -> Source | None:
        with suppress(RefusedError, MissingObjectError):  # a kept branch may name anything
            return SOURCE.read(chain, digest)
        return None

    for entry, _ in _with_kept(chain, stored_entries(store, chain)):
        if entry.kind in ("outcome", "pack"):
            yield entry, manifest(entry.body["source"]) if "source" in entry.body else None


def stored_imports(store: Store, chain: Chain) -> list[StoredImport]:
    """Each import that made copies of its file."""
    if not version_of(chain.rules).has_compression:
        return []
    imports = {}
    for entry, source in stored_deliveries(store, chain):
        if source and "file" in source:
            unread = entry.body.get("unread")
            imports[entry.body["source"], unread] = StoredImport(source, unread)
    return [each for each in imports.values() if each.copies]


def _compressed_files(store: Store, chain: Chain) -> list[Source]:
    return [each.source for each in stored_imports(store, chain) if "compressed" in each.source]


def digest_named(store: Store, chain: Chain, name: str) -> str:
    """The digest that a user means: whole, by its start, or as that of a file on disk."""
    if not _ID_PREFIX.fullmatch(name) and os.path.isfile(name):
        return Blob.of_file(name).digest
    return name if len(name) == len("b3:") + 64 else find_object(store, chain, name, None)


def find_object(store: Store, chain: Chain, name: str, path: str | None) -> str:
    """An object's whole digest, from the start of it, or from a cohort's id and a file's path."""
    if path is not None:
        cohort = named_cohort(chain, name)
        body = cohort.definition.body
        files = cohort.definition.files | amendable_digests(body)
        if "file" in body and "source" in body:
            files.setdefault(body["file"], body["source"])
        if path not in files:
            raise InputError(f"{name} has no open file {path!r}; it has {some(sorted(files), 10)}")
        return files[path]
    prefix = _ID_PREFIX.fullmatch(name)
    start = f"b3:{prefix[1]}" if prefix else None
    found = [held for held in chain.holdings if held.digest.startswith(start)] if start else []
    if start and not found:
        unpacked = {source["file"] for source in _compressed_files(store, chain)}
        fitting = [digest for digest in unpacked if digest.startswith(start)]
        if len(fitting) == 1:
            return fitting[0]
    if len(found) != 1:
        raise InputError(
            f"{name!r} names no one object; `show` lists an entry's objects. For a frozen file, "
            f"give COHORT PATH ({_known_cohorts(chain)})"
        )
    if found[0].state == REDACTED:
        raise InputError(f"{found[0].digest} was redacted at entry {found[0].seq}")
    return found[0].digest


def _files_named_by(chain: Chain, entry: Entry) -> Files:
    """The files in an entry's manifests, since those are what a user wants to `cat`."""
    body = entry.body
    files: Files = {}
    if "files" in body:
        files = dict(FILES.read(chain, body["files"]))
    if entry.kind in ("cohort", "amendment"):
        files |= amendable_digests(cast(Terms, body))
    if "logs" in body:
        files = {name: log["object"] for name, log in LOGS.read(chain, body["logs"]).items()}
    if entry.kind in ("outcome", "pack") and "source" in body:
        source = SOURCE.read(chain, body["source"])
        files.update(source.get("companions", {}))
        if "file" in source:
            files[source["name"]] = source["file"]
    return files


def show(store: Store, chain: Chain, name: str | int) -> ShownEntry:
    """One entry, with the files, notes, values and rows that its objects hold."""
    entry = find_entry(store, chain, name)
    outcomes = list(unpacked_entries(chain, entry))
    _restore_candidates(chain, outcomes)
    details = cast(ShownEntry, entry_json(entry))
    details["files"] = _files_named_by(chain, entry)
    if entry.kind == "reveal" and "notes" in entry.body:
        details["notes"] = NOTES.read(chain, entry.body["notes"])
    if entry.kind == "reveal" and "values" in entry.body:
        details["values"] = VALUES.read(chain, entry.body["values"])
    rows = [outcome.body for outcome in outcomes if outcome.row is not None]
    if rows:
        details["rows"] = rows
    return details


def cat(store: Store, chain: Chain, name: str, path: str | None) -> Iterator[bytes]:
    """The bytes of an object or a frozen file. Their digest is checked before any is given."""
    digest = find_object(store, chain, name, path)
    if not chain.holdings.state(digest):
        return _unpacked_file(store, chain, digest)
    check_object(store, digest)
    return stream_object(store, digest)


def _unpacked_file(store: Store, chain: Chain, digest: str) -> Iterator[bytes]:
    """The bytes of a result file that is stored compressed, from its first sound copy."""
    failure: LedgerError = InputError(f"{digest} is stored only in an object that was redacted")
    for source in _compressed_files(store, chain):
        if source["file"] == digest and chain.holdings.state(source["compressed"]) != REDACTED:
            try:
                deque(file_content(chain, source), maxlen=0)
                return file_content(chain, source)
            except RefusedError as error:
                failure = error
    raise failure
