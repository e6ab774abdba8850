"""The leaderboard as one self-contained page, with a plot of the intervals."""

from math import ceil, floor, log10

from idkmesh_ledger.core.claims.leaderboard import Row
from idkmesh_ledger.messages import count
from idkmesh_ledger.reports import parts
from idkmesh_ledger.reports.leaderboard import board as words
from idkmesh_ledger.reports.leaderboard import sections
from idkmesh_ledger.reports.leaderboard.board import NO_PROOF, Leaderboard
from idkmesh_ledger.reports.markup import Content, Markup, document, style, tag
from idkmesh_ledger.reports.plain import Figures, shortened

_TIE = "≈"
_KEY_WIDTH = 13
_STEPS = 4  # of the axis, about
_DRAWABLE = 1e150  # differences of larger numbers could overflow


class _Axis:
    """Round ticks that enclose every score and interval."""

    def __init__(self, rows: list[Row]) -> None:
        ends = (each for row in rows for each in (row.score, *words.ends(row)))
        drawn = [each for each in ends if each is not None and abs(each) < _DRAWABLE]
        least, most = min(drawn, default=0), max(drawn, default=1)
        rough = max(most - least, abs(most) / 1000, 1 / _DRAWABLE) / _STEPS if most != least else 0
        rough = rough or max(abs(most), 1) / _STEPS
        unit = 10.0 ** floor(log10(rough))
        step = next(unit * times for times in (1, 2, 2.5, 5, 10, 20) if unit * times >= rough)
        first = floor(least / step)
        self.ticks = [n * step for n in range(first, max(ceil(most / step), first + 1) + 1)]

    def at(self, value: float) -> str:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{min(max(share, 0), 1):.2%}"

    def labels(self) -> Markup:
        # A tick is a round number, but for what multiplying floats adds to it.
        rounded = {each: float(f"{each:.12g}") for each in self.ticks}
        figure = Figures(rounded.values())
        texts = (
            tag("text", figure(rounded[each]), x=self.at(each), y="70%") for each in self.ticks
        )
        return tag("svg", texts, aria_hidden="true")

    def plot(self, row: Row) -> Markup:
        grid = (tag("line.grid", x1=x, x2=x, y1="0", y2="100%") for x in map(self.at, self.ticks))
        marks = []
        low, high = words.ends(row)
        if low is not None and high is not None:
            ends = {"x1": self.at(low), "x2": self.at(high)}
            marks.append(tag("line.range", **ends, y1="50%", y2="50%"))
        if row.score is not None:
            marks.append(tag("circle", cx=self.at(row.score), cy="50%", r="4.5"))
        return tag("svg", grid, marks, aria_hidden="true")  # the row gives the same in figures


def _facts(row: Row, board: Leaderboard, figure: Figures) -> Content:
    order = words.order(row, board)
    is_on_fewer = row.score is not None and row.items not in (None, board.counted)
    return [
        tag("span.verdict", row.verdict) if row.verdict else None,
        tag("span", f"baseline {row.baseline}") if row.baseline else None,
        tag("span.weak", "withdrawn") if row.withdrawn else None,
        tag("span.blind", "blind") if row.blind else None,
        tag("span.weak" if row.order == "retrospective" else "span", order) if order else None,
        tag("span.weak", f"{count(row.missing, 'outcome')} missing") if row.missing else None,
        tag("span.limited", f"on {count(row.items or 0, 'item')}") if is_on_fewer else None,
        None if row.public_score is None else tag("span", f"public: {figure(row.public_score)}"),
        tag("span.limited", f"corrected: {words.corrected(row, figure)}")
        if row.corrected
        else None,
        tag("span.limited", words.basis(row)) if words.basis(row) else None,
        (tag("span.weak", doubt) for doubt in words.doubts(row, board)),
    ]


def _row(row: Row, board: Leaderboard, axis: _Axis, figure: Figures, key: str) -> Markup:
    # A mark between two rows, and no bar: a run of close pairs does not make its ends close.
    tie = tag("span.tie", _TIE, role="img", aria_label="not told from the next")
    origin = "" if row.later else "frozen with the cohort"
    about = ", ".join(filter(None, (row.model, origin, key and f"signer {key}")))
    return tag(
        "tr",
        tag("td.rank", f"{row.rank or '-'}", tie if row.apart_from_next is False else None),
        tag("th.arm", row.arm, tag("small", about), scope="row"),
        tag(
            "td.score",
            "no score" if row.score is None else tag("b", figure(row.score)),
            tag("small", words.interval(row, figure)),
        ),
        tag("td.plot", axis.plot(row)),
        tag("td.about", tag("div", _facts(row, board, figure))),
        data_basis=row.basis or "",
    )


def _legend(board: Leaderboard) -> Markup | None:
    """A short key to the marks. It stands before the table, which may be long."""
    said = []
    if any(row.apart_from_next is False for row in board.arms):
        said.append(f"{_TIE} marks neighbours that cannot be told apart.")
    if any(row.blind for row in board.arms):
        said.append("Blind: submitted before the reveal.")
    return tag("p.note", " ".join(said)) if said else None


def page(board: Leaderboard) -> str:
    axis, figure = _Axis(board.arms), words.figures_of(board)
    head = tag(
        "tr",
        tag("th.rank", "rank", scope="col"),
        tag("th.arm", "arm", scope="col"),
        tag("th.score", "score", tag("small", "95% interval"), scope="col"),
        tag("th.plot", tag("span.unseen", "plot"), axis.labels(), scope="col"),
        tag("th.about", "remarks", scope="col"),
    )
    digests = [(row.submitter or "").removeprefix("SHA256:") for row in board.arms]
    keys = shortened(digests, _KEY_WIDTH)
    body = (
        _row(row, board, axis, figure, keys[digest])
        for row, digest in zip(board.arms, digests, strict=True)
    )
    notes = words.notes(board, f"{_TIE} between two ranks marks an arm that")
    below = [*sections.for_its_readers(board), *sections.about_the_table(board, notes)]
    return document(
        f"Leaderboard of {board.cohort}",
        style("leaderboard/leaderboard.css"),
        tag("header", NO_PROOF),
        tag(
            "main",
            tag("h1", words.heading(board)),
            tag("div.above", map(parts.block, sections.above(board))),
            tag("p.said", tag("a", "How to submit", href="#submit"))
            if board.takes_submissions
            else None,
            _legend(board),
            tag("table", tag("thead", head), tag("tbody", body)),
            parts.sections(below, "h2"),
        ),
        tag("footer", words.source(board)),
    )
