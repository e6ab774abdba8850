"""`report`: verify a ledger, and write its claims as a page or as Markdown."""

from collections.abc import Sequence

from idkmesh_ledger.api.console import Console
from idkmesh_ledger.api.outputs import check_output, write_output
from idkmesh_ledger.api.places import StrPath, find_place
from idkmesh_ledger.api.verifying import Request, Verification, audit_of, opened, verification_of
from idkmesh_ledger.ledger.findings import RefusedError
from idkmesh_ledger.reports.markdown import markdown
from idkmesh_ledger.reports.page import page
from idkmesh_ledger.reports.timeline import Timeline
from idkmesh_ledger.reports.view import view_of


def report(
    output: StrPath = "report.html",
    place: StrPath | None = None,
    *,
    pins: Sequence[StrPath] | StrPath = (),
    tsa_certs: Sequence[StrPath] | StrPath = (),
    policy: StrPath | None = None,
    cohort: str | None = None,
    console: Console | None = None,
) -> Verification:
    """Write Markdown for a .md file, else one HTML page. RefusedError if the ledger fails."""
    request = Request(place, pins, tsa_certs, policy, cohort, console=console)
    found, timeline = find_place(place), Timeline()
    render = markdown if check_output(output, found).suffix.lower() == ".md" else page
    with opened(found) as store:
        audit = audit_of(store, request, timeline.observe)
        result = verification_of(audit, request)
        if not result.ok:
            raise RefusedError(result.findings)
        view = view_of(result, audit.chain, timeline, request)
    write_output(output, render(view).encode(), found)
    return result
