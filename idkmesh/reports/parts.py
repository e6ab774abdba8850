"""Each kind of block as HTML."""

from collections.abc import Iterable, Iterator, Sequence
from typing import LiteralString, assert_never

from idkmesh_ledger.reports.document.blocks import (
    Block,
    Bullets,
    Cell,
    Command,
    Comparison,
    Difference,
    Events,
    Fact,
    Facts,
    Item,
    Listing,
    Paragraph,
    Quotation,
    Section,
    Table,
    Tone,
)
from idkmesh_ledger.reports.effects import Effect
from idkmesh_ledger.reports.frozen import Script
from idkmesh_ledger.reports.markup import Content, Markup, tag
from idkmesh_ledger.reports.plot import effect_plot, share_plot
from idkmesh_ledger.reports.timeline import Event

# A tone is a shape and a word as well as a colour.
_MARKS: dict[Tone, tuple[LiteralString, str, str]] = {
    "strong": ("span.mark.strong", "✓", "supports the claim"),
    "limited": ("span.mark.limited", "~", "limited"),
    "weak": ("span.mark.weak", "!", "weak"),
}
_KEY_TO_PLOTS = (
    "A comparison is met if its solid dot lies on the shaded side of the dashed threshold. A bar "
    "is an interval, and a ring is the estimate where an end of that interval is what counts."
)


def sections(listed: Iterable[Section], heading: LiteralString) -> Iterator[Markup]:
    for title, blocks, anchor in listed:
        has_plots = any(isinstance(each, Comparison) for each in blocks)
        key = tag("p.note", _KEY_TO_PLOTS) if has_plots else None
        attributes = {"id": anchor} if anchor else {}
        yield tag("section", tag(heading, title), map(block, blocks), key, **attributes)


def block(shown: Block) -> Content:
    match shown:
        case Paragraph(text, is_aside):
            return tag("p.note" if is_aside else "p.said", text)
        case Quotation(text):
            return tag("blockquote", text)
        case Facts(listed):
            return facts(listed)
        case Bullets(items):
            return bullets(items)
        case Table():
            return _table(shown)
        case Command(line, caption):
            return [tag("p.said", caption) if caption else None, tag("pre", tag("code", line))]
        case Comparison(effect):
            return _comparison(effect)
        case Listing(script):
            return _script(script)
        case Difference(caption, lines):
            return tag("div", tag("p", caption), tag("pre.diff", map(_diff_line, lines)))
        case Events(events):
            return tag("ol.timeline", map(_event, events))
        case _:
            assert_never(shown)


def mark(tone: Tone) -> Markup | None:
    if tone not in _MARKS:
        return None
    selector, shape, meaning = _MARKS[tone]
    return tag(selector, shape, role="img", aria_label=meaning)


def status(word: str, tone: Tone) -> Markup:
    return tag("span.status", mark(tone), tag("span", word))


def bullets(items: Sequence[Item]) -> Markup | None:
    points = (tag("li", [tag("b", f"{i.lead}:"), " "] if i.lead else None, i.text) for i in items)
    return tag("ul", points) if items else None


def facts(listed: Iterable[Fact], selector: LiteralString = "dl.facts") -> Markup:
    rows = []
    for fact in listed:
        word = fact.word + ("." if fact.text else "")
        answer = [[mark(fact.tone), tag("b", word), " "] if fact.word else None, fact.text]
        said = tag("dd", answer, bullets(fact.items))
        rows.append(tag("div", tag("dt", fact.name), " ", said, data_tone=fact.tone))
    return tag(selector, rows)


def table(
    label: str,
    header: Iterable[Content],
    rows: Iterable[Sequence[Content]],
    selector: LiteralString = "table",
) -> Markup:
    """An HTML table that scrolls if it is too wide. Each row's first cell is its heading."""
    head = tag("thead", tag("tr", (tag("th", cell, scope="col") for cell in header)))
    body = (
        tag("tr", tag("th", first, scope="row"), (tag("td", cell) for cell in others))
        for first, *others in rows
    )
    whole = tag(selector, head, tag("tbody", body))
    return tag("div.scroll", whole, role="group", aria_label=label, tabindex="0")


def _table(shown: Table) -> Markup:
    rows = [[_cell(cell) for cell in row] for row in shown.rows]
    if not shown.shares:
        return table(shown.label, shown.header, rows, "table.figures")
    drawn = [[*row, share_plot(*share)] for row, share in zip(rows, shown.shares, strict=True)]
    return table(shown.label, [*shown.header, "from 0 to 1"], drawn, "table.figures.accuracy")


def _cell(cell: Cell) -> Content:
    if isinstance(cell, str):
        return cell
    if cell.tone == "strong":
        return tag("span.cell.right", f"✓ {cell.text}")
    return tag("span.cell.wrong", f"✗ {cell.text}")


def _comparison(effect: Effect) -> Markup:
    said = tag("p", tag("code", effect.comparison), " ", tag("b", effect.standing))
    return tag("figure", tag("figcaption", said, tag("small", effect.figures)), effect_plot(effect))


def _script(script: Script) -> Markup:
    name: list[Content] = [tag("code", script.path), f" ({script.state})"]
    if not script.lines:
        return tag("p.script", name, tag("small", script.digest))
    text = tag("ol.code", (tag("li", line) for line in script.lines))
    return tag("details.script", tag("summary", name), text, tag("small", script.digest))


def _diff_line(line: str) -> Markup:
    """One line of a diff. It keeps its + or -, so that the colour only repeats the sign."""
    if line.startswith("+"):
        return tag("ins", line)
    return tag("del" if line.startswith("-") else "span", line)


def _event(event: Event) -> Markup:
    selector: LiteralString = "li"
    if event.kind == "freeze" or event.attested:
        selector = "li.key"
    elif event.kind == "gap":
        selector = "li.gap"
    when = tag("span.when.attested" if event.attested else "span.when", event.when)
    what = tag("span.what", tag("b", event.what), " ", event.detail)
    return tag(selector, tag("span.seq", event.entries), " ", what, " ", when)
