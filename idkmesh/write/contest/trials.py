"""Trying something on a chain, and leaving no trace of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from idkmesh_ledger.core.model.boxes import BAD_BOX, content_of
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.rules import boxes
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain


class _TrialEndsError(Exception):
    """Unwinds the pages."""


@contextmanager
def undone(chain: Chain) -> Iterator[None]:
    """Every change that is made inside is rolled back. Views of the chain are stale afterwards."""
    with suppress(_TrialEndsError), chain.pages.atomically():
        yield
        raise _TrialEndsError


@contextmanager
def judging_a_box() -> Iterator[None]:
    """Turn any refusal inside into the finding that the box is bad."""
    try:
        yield
    except RefusedError as error:
        raise refuse(BAD_BOX, boxes.why_bad(error)) from None


def tried_content(track: Track, secret: bytes) -> bytes:
    """What a submission's box holds. Refuses a box that the reveal would find bad."""
    with undone(track.chain), judging_a_box():
        content = content_of(track.cohort, boxes.submission_of(track), secret)
        boxes.fill_from(track, content)
    return content
