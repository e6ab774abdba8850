"""The document as Markdown. Every piece of text passes through `escaped`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from idkmesh_ledger.messages import visible
from idkmesh_ledger.reports.direction import isolated, isolated_whole
from idkmesh_ledger.reports.document.blocks import (
    Block,
    Bullets,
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
    cell_text,
)
from idkmesh_ledger.reports.document.outline import NO_PROOF
from idkmesh_ledger.reports.view import View

# CommonMark's syntax, and what common dialects add: tables, maths, citations, bare links, emoji.
_SYNTAX = re.compile(
    r"""[\\`*_\[\]<&|~$#{^@] | :(?=//|[\w+-]*[a-z][\w+-]*:) | (?<=www)\. | ^[-+=>:]""",
    re.VERBOSE | re.IGNORECASE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s|$)")


def escaped(text: str, *, is_whole: bool = False) -> str:
    """The text as one inert line of Markdown. `is_whole` says that one author wrote all of it."""
    line = (isolated_whole(text) if is_whole else isolated(text)).strip()
    return _LIST_NUMBER.sub(r"\1\\\2", _SYNTAX.sub(r"\\\g<0>", line))


def markdown(view: View) -> str:
    return "\n\n".join(filter(None, _document(view))) + "\n"


def _document(view: View) -> Iterator[str]:
    document = view.document
    is_alone = len(document.chapters) == 1
    if not is_alone:
        yield from (f"# {escaped(document.title)}", NO_PROOF)
    for opening, sections, _ in document.chapters:
        yield f"{'#' if is_alone else '##'} {escaped(opening.question, is_whole=True)}"
        yield NO_PROOF if is_alone else ""
        yield escaped(opening.subject)
        yield _facts([opening.verdict, *opening.findings, *opening.answers])
        yield from sections_text(sections, "##" if is_alone else "###")
    if document.remark:
        yield from ("## Cohorts", escaped(document.remark))
    yield from sections_text(document.ending, "##")


def sections_text(sections: Iterable[Section], heading: str) -> Iterator[str]:
    for section in sections:
        yield f"{heading} {escaped(section.title)}"
        yield from map(block_text, section.blocks)


def block_text(block: Block) -> str:
    match block:
        case Paragraph(text):
            return escaped(text)
        case Quotation(text):
            return f"> {escaped(text)}"
        case Facts(facts):
            return _facts(facts)
        case Bullets(items):
            return "\n".join(_bullets(items))
        case Table(_, header, rows):
            return _table(header, [[*map(cell_text, row)] for row in rows])
        case Command(line, caption):
            return f"{escaped(caption)}\n\n{_code([line], 'sh')}".lstrip()
        case Comparison(effect):
            return f"- {escaped(effect.words)}"
        case Listing(script):
            name = escaped(script.caption)
            return f"{name}\n\n{_code(script.lines)}" if script.lines else name
        case Difference(caption, lines):
            return f"{escaped(caption)}\n\n{_code(lines, 'diff')}"
        case Events(events):
            return _table(
                ["entry", "event", "time"], [(e.entries, e.words, e.when) for e in events]
            )
        case _:
            assert_never(block)


def _bullets(items: Iterable[Item], indent: str = "") -> list[str]:
    return [f"{indent}- {escaped(item.words)}" for item in items]


def _facts(facts: Iterable[Fact]) -> str:
    lines = []
    for fact in facts:
        answer = ". ".join(filter(None, [fact.word, fact.text]))
        lines.append(f"- **{escaped(fact.label)}** {escaped(answer)}".rstrip())
        lines += _bullets(fact.items, "  ")
    return "\n".join(lines)


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [[*map(escaped, header)], ["---"] * len(header), *([*map(escaped, r)] for r in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _code(lines: Iterable[str], language: str = "") -> str:
    """A code block, with a fence that is longer than any run of backticks inside."""
    text = "\n".join(map(visible, lines))
    fence = "`" * (max(map(len, re.findall("`+", f"`` {text}"))) + 1)
    return f"{fence}{language}\n{text}\n{fence}"
