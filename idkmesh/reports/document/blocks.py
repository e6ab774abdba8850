"""What a document is made of. Every string is plain text, which its renderer must escape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from idkmesh_ledger.reports.effects import Effect
from idkmesh_ledger.reports.frozen import Script
from idkmesh_ledger.reports.timeline import Event

# How much something supports the claim. A verdict is "plain": an honest FAIL is no fault.
Tone = Literal["strong", "limited", "weak", "plain"]


class Item(NamedTuple):
    """One point of a list."""

    text: str
    lead: str = ""  # a few words that name it
    code: str = ""  # the terminal shows this in place of the lead
    hint: str = ""  # for the terminal alone, so it may name a flag

    @property
    def words(self) -> str:
        return f"{self.lead}: {self.text}" if self.lead else self.text


class Fact(NamedTuple):
    """A question or a name, with a short answer, a longer one, and further points."""

    name: str
    word: str = ""
    text: str = ""
    tone: Tone = "plain"
    items: Sequence[Item] = ()
    code: str = ""  # for the terminal alone: the answer as `--json` has it

    @property
    def label(self) -> str:
        """The fact's name, punctuated for an answer that follows on the same line."""
        return self.name if self.name.endswith("?") else f"{self.name}:"


class Marked(NamedTuple):
    """A table's cell that is plainly good or bad."""

    text: str
    tone: Tone


class Share(NamedTuple):
    """A value from 0 to 1, with its interval, to be drawn beside the row that states it."""

    low: float | None
    value: float | None
    high: float | None


Cell = str | Marked


def cell_text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


@dataclass(frozen=True)
class Paragraph:
    text: str
    is_aside: bool = False


@dataclass(frozen=True)
class Quotation:
    """Text that is meant to be pasted elsewhere."""

    text: str


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Bullets:
    items: Sequence[Item]


@dataclass(frozen=True)
class Table:
    """Rows under a header. Each row's first cell is its heading."""

    label: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    shares: Sequence[Share] = ()  # one for each row, or none


@dataclass(frozen=True)
class Command:
    """One line for a shell. It gets no marks of direction, since they would be copied with it."""

    line: str
    caption: str = ""


@dataclass(frozen=True)
class Comparison:
    effect: Effect


@dataclass(frozen=True)
class Listing:
    script: Script


@dataclass(frozen=True)
class Difference:
    """The lines of a unified diff."""

    caption: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Events:
    events: Sequence[Event]


Block = (
    Paragraph
    | Quotation
    | Facts
    | Bullets
    | Table
    | Command
    | Comparison
    | Listing
    | Difference
    | Events
)


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
    anchor: str = ""  # by which a link finds it


class Opening(NamedTuple):
    """What a reader must see first."""

    question: str
    subject: str
    verdict: Fact
    findings: Sequence[Fact]  # the rule, each hypothesis and the effect
    answers: Sequence[Fact]  # how far the verdict can be relied on


class Summary(NamedTuple):
    """A claim in brief, for a badge, a citation, a table of contents or a paper."""

    name: str
    verdict: Marked  # with the number of its grave cautions
    is_success: bool  # nothing that the verdict speaks of failed, or is unsettled
    order: Marked
    later_arms: Marked | None  # unless the verdict speaks of them already
    cautions: Sequence[str]  # the grave ones, in a few words each
    paragraph: str


class Chapter(NamedTuple):
    """One cohort, or the one later arm that the reader asked about."""

    opening: Opening
    sections: Sequence[Section]
    summary: Summary


class Document(NamedTuple):
    title: str  # of the ledger
    chapters: Sequence[Chapter]
    remark: str  # says that the ledger has other cohorts, or none
    ending: Sequence[Section]
    source: str  # the entries that it was made from
