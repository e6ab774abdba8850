"""A claim for a paper: as a LaTeX paragraph, and as a BibTeX entry."""

import re

from idkmesh_ledger.core.claims.fields import Claim
from idkmesh_ledger.reports.document.blocks import Chapter
from idkmesh_ledger.reports.latex import escaped, marked
from idkmesh_ledger.reports.view import View


def latex(view: View) -> str:
    said = [chapter.summary.paragraph for chapter in view.document.chapters]
    return marked("\n\n".join(map(escaped, filter(None, [*said, view.document.remark]))) + "\n")


def bibtex(view: View) -> str:
    pairs = zip(view.document.chapters, view.result.cohorts, strict=True)
    return marked("\n".join(_entry(chapter, claim, view) for chapter, claim in pairs))


def _entry(chapter: Chapter, claim: Claim, view: View) -> str:
    """One cohort's BibTeX entry. It has no author, since a ledger knows only keys."""
    summary, document = chapter.summary, view.document
    name = "-".join([*re.findall("[A-Za-z0-9]+", summary.name), claim.definition_digest[-8:]])
    note = [
        f"Verdict: {summary.verdict.text}.",
        f"Terms: {summary.order.text}.",
        f"Also {summary.later_arms.text}." if summary.later_arms else None,
        f"Cautions: {'; '.join(summary.cautions).lower()}." if summary.cautions else None,
        document.remark,
        f"As of {document.source}",
    ]
    fields = {
        "key": name,
        "title": f"{{{escaped(chapter.opening.question)}}}",
        "howpublished": escaped(f"Cohort {summary.name} of the ledger {view.result.origin}"),
        "year": view.evidence[claim.id].events[0].time[:4],
        "note": escaped(" ".join(filter(None, note))),
    }
    lines = "".join(f"  {field} = {{{text}}},\n" for field, text in fields.items())
    return f"@misc{{{name},\n{lines}}}\n"
