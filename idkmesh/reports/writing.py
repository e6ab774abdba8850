"""`report`: verify a ledger, and write its claims in the form that the file's name asks for."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

from idkmesh_ledger.audit.verification import (
    Request,
    Verification,
    audit_of,
    opened,
    verification_of,
)
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.reports.badge import badge, is_badge
from idkmesh_ledger.reports.citing import bibtex, latex
from idkmesh_ledger.reports.document.outline import NO_PROOF
from idkmesh_ledger.reports.latex import is_unedited
from idkmesh_ledger.reports.markdown import markdown
from idkmesh_ledger.reports.page import page
from idkmesh_ledger.reports.timeline import Timeline
from idkmesh_ledger.reports.view import View, view_of
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.arguments import type_checked
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.outputs import OutputKind, check_output, write_output
from idkmesh_ledger.user.places import StrPath, find_place

_OPENING_BYTES = 1 << 16  # a page's style sheet comes before its first words


def _is_page(file: BinaryIO) -> bool:
    return f"<body><header>{NO_PROOF}".encode() in file.read(_OPENING_BYTES)


def _is_markdown(file: BinaryIO) -> bool:
    """Whether the file starts as a report does. A paper may have one pasted further down."""
    title, _, rest = file.read(_OPENING_BYTES).partition(b"\n")
    return title.startswith(b"# ") and rest.lstrip().startswith(NO_PROOF.encode())


_PAGE = page, OutputKind("a report", _is_page)
_FORMATS = {
    ".html": _PAGE,
    ".htm": _PAGE,
    ".md": (markdown, OutputKind("a report", _is_markdown)),
    ".svg": (badge, OutputKind("a badge", is_badge)),
    ".bib": (bibtex, OutputKind("an unedited citation", is_unedited)),
    ".tex": (latex, OutputKind("an unedited paragraph", is_unedited)),
}


def viewed(request: Request) -> tuple[Verification, View | None]:
    """Verifies a ledger, and gathers the view for a report or the reviewer's page.

    The view is None if integrity fails.
    """
    timeline = Timeline()
    with opened(find_place(request.place)) as store:
        audit = audit_of(store, request, timeline.observe)
        result = verification_of(audit, request)
        return result, view_of(result, audit.chain, timeline, request) if result.integrity else None


@type_checked
def report(
    output: StrPath = "report.html",
    place: StrPath | None = None,
    *,
    pins: Sequence[StrPath] | StrPath = (),
    tsa_certs: Sequence[StrPath] | StrPath = (),
    trust: str | None = None,
    policy: StrPath | None = None,
    signers: Sequence[StrPath] | StrPath = (),
    cohort: str | None = None,
    arm: str | None = None,
    console: Console | None = None,
) -> Verification:
    """Write a page (.html, .htm), Markdown (.md), a badge (.svg), BibTeX (.bib) or LaTeX (.tex).

    RefusedError if the ledger fails.
    """
    request = Request(
        place,
        pins,
        tsa_certs,
        policy,
        cohort,
        console=console,
        trust=trust,
        arm=arm,
        signers=signers,
    )
    found = find_place(place)
    if (suffix := Path(output).suffix.lower()) not in _FORMATS:
        raise InputError(f"{output} must end in .html, .htm or .md, or else in .svg, .bib or .tex")
    render, kind = _FORMATS[suffix]
    check_output(output, found, kind)
    result, view = viewed(request)
    if view is None or not result.ok:
        raise RefusedError(result.findings)
    if not result.cohorts and render not in (page, markdown):
        raise InputError(f"this ledger has no cohort for {output} to speak of; freeze one first")
    write_output(output, render(view).encode(), found, kind)
    return result
