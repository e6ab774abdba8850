"""The document as lines for a terminal. Only here are codes and flags shown."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import assert_never

from idkmesh_ledger.messages import visible
from idkmesh_ledger.reports.columns import aligned, padded, width_of
from idkmesh_ledger.reports.direction import isolated, isolated_whole
from idkmesh_ledger.reports.document.blocks import (
    Block,
    Bullets,
    Command,
    Comparison,
    Difference,
    Document,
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
    cell_text,
)

Paint = Callable[[str, Tone], str]  # gives a text the colour of a tone
_INDENT = "  "
_WIDEST_NAME = 22  # a longer one does not push the other rows aside


def terminal(document: Document, paint: Paint) -> Iterator[str]:
    """Lines in which no text of a ledger's can act on the terminal."""
    for opening, sections, _ in document.chapters:
        yield paint(isolated_whole(opening.question), "plain")
        yield isolated(opening.subject)
        yield from _facts([opening.verdict, *opening.findings, *opening.answers], paint)
        yield from section_lines(sections, paint)
        yield ""
    if document.remark:
        yield from (isolated(document.remark), "")
    yield from section_lines(document.ending, paint)


def section_lines(sections: Iterable[Section], paint: Paint) -> Iterator[str]:
    for section in sections:
        yield isolated(section.title)
        yield from block_lines(section.blocks, paint)


def block_lines(blocks: Iterable[Block], paint: Paint) -> Iterator[str]:
    for block in blocks:
        match block:
            case Facts(facts):
                yield from _facts(facts, paint)
            case Bullets(items):
                yield from (f"{_INDENT}- {_item(item)}" for item in items)
            case Paragraph(text) | Quotation(text):
                yield _INDENT + isolated(text)
            case Table(_, header, rows):
                yield from _table([header, *([*map(cell_text, row)] for row in rows)])
            case Command(line, caption):
                yield from [_INDENT + isolated(caption)] if caption else ()
                yield _INDENT * 2 + visible(line)
            case Comparison(effect):
                yield f"{_INDENT}- {isolated(effect.words)}"
            case Listing(script):
                yield _INDENT + isolated(script.caption)
                yield from (_INDENT * 2 + visible(line) for line in script.lines)
            case Difference(caption, lines):
                yield _INDENT + isolated(caption)
                yield from (_INDENT * 2 + visible(line) for line in lines)
            case Events(events):
                yield from _table([(e.entries, e.words, e.when) for e in events])
            case _:
                assert_never(block)


def _item(item: Item) -> str:
    name = item.code or item.lead
    return isolated(
        (f"{name}: " if name else "") + item.text + (f"; {item.hint}" if item.hint else "")
    )


def _facts(facts: Sequence[Fact], paint: Paint) -> Iterator[str]:
    names = [isolated(fact.name) for fact in facts]
    width = max((each for each in map(width_of, names) if each <= _WIDEST_NAME), default=0)
    for name, fact in zip(names, facts, strict=True):
        word = paint(isolated(fact.word), fact.tone) if fact.word else ""
        word += f" [{fact.code}]" if fact.code else ""
        answer = ". ".join(filter(None, [word, isolated(fact.text)]))
        first, *more = [*filter(None, [answer]), *(f"- {_item(i)}" for i in fact.items)] or [""]
        yield f"{_INDENT}{padded(name, width)}  {first}".rstrip()
        yield from (f"{_INDENT}{'':{width}}  {line}" for line in more)


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    return (_INDENT + line for line in aligned(rows))
