"""The objects that a chain names, and the rules' only way to read them."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple, Protocol

from idkmesh_ledger.ledger.format.encoding import decode, decode_runs
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.allowance import Allowance
from idkmesh_ledger.ledger.verify.pages import HashTable, Pages
from idkmesh_ledger.ledger.verify.shapes import require_shape
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import NotServedError
from idkmesh_ledger.store.objects import Blob, MissingObjectError, object_name, stream_object
from idkmesh_ledger.store.reading import doubt_absence

MAX_READ_BYTES = 256 * 2**20  # of an object that a rule reads whole

# What each reading of an object is charged to the allowance.
_WORK_TO_OPEN = 10_000
_WORK_FOR_A_BYTE = 1
_WORK_FOR_A_PARSED_BYTE = 50  # of one that is read whole
WORK_FOR_A_RECORD = 600
WORK_FOR_A_BYTE_OF_RECORDS = 10

# An ATTACHED object may become NEEDED (never to be redacted) or REDACTED. Both are final.
ATTACHED, NEEDED, REDACTED = 1, 2, 3


class Holding(NamedTuple):
    digest: str
    state: int
    seq: int


class Source(Protocol):
    def stream(self, digest: str) -> Iterator[bytes]:
        """The object's bytes. Raises ObjectError, at the end at the latest, if they are wrong."""


class StoredSource:
    """Objects in a store, and those staged to go there."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.staged: dict[str, Blob] = {}

    def stream(self, digest: str) -> Iterator[bytes]:
        blob = self.staged.get(digest)
        try:
            return stream_object(self._store, digest) if blob is None else blob.chunks()
        except MissingObjectError:
            doubt_absence(self._store, object_name(digest))
            raise


class _ChargedSource:
    """A source that charges for each reading. An object's first one also raises the allowance."""

    def __init__(self, source: Source, allowance: Allowance) -> None:
        self._source, self._allowance = source, allowance

    def stream(self, digest: str) -> Iterator[bytes]:
        return self._charged(digest, self._source.stream(digest))  # a missing one raises at once

    def _charged(self, digest: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
        self._allowance.spend(_WORK_TO_OPEN)
        size = 0
        for chunk in chunks:
            size += len(chunk)
            self._allowance.note_read(digest, size)
            self._allowance.spend(_WORK_FOR_A_BYTE * len(chunk))
            yield chunk


def raw_digest(digest: str) -> bytes:
    return bytes.fromhex(digest[3:])


class Holdings:
    def __init__(self, pages: Pages, source: Source, allowance: Allowance) -> None:
        self._table = HashTable(pages, "objects", 32, 9, buckets=512)
        self.allowance = allowance
        self.source: Source = _ChargedSource(source, allowance)
        self.first_named: list[str] | None = None  # newly named objects, for a writer to store

    def state(self, digest: str) -> int:
        """ATTACHED, NEEDED or REDACTED, or 0 for an object that no entry names."""
        found = self._table.find(raw_digest(digest))
        return found[-1][0] if found else 0

    def first_seq(self, digest: str) -> int | None:
        """The seq of the first entry that names the object, if any does."""
        found = self._table.find(raw_digest(digest))
        return min((int.from_bytes(each[1:]) for each in found), default=None)

    def hold(self, digest: str, state: int, seq: int) -> None:
        """Record that entry `seq` names the object, needs it for good, or redacts it."""
        before = self.state(digest)
        if state == NEEDED and before == REDACTED:
            raise refuse("missing-object", f"{digest} was redacted, so no rule can rest on it")
        if not before and self.first_named is not None:
            self.first_named.append(digest)
        if state > before:
            self._table.add(raw_digest(digest), bytes([state]) + seq.to_bytes(8))

    def __iter__(self) -> Iterator[Holding]:
        for key, value in self._table.items():
            digest = "b3:" + key.hex()
            if value[0] == self.state(digest):
                yield Holding(digest, value[0], int.from_bytes(value[1:]))

    def read(self, digest: str) -> bytes:
        data = bytearray()
        for chunk in self.source.stream(digest):
            data += chunk
            if len(data) > MAX_READ_BYTES:
                raise refuse("malformed", f"{digest} is over {MAX_READ_BYTES:,} bytes long")
        self.allowance.spend(_WORK_FOR_A_PARSED_BYTE * len(data))
        return bytes(data)

    def stream_if_present(self, digest: str) -> Iterator[bytes]:
        """The bytes of an object that may be redacted. MissingObjectError if it is gone."""
        if self.state(digest) == REDACTED:
            raise MissingObjectError(digest, f"{digest} was redacted")
        try:
            return self.source.stream(digest)
        except NotServedError as error:
            raise MissingObjectError(digest, str(error)) from None

    def manifest(self, digest: str, shape: str, rules: int) -> Any:
        """A manifest object, checked against `manifests.json`."""
        try:
            value = decode(self.read(digest))
        except ValueError as error:
            raise refuse("malformed", f"{shape} manifest {digest}: {error}") from None
        require_shape(f"manifests#{shape}", value, rules, f"{shape} manifest {digest}")
        return value

    def records(self, digest: str) -> Iterator[Any]:
        """The values of a manifest that is too long to read whole."""
        return chain.from_iterable(self.runs(digest))

    def runs(self, digest: str) -> Iterator[list[Any]]:
        """The values that `records` gives, in lists of several at a time."""
        try:
            for run in decode_runs(map(self._charge_for_decoding, self.source.stream(digest))):
                self.allowance.spend(WORK_FOR_A_RECORD * len(run))
                yield run
        except ValueError as error:
            raise refuse("malformed", f"manifest {digest}: {error}") from None

    def _charge_for_decoding(self, chunk: bytes) -> bytes:
        self.allowance.spend(WORK_FOR_A_BYTE_OF_RECORDS * len(chunk))
        return chunk

    def check(self, digest: str) -> None:
        """Read an object to its end, so that damage is found before `records` misparses it."""
        for _ in self.source.stream(digest):
            pass
