"""Files beside the chain: those that git needs, and those in the log that no entry leads to."""

from collections.abc import Iterator

from idkmesh_ledger.ledger.format.entry import parse_entry
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.format.segments import SEGMENT_NAME, unframe
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import DamagedError, LedgerError
from idkmesh_ledger.store.lfs import doubt_damage
from idkmesh_ledger.store.reading import MAX_UPDATED_SIZE, read_file

# Without these lines, git would convert line ends in segments, or ignore the log folder.
GIT_FILES = {
    ".gitattributes": b"* -text -ident -filter -working-tree-encoding -merge\n",
    ".gitignore": b"!*\n",
}


def lacking_git_files(store: Store) -> Iterator[str]:
    """The GIT_FILES that lack their line. The owner may add other lines, as for Git LFS."""
    for name, line in GIT_FILES.items():
        try:
            content = read_file(store, name, MAX_UPDATED_SIZE) or b""
        except LedgerError:
            content = b""
        if line.strip() not in content.splitlines():
            yield name


def may_hold_lost_entry(store: Store, name: str, chain: Chain) -> bool:
    """Whether a `.seg` file that the walk never reached may hold an entry that the chain lacks.

    A sync tool's conflicted copy may; macOS's `._` file cannot.
    """
    if SEGMENT_NAME.fullmatch(name):
        return True
    try:
        doubt_damage(store, name)
        entries = map(parse_entry, unframe(store.stream(name) or ()))
        return not all(chain.holds(entry.seq, entry.raw) for entry in entries)
    except DamagedError:  # it cannot be opened
        return True
    except (EOFError, RefusedError):
        return False
