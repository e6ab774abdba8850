"""What a contest's box holds: a header, a row for each slot, and then padding.

The header and each row are one encoded value, after its length, as entries are in a segment. So no
row is longer than an entry, and a stranger's box can be read a row at a time.
"""

from collections.abc import Iterator
from itertools import islice

from blake3 import blake3

from idkmesh_ledger.core.model.bodies import SubmissionBody
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.contest import numbered
from idkmesh_ledger.core.model.manifests import SubmittedRow
from idkmesh_ledger.ledger.format.encoding import decode, encode
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.format.segments import unframe
from idkmesh_ledger.ledger.verify.shapes import require_shape
from idkmesh_ledger.store.reading import join_within

BAD_BOX = "bad-box"
MAX_BOX_BYTES = 32 * 2**20
BYTES_FOR_A_SLOT = 16 * 2**10
LEAST_NUMBER = 1e-20  # in size, of a value or a metric that is not 0
MOST_NUMBER = 1e20

_DOMAIN = b"idkmesh-ledger/box/v1\n"


def box_secret(salt: bytes) -> bytes:
    """The secret key of a contest's boxes. Anyone can derive it once the salt is revealed."""
    return blake3(_DOMAIN + salt).digest()


def slots_of_a_box(cohort: Cohort) -> int:
    """How many rows a submission has."""
    return cohort.items.count * cohort.definition.repeats


def largest_box(cohort: Cohort) -> int:
    """The most bytes that a submission's box may have."""
    return min(MAX_BOX_BYTES, BYTES_FOR_A_SLOT * slots_of_a_box(cohort))


def header_of(body: SubmissionBody) -> bytes:
    """The header that ties a box to its submission, so that nobody can submit a rival's box."""
    arm = numbered(body["arm"])
    assert arm
    return encode({"counter": arm.counter, "freeze": body["freeze"], "key": body["key"]})


def content_of(cohort: Cohort, body: SubmissionBody, secret: bytes) -> bytes:
    """What the submission's box holds. Refuses one that is too large, or does not open."""
    from idkmesh_ledger.ledger.format.boxes import unseal  # few ledgers need it

    holdings, largest = cohort.chain.holdings, largest_box(cohort)
    box = join_within(holdings.source.stream(body["box"]), largest)
    if box is None:
        holdings.check(body["box"])  # a damaged copy is no fault of the entrant's
        raise _bad_box(f"it is over {largest:,} bytes long")
    content = unseal(secret, box)
    if content is None:
        raise _bad_box("it does not open")
    return content


def rows_in(content: bytes, body: SubmissionBody, slots: int, rules: int) -> Iterator[SubmittedRow]:
    """The rows in an opened box. Refuses another header, a malformed row, and too few rows."""
    records, found = unframe([content]), 0
    try:
        # Nothing is said of what a copied box holds, since the refusal goes to whoever copied it.
        if next(records) != header_of(body):
            raise _bad_box("it was not made for this key, freeze and counter")
        for record in islice(records, slots):
            row: SubmittedRow = decode(record)
            require_shape("manifests#submitted", [row], rules, f"row {found}")
            yield row
            found += 1
    except (EOFError, ValueError):
        raise _bad_box(f"row {found} cannot be read") from None
    if found < slots:
        raise _bad_box(f"it has {found:,} rows for {slots:,} slots")


def _bad_box(cause: str) -> RefusedError:
    return refuse(BAD_BOX, cause)
