"""One claim as an SVG badge: the cohort, its verdict with all that qualifies it, and its order."""

import re
from typing import BinaryIO

from idkmesh_ledger.messages import some, visible
from idkmesh_ledger.reports.columns import width_of
from idkmesh_ledger.reports.document.blocks import Summary
from idkmesh_ledger.reports.document.outline import NO_PROOF
from idkmesh_ledger.reports.markup import Markup, tag
from idkmesh_ledger.reports.plain import shortened
from idkmesh_ledger.reports.view import View
from idkmesh_ledger.store.errors import InputError

_MAX_NAME = 32
_HEIGHT, _PADDING, _LETTER = 20, 7, 6.7  # pixels
_DARK, _GREY, _BLUE, _AMBER, _RED = "#30363d", "#59636e", "#1c56a8", "#8a5c00", "#a8231b"
_NOT_XML = re.compile("[\ufffe\uffff]")


def badge(view: View) -> str:
    result = view.result
    if len(result.cohorts) > 1:
        names = some(claim.id for claim in result.cohorts)
        raise InputError(f"a badge shows one cohort. Choose among {names} with --cohort")
    summary, cohort = view.document.chapters[0].summary, result.cohorts[0].id
    name = shortened([cohort, *result.other_cohorts], _MAX_NAME)[cohort]
    parts = [
        (name if result.arm is None else f"{name}, {result.arm}", _DARK),
        (summary.verdict.text, _colour(summary)),
        (summary.order.text, _RED if summary.order.tone == "weak" else _DARK),
    ]
    if later := summary.later_arms:
        parts.append((later.text, _AMBER if later.tone == "limited" else _GREY))
    drawn, left = [], 0
    for text, fill in parts:
        width = round(width_of(visible(text)) * _LETTER)
        drawn.append(_part(text, fill, left, width))
        left += width + 2 * _PADDING
    said = f"{summary.name}: {'; '.join(text for text, _ in parts[1:])}"
    svg = tag(
        "svg",
        tag("desc", f"{NO_PROOF} Ledger head {view.result.head}."),
        tag("title", said),
        drawn,
        xmlns="http://www.w3.org/2000/svg",
        width=str(left),
        height=str(_HEIGHT),
        role="img",
        font_family="ui-monospace, Menlo, Consolas, DejaVu Sans Mono, monospace",
        font_size="11",
    )
    return _NOT_XML.sub("\ufffd", svg.html) + "\n"


def _colour(summary: Summary) -> str:
    if summary.verdict.tone != "plain":
        return _AMBER if summary.verdict.tone == "limited" else _RED
    return _BLUE if summary.is_success else _GREY


def _part(text: str, fill: str, left: int, width: int) -> list[Markup]:
    """One coloured box with its text.

    textLength holds in any font, so a long name cannot push a qualifier out of sight.
    """
    whole = str(width + 2 * _PADDING)
    return [
        tag("rect", x=str(left), width=whole, height=str(_HEIGHT), fill=fill),
        tag("text", text, x=str(left + _PADDING), y="14", fill="#fff", textLength=str(width)),
    ]


def is_badge(file: BinaryIO) -> bool:
    return f"><desc>{NO_PROOF}".encode() in file.read(1024)
