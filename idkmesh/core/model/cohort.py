"""What the rules remember of a cohort as a whole. Its outcomes are in its tracks."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import (
    AmendedTerms,
    FreezeBody,
    OfFrozenCohort,
    Plan,
    Retraction,
    Seen,
)
from idkmesh_ledger.core.model.definition import Definition
from idkmesh_ledger.core.model.draw import Draw, OtherRound, sample_of
from idkmesh_ledger.core.model.examples import Calibration
from idkmesh_ledger.core.model.items import ItemSet, listed_items
from idkmesh_ledger.core.model.manifests import IDS, Example
from idkmesh_ledger.core.model.plans import plan_page
from idkmesh_ledger.core.model.versions import Version, version_of
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import Page, stored
from idkmesh_ledger.messages import some

EVALUATOR_DEFECT = "evaluator-defect"


@stored
@dataclass
class Freeze:
    """The moment from which the terms are fixed. An amendment that governs moves it."""

    id: str  # of the entry that later ones must name
    seq: int
    time: int
    signer: bytes  # the key that signed that entry
    first_id: str  # of the `freeze` entry itself
    first_seq: int
    holder: str  # who holds the key that signed the `freeze` entry
    rules: int
    body: FreezeBody  # with the warnings and the round of the amendment that governs
    calibration: Calibration | None  # the one that the freeze rested on


@stored
@dataclass(frozen=True)
class Burn:
    seq: int
    cause: str
    reason: str


@stored
@dataclass(frozen=True)
class Amendment:
    seq: int
    reason: str
    terms: AmendedTerms
    replaced: AmendedTerms  # the terms that governed when it was made
    governs: bool  # it came before any result, and so took the freeze's place
    is_of_protocol: bool  # it changes only the protocol, compared with the terms before it


@stored
@dataclass(frozen=True)
class PublishedStanding:
    seq: int
    figures: list[float | None]  # score, low and high
    voids: list[int]  # the positions of the items that were void at the time
    is_kept: bool  # it came from another branch
    scores: str | None = None  # the box in which its keeper put what a script said


@stored
@dataclass
class CohortState:
    number: int  # its place among the ledger's cohorts
    seq: int  # of its first `cohort` entry
    freeze: Freeze | None = None
    calibration: Calibration | None = None  # the latest
    retractions: list[Retraction] = field(default_factory=list)
    draw: Draw | None = None
    first_round_at: int | None = None  # the earliest seq at which it may have named a round
    revealed: int | None = None  # the seq of the reveal
    reveal_time: int | None = None  # the date that its signer gave it
    burns: list[Burn] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    superseded_by: list[str] = field(default_factory=list)
    superseded_at: int | None = None  # the seq of the first of those supersessions
    undecidable: str | None = None  # describes its first score that depends on the Unicode version
    had_open_key: bool = False  # in any of its drafts


class Cohort:
    """A view of one cohort's pages, good until the pages are next rolled back."""

    def __init__(self, chain: Chain, cohort_id: str) -> None:
        self.chain, self.id, self._name = chain, cohort_id, f"cohort/{cohort_id}"
        self.number = self.state.number

    @property
    def state(self) -> CohortState:
        """What has happened to the cohort. Change it only through `edit`."""
        state: CohortState = self.chain.pages.get(self._name)
        return state

    def edit(self) -> CohortState:
        """The state, to be changed in place."""
        state: CohortState = self.chain.pages.edit(self._name)
        return state

    # The cohort's definition.

    @cached_property
    def definition(self) -> Definition:
        """The cohort's definition, with the terms of any amendment that governs."""
        definition: Definition = self.chain.pages.get(f"definition/{self.number}")
        return definition

    def define(self, definition: Definition) -> None:
        """Replace the definition."""
        self.chain.pages.put(f"definition/{self.number}", definition)
        for derived in ("definition", "items", "is_mesh", "plan", "has_sample"):
            vars(self).pop(derived, None)

    def under(self, terms: AmendedTerms) -> "Cohort":
        """A view of this cohort as if these terms governed. Nothing is stored."""
        view = Cohort(self.chain, self.id)
        view.definition = self.definition.under(terms)
        return view

    @cached_property
    def items(self) -> ItemSet:
        """The set of all the cohort's items, drawn or not."""
        return ItemSet(self.chain.pages, self.definition.item_set)

    def item_ids(self) -> Iterator[str]:
        """Its items' ids, in order of position."""
        if self.is_mesh:
            return iter(self.definition.tasks)
        return (item.id for item in listed_items(self.chain, self.items.state.source))

    def position(self, item_id: str) -> int:
        """The position of the item with this id. Refuses an id that the cohort lacks."""
        position = self.items.position(item_id)
        if position is None:
            detail = f"{self.id} has no item {item_id!r}; check the id's spelling"
            raise refuse("unknown-slot", detail)
        return position

    @cached_property
    def is_mesh(self) -> bool:
        """Whether the cohort came from IDKMesh's documents, and not from a table."""
        return bool(self.definition.tasks)

    @cached_property
    def plan(self) -> Plan:
        """The one plan of a table. Empty for IDKMesh, where each task has its own."""
        return Plan() if self.is_mesh else plan_page(self.chain, self.definition.plans[0]).read()

    @property
    def evaluators(self) -> list[str]:
        """The evaluators that its plans name, apart from those that are hidden."""
        plans = (plan_page(self.chain, digest).read() for digest in self.definition.plans)
        return sorted({plan["evaluator"] for plan in plans if plan})

    @property
    def version(self) -> Version:
        """The rules version that judges the cohort. Its freeze fixes that for good."""
        freeze = self.state.freeze
        return version_of(freeze.rules if freeze else max(self.chain.rules, self.definition.rules))

    # Its draw, and the items that count.

    @property
    def round(self) -> int | None:
        """The beacon's round that its governing terms name. None for a draft, or with no draw."""
        freeze = self.state.freeze
        return int(freeze.body["round"]) if freeze and "round" in freeze.body else None

    @property
    def awaits_draw(self) -> bool:
        """Whether it has a draw that is not recorded yet."""
        return "draw" in self.definition.body and self.state.draw is None

    def require_drawn(self, what: str) -> None:
        """Refuse something that comes before the cohort's draw."""
        if self.awaits_draw:
            remedy = f"`append draw {self.id}` comes first"
            raise refuse("not-drawn", f"{self.id} takes no {what} before its draw; {remedy}")

    def take_draw(self, draw: Draw) -> None:
        """Record the draw, and the sample that it gives."""
        self.edit().draw = draw
        if self.has_sample:
            self._sample.write(self._sample_by(draw.randomness))

    @cached_property
    def has_sample(self) -> bool:
        """Whether only the items that its draw picks count."""
        body = self.definition.body
        return "draw" in body and "items" in body["draw"]

    @property
    def item_count(self) -> int:
        """How many items count, or will once they are drawn."""
        return int(self.definition.body["draw"]["items"]) if self.has_sample else self.items.count

    @property
    def counted(self) -> Collection[int]:
        """The positions of the items that count, in order: all, or a sample once it is drawn."""
        if not self.has_sample:
            return range(self.items.count)
        key = "counted", self.number, self.awaits_draw
        return self.chain.pages.remembered(key, lambda: dict.fromkeys(self._sample.read()))

    @property
    def foreseen(self) -> Collection[int]:
        """As `counted`, but before the draw a stand-in sample, to try the criterion on."""
        if not (self.has_sample and self.awaits_draw):
            return self.counted
        key, randomness = ("foreseen", self.definition.digest), bytes(32)
        return self.chain.pages.remembered(key, lambda: dict.fromkeys(self._sample_by(randomness)))

    def is_undrawn(self, item_id: str) -> bool:
        """Whether this is the id of a frozen item that does not count."""
        position = self.items.position(item_id) if self.has_sample else None
        return position is not None and position not in self.counted

    @property
    def _sample(self) -> Page[list[int]]:
        return Page(self.chain.pages, f"sample/{self.number}", list)

    def _sample_by(self, randomness: bytes) -> list[int]:
        self.chain.allowance.spend(charges.ITEM * self.items.count)
        pool = partial(listed_items, self.chain, self.items.state.source)
        return sample_of(pool, self.definition.body["draw"], randomness)

    # Where it stands.

    @property
    def is_frozen(self) -> bool:
        """Whether it has been frozen, whatever has happened since."""
        return self.state.freeze is not None

    @property
    def freeze(self) -> Freeze:
        """Its freeze. Refuses a draft."""
        freeze = self.state.freeze
        if freeze is None:
            raise refuse("not-frozen", f"{self.id} is a draft; `freeze {self.id}` comes first")
        return freeze

    def require_draft(self, consequence: str) -> None:
        """Refuse a frozen cohort, saying what follows from its being frozen."""
        if self.is_frozen:
            raise refuse(
                "already-frozen",
                f"{self.id} was frozen at entry {self.freeze.seq}, so {consequence}. To correct "
                "it, see `append amendment`, or burn it and freeze a successor under a new id",
            )

    @property
    def is_sealed(self) -> bool:
        """Whether it sealed files that have not been revealed yet."""
        return self.definition.has_seal and self.state.revealed is None

    @property
    def is_contest(self) -> bool:
        """Whether its submissions come in sealed boxes."""
        return "contest" in self.definition.body

    @property
    def is_burned(self) -> bool:
        """Whether the cohort's authors have retired it with a `burn` entry."""
        return bool(self.state.burns)

    @property
    def is_defective(self) -> bool:
        """Whether it was burned for a defect in its evaluator."""
        return any(burn.cause == EVALUATOR_DEFECT for burn in self.state.burns)

    @property
    def takes_later_arms(self) -> bool:
        """Whether the cohort's format and rules version let arms join after the freeze."""
        return self.version.has_later_arms and not self.is_mesh

    # Its longer lists, each on a page of its own.

    @property
    def amendments(self) -> Page[list[Amendment]]:
        """Its amendments, in order."""
        return Page(self.chain.pages, f"amendments/{self.number}", list)

    @property
    def other_rounds(self) -> Page[list[OtherRound]]:
        """The rounds that its earlier terms named, and those of a forked branch."""
        return Page(self.chain.pages, f"other-rounds/{self.number}", list)

    @property
    def later_arms(self) -> Page[dict[str, int]]:
        """The arms that joined after the freeze, in order, each with the number of its track."""
        return Page(self.chain.pages, f"later-arms/{self.number}", dict)

    @property
    def sealed_examples(self) -> Page[dict[str, Example]]:
        """By id, the calibration examples that it has sealed, until the reveal."""
        return Page(self.chain.pages, f"sealed-examples/{self.number}", dict)

    @property
    def opened_examples(self) -> Page[dict[str, Example]]:
        """By commitment, the calibration examples that the reveal opened."""
        return Page(self.chain.pages, f"opened-examples/{self.number}", dict)

    @property
    def paths_ever_open(self) -> Page[dict[str, None]]:
        """The paths of the files that any of its drafts froze in the open."""
        return Page(self.chain.pages, f"open-paths/{self.number}", dict)

    def standings_of(self, arm: str) -> Page[list[PublishedStanding]]:
        """The standings that its keeper has published for an arm, in order."""
        return Page(self.chain.pages, f"standings/{self.number}/{arm}", list)

    def submitted_by(self, key: bytes) -> Page[list[str]]:
        """The arms that this key has submitted."""
        return Page(self.chain.pages, f"submitter/{self.number}/{key.hex()}", list)

    def first_submission_of(self, answers: str) -> Page[str]:
        """The first arm that was submitted with this manifest of answers. Empty if none was."""
        return Page(self.chain.pages, f"submitted/{self.number}/{answers}", str)


