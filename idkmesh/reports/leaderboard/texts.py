"""The leaderboard for a terminal, and as Markdown, CSV and LaTeX. In each, a name stays text."""

import csv
import io
from collections.abc import Iterator

from idkmesh_ledger.messages import visible
from idkmesh_ledger.reports import markdown as md
from idkmesh_ledger.reports.direction import isolated
from idkmesh_ledger.reports.document.blocks import Fact, cell_text
from idkmesh_ledger.reports.latex import escaped
from idkmesh_ledger.reports.leaderboard import board as words
from idkmesh_ledger.reports.leaderboard import sections
from idkmesh_ledger.reports.leaderboard.board import NO_PROOF, Leaderboard
from idkmesh_ledger.reports.terminal import Paint, block_lines, section_lines
from idkmesh_ledger.user.spreadsheets import spreadsheet_cell

_CSV_FIELDS = (
    *("rank", "arm", "score", "low", "high", "apart_from_next", "basis", "outcomes", "missing"),
    *("order", "verdict", "blind", "model", "submitter"),
)
# These come last, so that the columns of earlier releases keep their places.
_LATER_FIELDS = ("items", "errors", "wilson_low", "wilson_high")
_CORRECTED = ("corrected_score", "corrected_rank")
_OF_LATER_ARMS = ("baseline", "withdrawn")
_SIGNED_BY = ("signed_by_key", "signed_by_name")
CSV_OPENING = ",".join(_CSV_FIELDS)
TEX_OPENING = f"% {NO_PROOF}"


def terminal(board: Leaderboard, paint: Paint) -> Iterator[str]:
    yield isolated(words.heading(board))
    yield from block_lines([*sections.above(board), words.table(board)], paint)
    yield from section_lines(sections.about_the_table(board, words.notes(board)), paint)


def markdown(board: Leaderboard) -> str:
    below = [*sections.for_its_readers(board), *sections.about_the_table(board, words.notes(board))]
    blocks = [
        f"# Leaderboard of {md.escaped(words.heading(board))}",
        f"{NO_PROOF} {md.escaped(words.source(board))}",
        *map(md.block_text, [*sections.above(board), words.table(board)]),
        *md.sections_text(below, "##"),
    ]
    return "\n\n".join(blocks) + "\n"


def _cell(value: object) -> object:
    return spreadsheet_cell(visible(value) if isinstance(value, str) else value)


def spreadsheet(board: Leaderboard) -> str:
    writer = csv.writer(text := io.StringIO())
    public = ["public_score"] if board.contest else []
    added = (*_LATER_FIELDS, *_CORRECTED, *_OF_LATER_ARMS, *_SIGNED_BY, *public)
    writer.writerow([*_CSV_FIELDS, "cautions", "cohort_cautions", *added])
    for row in board.arms:
        codes = (dict.fromkeys(c["code"] for c in each) for each in (row.cautions, board.cautions))
        cells = [*(getattr(row, name) for name in _CSV_FIELDS), *map(" ".join, codes)]
        cells += [getattr(row, name) for name in _LATER_FIELDS]
        cells += [row.corrected["score"], row.corrected["rank"]] if row.corrected else [None, None]
        cells += [getattr(row, name) for name in _OF_LATER_ARMS]
        cells += [row.signed_by["key"], row.signed_by["name"]] if row.signed_by else [None, None]
        cells += [getattr(row, name) for name in public]
        writer.writerow(map(_cell, cells))
    return text.getvalue()


def _lines_of(fact: Fact) -> Iterator[str]:
    yield f"{fact.label} {fact.word}. {fact.text}".strip()
    yield from (item.words for item in fact.items)


def latex(board: Leaderboard) -> str:
    """A tabular that needs no package, and the notes that must go with it."""
    table = words.table(board)
    cells = [table.header, *(map(cell_text, row) for row in table.rows)]
    header, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in cells)
    cautions = [*words.arm_cautions(board), *words.cohort_cautions(board, grave=False)]
    notes = [
        words.subject(board),
        *(line for answer in sections.answers(board) for line in _lines_of(answer)),
        *words.notes(board),
        *(item.words for item in cautions),
    ]
    sides = "".join("r" if name in ("score", "items", "missing") else "l" for name in table.header)
    lines = [
        TEX_OPENING,
        f"% {escaped(words.source(board))}",
        rf"\begin{{tabular}}{{{sides}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        *(rf"\par{{\footnotesize {escaped(note)}\par}}" for note in notes),
    ]
    return "\n".join(lines) + "\n"
