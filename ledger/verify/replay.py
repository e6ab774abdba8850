"""Reading a stored log into a chain. Audits and writers both go through here."""

from collections.abc import Callable, Iterator
from functools import partial

from idkmesh_ledger.ledger.format.checkpoint import parse_checkpoint
from idkmesh_ledger.ledger.format.entry import Entry, parse_entry
from idkmesh_ledger.ledger.format.findings import Finding, RefusedError, refuse
from idkmesh_ledger.ledger.format.note import Note, parse_note
from idkmesh_ledger.ledger.format.segments import Walk, segment_name
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.meter import Meter
from idkmesh_ledger.ledger.verify.signature_pool import SignaturePool
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import UnavailableError
from idkmesh_ledger.store.lfs import doubt_damage
from idkmesh_ledger.store.names import CHECKPOINT
from idkmesh_ledger.store.objects import MissingObjectError, ObjectError
from idkmesh_ledger.store.reading import doubt_absence, read_file

MAX_CHECKPOINT_BYTES = 2**20
FORK_HINT = "If two git branches both appended, `idkmesh-ledger rejoin` keeps the entries of both"

Progress = Callable[[str, int, int], None]  # what is being done, how far, out of how many
PROGRESS_STEP = 4096


def object_finding(error: ObjectError, seq: int | None) -> Finding:
    code = "missing-object" if isinstance(error, MissingObjectError) else "corrupt-object"
    return Finding(code, seq, str(error))


def read_checkpoint(store: Store) -> Note | None:
    data = read_file(store, CHECKPOINT, MAX_CHECKPOINT_BYTES)
    if data is None:
        return None
    try:
        note = parse_note(data)
        parse_checkpoint(note.text)
    except ValueError as error:
        doubt_damage(store, CHECKPOINT)
        raise refuse("bad-checkpoint", f"the file {CHECKPOINT} is damaged: {error}") from None
    return note


def stated_size(note: Note | None) -> int:
    return parse_checkpoint(note.text).size if note else 0


def check_checkpoint(chain: Chain, note: Note | None, store: Store) -> None:
    """Refuse a log that does not match its checkpoint, which is what exposes a lost tail.

    The note must have been read before the log, or a commit under way would look like a loss.
    """
    size = chain.size
    if not size or stated_size(note) > size:
        doubt_absence(store, segment_name(size))
    if not size:
        detail = f"{store.place} holds no ledger: {segment_name(0)} is missing"
        raise refuse("truncated", detail, 0)
    if note is None:
        doubt_absence(store, CHECKPOINT)
        detail = f"the file {CHECKPOINT} is missing, so entries may be too; restore it from a copy"
        raise refuse("bad-checkpoint", detail)
    if stated_size(note) > size:
        detail = (
            f"the checkpoint covers {stated_size(note)} entries, but the log ends after {size}: "
            f"{segment_name(size)} is missing, or the file before it was shortened"
        )
        raise refuse("truncated", detail, size)
    try:
        chain.check_note(note)
    except ValueError as error:
        raise refuse("bad-checkpoint", f"the file {CHECKPOINT} is wrong: {error}") from None


def replay(
    chain: Chain,
    walk: Walk,
    expected: int,
    progress: Progress | None = None,
    needs_signature: Callable[[Entry], bool] | None = None,
) -> None:
    """Judge every entry of the walk. Raises RefusedError for the first one at fault."""
    failure: Finding | None = None
    forged = None
    meter = progress and Meter(partial(progress, "checking entries"), chain, walk, expected)
    chain.on_row = meter.row if meter else None

    def entries() -> Iterator[Entry]:
        for seq, raw in enumerate(walk, chain.size):
            entry = parse_entry(raw)
            if needs_signature is None or needs_signature(entry):
                signatures.add(seq, entry.signer, raw)
            yield entry
            if meter:
                meter.entry()

    with chain.with_workers() as workers:
        signatures = SignaturePool(workers, expected - chain.size)
        try:
            chain.extend(entries())
        except RefusedError as error:
            failure = error.findings[0]
        except ObjectError as error:
            failure = object_finding(error, None)
        except UnavailableError:
            if (forged := signatures.first_bad()) is None:  # else a known failure outranks it
                raise
        finally:
            chain.on_row = None
        forged = signatures.first_bad() if forged is None else forged
    seq = chain.size
    # What a forged entry says is beside the point, so its signature is the finding.
    if forged is not None and (failure is None or forged <= seq):
        seq, failure = forged, Finding("bad-signature", None, "its signature does not match it")
    if failure is None:
        return
    if failure.seq is None:
        hint = f". {FORK_HINT}" if failure.code == "broken-link" else ""
        detail = f"entry {seq} in {walk.file_of(seq)}: {failure.detail}{hint}"
        failure = Finding(failure.code, seq, detail)
    raise RefusedError([failure])