def cohort_ids(chain: Chain) -> list[str]:
    """The id of every cohort, in the order in which they were first appended."""
    return chain.pages.get("cohorts") or []


def find_cohort(chain: Chain, cohort_id: str) -> Cohort | None:
    """The cohort with this id, if there is one."""
    if chain.pages.get(f"cohort/{cohort_id}") is None:
        return None
    return chain.pages.remembered(("cohort", cohort_id), lambda: Cohort(chain, cohort_id))


def get_cohort(chain: Chain, cohort_id: str) -> Cohort:
    """The cohort with this id. Refuses an unknown one."""
    cohort = find_cohort(chain, cohort_id)
    if cohort is None:
        known = some(cohort_ids(chain)) or "none yet"
        raise refuse("not-frozen", f"there is no cohort {cohort_id!r} here (known: {known})")
    return cohort


def all_cohorts(chain: Chain) -> Iterator[Cohort]:
    """Every cohort, drafts too."""
    return (get_cohort(chain, cohort_id) for cohort_id in cohort_ids(chain))


def frozen_cohort(chain: Chain, body: OfFrozenCohort) -> Cohort:
    """The cohort that an entry is about. Refuses an entry that does not name its freeze."""
    cohort = get_cohort(chain, body["cohort"])
    if cohort.freeze.id != body["freeze"]:
        detail = f"{body['freeze']} is not the freeze of {cohort.id}"
        if cohort.amendments.read():
            detail += ", which was amended since; run this again"
        raise refuse("not-frozen", detail)
    return cohort


def new_cohort(chain: Chain, cohort_id: str, seq: int) -> Cohort:
    """Add a draft that has no definition yet."""
    listed = chain.pages.edit("cohorts", list)
    chain.pages.put(f"cohort/{cohort_id}", CohortState(number=len(listed), seq=seq))
    listed.append(cohort_id)
    return get_cohort(chain, cohort_id)


def declared_seen(chain: Chain, body: Seen) -> list[str] | None:
    """The ids of the items that a body declares seen. None if it declares all of them."""
    ids = IDS.read(chain, body["seen"]) if "seen" in body else []
    return None if "seen_all" in body else ids


def burned_ids(chain: Chain) -> Page[dict[str, None]]:
    """The ids of the burned cohorts, so that a freeze need not load each one on its items."""
    return Page(chain.pages, "burned", dict)


def defective_ids(chain: Chain) -> Page[list[str]]:
    """The ids of the cohorts that were burned for an evaluator defect, in the order of burning."""
    return Page(chain.pages, "defects", list)


def readers_of(chain: Chain, file: str) -> Page[list[tuple[str, int]]]:
    """The id and item set of each frozen cohort that read its items from this file's object."""
    return Page(chain.pages, f"read-by/{file}", list)
