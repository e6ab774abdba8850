"""A track's claim, with what is needed to put it into words."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, is_dataclass, replace
from functools import cached_property

from idkmesh_ledger.core.claims.claim import as_own_claim
from idkmesh_ledger.core.claims.fields import ArmClaim, Claim, ClaimCaution, Result
from idkmesh_ledger.core.criteria.language.later import BASE, NEW, for_later_arms
from idkmesh_ledger.core.criteria.language.tokens import number_of, tokenize
from idkmesh_ledger.core.model.criterion_terms import CriterionTerms, LaterArmTerms
from idkmesh_ledger.reports.evidence import Evidence
from idkmesh_ledger.reports.plain import Figures
from idkmesh_ledger.reports.timeline import governing
from idkmesh_ledger.reports.wording.quantities import ACCURACY
from idkmesh_ledger.reports.wording.rules import Wording, named

_LARGEST_THRESHOLD = 10**300  # a float cannot hold one that is much larger


@dataclass(frozen=True)
class Shown:
    """One track of a cohort, as a report shows it: the frozen arms, or one later arm."""

    cohort: Claim
    arm: ArmClaim | None  # None for the frozen arms
    figure: Figures  # formats every number of the cohort
    is_pinned: bool  # the reader gave a pin
    evidence: Evidence | None = None  # only a report gathers it
    has_signers: bool = False  # the reader gave a list of signers

    @cached_property
    def claim(self) -> Claim:
        """This track's claim. A later arm's includes the cautions that it inherits."""
        return as_own_claim(self.cohort, self.arm) if self.arm else self.cohort

    @property
    def name(self) -> str:
        cohort = self.cohort.id
        return f"{cohort}, {self.later_noun} {self.arm.arm}" if self.arm else cohort

    @property
    def later_noun(self) -> str:
        """What the cohort's later arms are called. In a contest they are all submissions."""
        return "submission" if self.cohort.contest else "later arm"

    @property
    def is_passed_over(self) -> bool:
        """Whether a contest's final ranking counts another submission of the same signing key."""
        contest = self.cohort.contest
        return bool(self.arm and contest and self.arm.arm in contest["passed_over"])

    @cached_property
    def later_arms(self) -> list["Shown"]:
        arms = self.claim.later_arms
        return [replace(self, arm=arm, evidence=None) for arm in arms]

    @property
    def grave(self) -> list[ClaimCaution]:
        return [caution for caution in self.claim.cautions if caution["grave"]]

    @property
    def own_grave(self) -> list[ClaimCaution]:
        """The track's grave cautions, without those that a later arm inherits."""
        return [caution for caution in (self.arm or self.cohort).cautions if caution["grave"]]

    @property
    def scored(self) -> Result | None:
        """The track's result, or None until it has a score: a 0 from nothing would mislead."""
        claim = self.claim
        return claim.result if claim.outcomes > claim.coverage.unscored else None

    @property
    def wording(self) -> Wording | None:
        """What puts the track's criterion into words. None for a draft."""
        result = self.claim.result
        names = (self.arm.arm, self.arm.baseline) if self.arm else ()
        return wording_of(result, *names) if result else None

    def wording_for_any(self, later_criterion: CriterionTerms, arm: str) -> Wording:
        """The wording of the rule for all later arms, which calls the judged one `arm`."""
        is_frozen_arm = BASE in self.cohort.coverage.errored_by_arm
        aliases = {NEW: arm, BASE: BASE if is_frozen_arm else "its baseline"}
        return Wording(later_criterion, aliases, accuracy_name(self.claim.result))

    @property
    def later_criterion(self) -> CriterionTerms | None:
        """What judges each later arm, if the cohort froze a rule for them."""
        result = self.claim.result
        terms = for_later_arms(result.criterion) if result else None
        return terms if terms and terms["rules"] else None

    @property
    def later_terms(self) -> LaterArmTerms:
        """What the cohort froze for later arms, and for ranking all arms."""
        result = self.cohort.result
        return result.criterion.get("later_arms", {}) if result else {}

    @property
    def has_own_rule(self) -> bool:
        return self.claim.result is not None and bool(self.claim.result.criterion["rules"])

    @property
    def is_headed_by_later_arms(self) -> bool:
        """Whether the headline is about later arms, as the track has no rule or hypothesis."""
        result = self.claim.result
        return bool(self.later_arms and result and not (self.has_own_rule or result.hypotheses))

    @property
    def is_headed_by_ranking(self) -> bool:
        """Whether the opening ranks the arms: in a contest, or where no rule judges any."""
        is_ranked = self.cohort.contest is not None or self.later_criterion is None
        return self.is_headed_by_later_arms and is_ranked

    @property
    def heading_tracks(self) -> list["Shown"]:
        """The tracks that the headline speaks of."""
        return [self, *self.later_arms] if self.is_headed_by_later_arms else [self]

    @property
    def governing_amendment(self) -> int | None:
        return governing(self.cohort)

    @property
    def start(self) -> tuple[str, int | None]:
        """What fixed the track's terms, in a word, and the seq of that entry."""
        if self.arm and not self.arm.submitter:
            return "announcement", self.arm.seq
        if self.governing_amendment:
            return "amendment", self.governing_amendment
        return "freeze", self.cohort.freeze_seq

    @property
    def voided(self) -> set[str]:
        return {each["item"] for each in self.claim.disclosures if each["void"] and each["item"]}


def accuracy_name(result: Result | None) -> str:
    """What an arm's mean score is called."""
    return "win rate" if result and result.against else ACCURACY


def wording_of(
    result: Result, later_arm: str | None = None, baseline: str | None = None
) -> Wording:
    arms = {NEW: later_arm, BASE: baseline}
    aliases = {name: named(arm) for name, arm in arms.items() if arm}
    return Wording(result.criterion, aliases, accuracy_name(result))


def figures_of(claim: Claim) -> Figures:
    """A formatter that keeps apart all of a cohort's numbers and its rules' thresholds."""
    tracks: list[Claim | ArmClaim] = [claim, *claim.later_arms]
    numbers = _floats([(track.result, track.standings) for track in tracks])
    thresholds = _thresholds(claim.result.criterion) if claim.result else ()
    return Figures(thresholds, computed=numbers)


def figures_of_result(result: Result) -> Figures:
    return Figures(_thresholds(result.criterion), computed=_floats(result))


def _floats(value: object) -> Iterator[float]:
    if isinstance(value, float):
        yield value
    elif is_dataclass(value):
        yield from _floats(vars(value))
    elif isinstance(value, Mapping | list | tuple):
        for member in value.values() if isinstance(value, Mapping) else value:
            yield from _floats(member)


def _thresholds(criterion: CriterionTerms) -> Iterator[float]:
    for text in expressions_of(criterion):
        numbers = (number_of(token) for token in tokenize(text) if token.kind == "number")
        for number in (each for each in numbers if each <= _LARGEST_THRESHOLD):
            yield from (float(number), -float(number))


def expressions_of(criterion: CriterionTerms) -> Iterator[str]:
    """Every let and condition, those for later arms too."""
    later = for_later_arms(criterion)
    yield from {**criterion["let"], **later["let"]}.values()
    for ruling in (criterion, *criterion.get("hypotheses", {}).values(), later):
        yield from (rule["when"] for rule in ruling["rules"])
