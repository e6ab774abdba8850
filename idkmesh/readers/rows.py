"""What an importer is told, and what it gives back. Importers are pure: bytes in, rows out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from idkmesh_ledger.core.evaluators.base import Evaluator
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model import manifests
from idkmesh_ledger.core.model.bodies import Plan, ResultsTerms
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.manifests import Caution
from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.core.model.versions import Version, version_of
from idkmesh_ledger.readers.tables.names import loose_name
from idkmesh_ledger.readers.tables.reading import Reading
from idkmesh_ledger.store.errors import InputError

MAX_ERROR_CHARACTERS = MAX_CAUTION_CHARACTERS = 1000
MAX_RECORDED_COLUMNS, MAX_COLUMN_CHARACTERS = 4096, 256
IN_MEMORY = "rows"  # the format of a source that was never a file
SAMPLE_ITEMS = 200
NO_RESULTS_TERMS = ResultsTerms(read={}, map={})  # of a cohort with no `[results]`


@dataclass(frozen=True)
class Frozen:
    """The parts of a frozen cohort that decide how a result file is read."""

    arms: Mapping[str, str | None]  # arm -> its frozen model, if it names one
    repeats: int
    metrics: Sequence[str]
    plan: Plan
    id_field: str
    groups: Sequence[str]
    items: Callable[[], Sequence[Item]]  # slow for a large cohort, so called only when needed
    values: Mapping[str, str] = field(default_factory=dict)  # each is "number" or "text"
    rules: int = 2  # the rules version of the freeze, under which its files are read for life
    files: Mapping[str, Callable[[], bytes]] = field(default_factory=dict)  # frozen, by path
    own_files: Collection[str] = ()  # those of `files` that a later arm froze for itself
    results: ResultsTerms = field(default_factory=lambda: NO_RESULTS_TERMS)
    key_field: str = ""
    sample: Callable[[], Sequence[Item]] | None = None  # the first SAMPLE_ITEMS, at less cost
    # As `arms`, with the later ones too, if arms can join. It may only cause or word a refusal:
    # `reproduce` goes without, so that an arm changes nothing about the files before it.
    every_arm: Callable[[], Mapping[str, str | None]] | None = None

    def some_items(self) -> Sequence[Item]:
        """The first SAMPLE_ITEMS items."""
        return self.sample() if self.sample else self.items()[:SAMPLE_ITEMS]

    @property
    def version(self) -> Version:
        """What the rules of the cohort's freeze do."""
        return version_of(self.rules)

    @property
    def reading(self) -> Reading:
        """How the cohort's result files are read."""
        return Reading(self.rules, **self.results.get("read", {}), section="[results]")


@dataclass(frozen=True)
class Options:
    """What the user said about a result file."""

    format: str | None = None
    arm: str | None = None
    item: str | None = None
    repeat: int | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # our name -> the file's column
    only_missing: bool = False  # leave out rows for slots that hold another outcome
    as_is: bool = False  # record answers that resemble nothing in the key
    only_known: bool = False  # pass over rows whose item was not frozen


class Source(NamedTuple):
    """All that a harness's importer may look at."""

    data: bytes
    name: str  # the file's base name
    frozen: Frozen
    options: Options
    companions: Mapping[str, bytes]


@dataclass(frozen=True)
class Results:
    """The outcomes in a result file, and what else its reader found."""

    format: str
    rows: Sequence[Outcome]
    # The latest moment at which the run can have started, by the file's own dates: microseconds
    # since 1970, UTC. A whole-second date counts as the end of that second.
    started: int | None = None
    flags: tuple[str, ...] = ()  # "edited", "rescored": shown on the claim
    warnings: tuple[str, ...] = ()
    cautions: tuple[tuple[str, str], ...] = ()  # code and detail, for the claim
    # By arm and name, a fingerprint of each setting that should not vary within an arm.
    settings: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    columns: Sequence[str] = ()  # of a plain table, as it names them
    unknown_rows: int = 0  # passed over, under `only_known`


def noted(name: str, results: Results) -> manifests.Source:
    """A file's manifest, with the cautions and settings that its reader found."""
    manifest = manifests.Source(name=name, format=results.format)
    if results.cautions:
        manifest["cautions"] = [
            Caution(code=code, detail=detail[:MAX_CAUTION_CHARACTERS])
            for code, detail in results.cautions
        ]
    if results.unknown_rows:
        manifest["unknown_rows"] = results.unknown_rows
    settings = {arm: dict(by_name) for arm, by_name in results.settings.items() if by_name}
    if settings:
        manifest["settings"] = settings
    return manifest


def recorded_columns(columns: Sequence[str], options: Options) -> list[str]:
    """A table's columns, for its manifest.

    If there are too many, those whose name --map gave to another column are kept first.
    """
    mapped = set(map(loose_name, options.columns))
    if len(columns) > MAX_RECORDED_COLUMNS:
        columns = sorted(columns, key=lambda column: loose_name(column) not in mapped)
    return [column[:MAX_COLUMN_CHARACTERS] for column in columns[:MAX_RECORDED_COLUMNS]]


class MismatchError(InputError):
    """The file is readable, but is not a result of what was frozen. Nothing was written."""


def is_reported(frozen: Frozen) -> bool:
    """Whether scores are taken from the file, rather than computed from its candidates."""
    evaluator = evaluator_named(frozen.plan["evaluator"])
    return evaluator.is_reported and evaluator.gives_scores


def answer_field(frozen: Frozen) -> str | None:
    """The candidate's field that is compared with a key. None if the plan has no key."""
    if not evaluator_named(frozen.plan["evaluator"]).has_key:
        return None
    return str(frozen.plan.get("field") or "answer")


def as_stated(row: Outcome, evaluator: Evaluator) -> Outcome:
    """A row as an entry states it: its error is short, and only a reported score is the file's."""
    if row.error is not None:
        return row._replace(error=row.error[:MAX_ERROR_CHARACTERS] or "error", score=None)
    is_score_reported = evaluator.is_reported and evaluator.gives_scores
    return row if is_score_reported or row.score is None else row._replace(score=None)
