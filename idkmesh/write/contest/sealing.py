"""Putting rows into a contest's sealed box."""

from collections.abc import Sequence

from nacl.bindings import crypto_box_seal
from nacl.exceptions import CryptoError

from idkmesh_ledger.core.model.bodies import SubmissionBody
from idkmesh_ledger.core.model.boxes import header_of, largest_box
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.manifests import SubmittedRow
from idkmesh_ledger.ledger.format import boxes
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.entry import MAX_ENTRY_BYTES
from idkmesh_ledger.ledger.format.segments import frame
from idkmesh_ledger.messages import shown
from idkmesh_ledger.store.errors import InputError

_SMALLEST_BOX = 4096
_SHORTEN = "Leave out what is not scored, such as the reasoning"


def content_for(cohort: Cohort, body: SubmissionBody, rows: Sequence[SubmittedRow]) -> bytes:
    """What a submission's box is to hold, before its padding. Refuses rows that do not fit."""
    content = frame([header_of(body), *map(_record_of, rows)])
    if len(content) + boxes.OVERHEAD_BYTES > largest_box(cohort):
        limit = f"{cohort.id} takes {largest_box(cohort):,}"
        raise InputError(f"these answers have {len(content):,} bytes, and {limit}. {_SHORTEN}")
    return content


def _record_of(row: SubmittedRow) -> bytes:
    try:
        record = encode(row)
    except ValueError as error:
        raise InputError(f"a box cannot hold the answer to {shown(row['item'])}: {error}") from None
    if len(record) > MAX_ENTRY_BYTES:
        size = f"has {len(record):,} bytes, and the limit is {MAX_ENTRY_BYTES:,}"
        raise InputError(f"the answer to {shown(row['item'])} {size}. {_SHORTEN}")
    return record


def sealed(cohort: Cohort, content: bytes, largest: int | None = None) -> bytes:
    """A box with this content, and then zeros. It has at most `largest` bytes, if that is given."""
    size = _padded_size(len(content) + boxes.OVERHEAD_BYTES)
    size = size if largest is None else min(size, largest)
    padded = content.ljust(size - boxes.OVERHEAD_BYTES, b"\0")
    try:
        return crypto_box_seal(padded, bytes.fromhex(cohort.freeze.body["box_key"]))
    except CryptoError:
        raise InputError(f"{cohort.id} froze a weak `box_key`, which would hide nothing") from None


def _padded_size(size: int) -> int:
    """Round a size up to one of four steps between powers of 2.

    An exact size would tell how many answers are "yes" and how many "no".
    """
    step = 2 ** (max(size, _SMALLEST_BOX).bit_length() - 3)
    return max(_SMALLEST_BOX, -(-size // step) * step)
