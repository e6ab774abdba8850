"""The pieces that the page is built from."""

from collections.abc import Iterable, Sequence
from typing import LiteralString

from idkmesh_ledger.reports.lines import Tone
from idkmesh_ledger.reports.markup import Content, Markup, tag
from idkmesh_ledger.reports.plain import first_of
from idkmesh_ledger.reports.view import MAX_NOTES

# A tone is a shape and a word as well as a colour.
_TONES: dict[Tone, tuple[LiteralString, str, str]] = {
    "strong": ("span.mark.strong", "✓", "supports the claim"),
    "limited": ("span.mark.limited", "~", "limited"),
    "weak": ("span.mark.weak", "!", "weak"),
    "plain": ("span.mark.plain", "·", "neutral"),
}


def mark(tone: Tone) -> Markup:
    selector, shape, meaning = _TONES[tone]
    return tag(selector, shape, role="img", aria_label=meaning)


def legend() -> Markup:
    return tag("p.legend", (tag("span", mark(tone), _TONES[tone][2]) for tone in _TONES))


def bullets(texts: Sequence[str]) -> Markup | None:
    return tag("ul", (tag("li", text) for text in first_of(texts, MAX_NOTES))) if texts else None


def note(*content: Content) -> Markup:
    return tag("p.note", content)


def table(
    label: str,
    header: Iterable[Content],
    rows: Iterable[Sequence[Content]],
    selector: LiteralString = "table",
) -> Markup:
    """Each row's first cell is its heading. A table too wide for the screen scrolls by itself."""
    head = tag("thead", tag("tr", (tag("th", cell, scope="col") for cell in header)))
    body = (
        tag("tr", tag("th", first, scope="row"), (tag("td", cell) for cell in others))
        for first, *others in rows
    )
    whole = tag(selector, head, tag("tbody", body))
    return tag("div.scroll", whole, role="group", aria_label=label, tabindex="0")
