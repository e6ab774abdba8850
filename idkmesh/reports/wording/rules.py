"""A criterion's rules and numbers in words. What has no words stays a formula."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import NamedTuple

from idkmesh_ledger.core.criteria.language.vocabulary import COMPARISONS
from idkmesh_ledger.core.model.criterion_terms import CriterionTerms, RulingTerms
from idkmesh_ledger.reports.wording.formulas import (
    Apply,
    Given,
    Number,
    Term,
    Text,
    formula,
    parts_of,
    written_out,
)
from idkmesh_ledger.reports.wording.quantities import (
    ACCURACY,
    SCORES,
    WINS,
    Gap,
    bound_of,
    gap_of,
    is_limited,
    is_p_value,
    measure_of,
    scope_of,
)

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_RELATIONS = {
    "<": "below",
    "<=": "at most",
    ">": "above",
    ">=": "at least",
    "==": "exactly",
    "!=": "other than",
}
_SCORING = {
    "<": "lower than",
    "<=": "no higher than",
    ">": "higher than",
    ">=": "at least as high as",
}
_MARGINS = {">": "more than", ">=": "at least"}
_SHORTFALLS = {">": "less than", ">=": "at most"}
_HARDER_END = {">": "low", ">=": "low", "<": "high", "<=": "high"}


class Clause(NamedTuple):
    subject: str
    verb: str  # "is", or else one that takes an s
    rest: str
    proviso: str = ""

    @property
    def statement(self) -> str:
        verb = "is" if self.verb == "is" else f"{self.verb}s"
        return f"{self.subject} {verb} {self.rest}{self.proviso}"

    @property
    def question(self) -> str:
        if self.verb == "is":
            return f"Is {self.subject} {self.rest}?"
        return f"Does {self.subject} {self.verb} {self.rest}?"


def as_written(ruling: RulingTerms) -> str:
    """The rules as they were frozen."""
    rules = "; ".join(f"{rule['verdict']} if {rule['when']}" for rule in ruling["rules"])
    return f"{rules}; otherwise {ruling['otherwise']}"


def is_pass_or_fail(ruling: RulingTerms) -> bool:
    return [*(rule["verdict"] for rule in ruling["rules"]), ruling["otherwise"]] == ["PASS", "FAIL"]


def named(arm: str) -> str:
    """An arm's name in a sentence, where it must not pass for more of the sentence."""
    return f"“{arm}”" if " " in arm else arm


class Wording:
    """Puts one criterion into words. `aliases` has the words for a name that stands for an arm."""

    def __init__(
        self,
        criterion: CriterionTerms,
        aliases: Mapping[str, str] | None = None,
        accuracy: str = ACCURACY,
    ) -> None:
        self.criterion, self._aliases = criterion, aliases or {}
        self._names = {ACCURACY: accuracy}

    def term(self, text: str) -> Term | None:
        return written_out(text, self.criterion["let"])

    def arm(self, name: str) -> str:
        return self._aliases.get(name) or named(name)

    def parts_read(self) -> Iterator[Term]:
        """Every part of every rule: first the verdict's, and then each hypothesis's."""
        for ruling in (self.criterion, *self.criterion.get("hypotheses", {}).values()):
            for rule in ruling["rules"]:
                if term := self.term(rule["when"]):
                    yield from parts_of(term)

    # Rules.

    def ruling(self, ruling: RulingTerms) -> str:
        """As in "PASS if B scores higher than A; otherwise FAIL"."""
        rules = []
        for rule in ruling["rules"]:
            term = self.term(rule["when"])
            rules.append(f"{rule['verdict']} if {self._condition(term) if term else rule['when']}")
        return f"{'; else '.join(rules)}; otherwise {ruling['otherwise']}"

    def question(self) -> str | None:
        """The question that a PASS answers with yes.

        None unless the rule asks just one thing, apart from tests of significance.
        """
        if not is_pass_or_fail(self.criterion):
            return None
        term = self.term(self.criterion["rules"][0]["when"])
        asked = [each for each in _operands("and", term) if not _is_test(each)] if term else []
        clause = self._clause(asked[0]) if len(asked) == 1 else None
        return clause.question if clause else None

    def _condition(self, term: Term) -> str:
        match term:
            case Apply("and" | "or" as joint):
                return f", {joint} ".join(map(self._nested, _operands(joint, term)))
            case Apply("not", (denied,)):
                return f"it is not so that ({self._condition(denied)})"
        clause = self._clause(term)
        return clause.statement if clause else formula(term)

    def _nested(self, term: Term) -> str:
        is_compound = isinstance(term, Apply) and term.function in ("and", "or")
        return f"({self._condition(term)})" if is_compound else self._condition(term)

    def _clause(self, term: Term) -> Clause | None:
        match term:
            case Apply(operator, (Number() as left, right)) if operator in COMPARISONS:
                return self._comparison(right, MIRRORED[operator], left)
            case Apply(operator, (left, right)) if operator in COMPARISONS:
                return self._comparison(left, operator, right)
        return None

    def _comparison(self, left: Term, operator: str, right: Term) -> Clause | None:
        # Only the end that makes the rule harder to meet says anything of the number itself.
        bound = bound_of(left)
        if bound and bound.end == _HARDER_END.get(operator) and isinstance(right, Number):
            clause = self._comparison(bound.of, operator, right)
            proviso = f", even at the {bound.end} end of a {bound.interval}"
            return clause._replace(proviso=clause.proviso + proviso) if clause else None
        gap, margin = gap_of(Apply("-", (left, right))), "0"
        if isinstance(right, Number):
            gap, margin = gap_of(left), right.text
        if gap and (clause := self._lead(gap, operator, margin)):
            return clause._replace(rest=clause.rest + gap.scope)
        subject, other = self._side_by_side(left, right)
        if subject is None or other is None:
            return None
        return Clause(subject, "is", f"{_RELATIONS[operator]} {other}")

    def _lead(self, gap: Gap, operator: str, margin: str) -> Clause | None:
        first, second, size = self.arm(gap.first), self.arm(gap.second), Fraction(margin)
        if gap.what == WINS:
            if size == 0 and operator == ">":
                return Clause(first, "beat", f"{second} on more items than it loses")
            if size > 0 and operator == ">=":
                return Clause(
                    first, "beat", f"{second} on at least {margin} more items than it loses"
                )
        elif gap.what in SCORES:
            if size == 0 and operator in _SCORING:
                return Clause(first, "score", f"{_SCORING[operator]} {second}")
            if size > 0 and operator in _MARGINS:
                return Clause(first, "score", f"{_MARGINS[operator]} {margin} higher than {second}")
            if size < 0 and operator in _SHORTFALLS:
                shortfall = f"{_SHORTFALLS[operator]} {margin.removeprefix('-')}"
                return Clause(first, "lose", f"{shortfall} in score against {second}")
        elif size == 0:
            return Clause(f"{first}'s {gap.what}", "is", f"{_RELATIONS[operator]} {second}'s")
        return None

    # Numbers.

    def quantity(self, term: Term) -> str | None:
        """As in "B's accuracy minus A's". None for a number that has no words."""
        if measure := measure_of(term):
            what = self._names.get(measure.what, measure.what)
            return f"{self.arm(measure.arm)}'s {what}{measure.scope}"
        if gap := gap_of(term):
            first, second = self.arm(gap.first), self.arm(gap.second)
            if gap.what == WINS:
                return f"{first}'s lead over {second} in items won{gap.scope}"
            return f"{first}'s {self._names.get(gap.what, gap.what)} minus {second}'s{gap.scope}"
        if bound := bound_of(term):
            of = self.quantity(bound.of)
            return of and f"the {bound.end} end of a {bound.interval} for {of}"
        return self._other_quantity(term)

    def _other_quantity(self, term: Term) -> str | None:
        match term:
            case Number(text):
                return text
            case Given(name):
                return f"the analysis's {name}"
            case Apply("n", ()):
                return f"the number of items{scope_of(term)}"
            case Apply("wins", (Text(first), Text(second))):
                won = f"{self.arm(first)} beats {self.arm(second)}"
                return f"the number of items{scope_of(term)} on which {won}"
            case Apply("mcnemar_p", (Text(first), Text(second))):
                pair = f"{self.arm(first)} and {self.arm(second)}"
                return f"McNemar's p-value for {pair}{scope_of(term)}"
            case Apply("boot_p", (tested,)):
                of = self.quantity(tested)
                return of and f"the bootstrap p-value of {of}"
            case Apply("holm", (own, *others)):
                of = self.quantity(own)
                return of and f"{of} (Holm-adjusted for {len(others) + 1} tests)"
            case Apply("/", (above, below)) if measure_of(above) and measure_of(below):
                dividend, divisor = self._side_by_side(above, below)
                return f"the ratio of {dividend} to {divisor}"
        return None

    def _side_by_side(self, left: Term, right: Term) -> tuple[str | None, str | None]:
        """Both quantities in words.

        If only the second is limited to some items, the first gets "on all items", or that limit
        would seem to cover both.
        """
        first, second = self.quantity(left), self.quantity(right)
        if first and is_limited(right) and not is_limited(left):
            first += " on all items"
        return first, second


def _operands(joint: str, term: Term) -> list[Term]:
    """All that a run of `and`, or of `or`, joins."""
    if isinstance(term, Apply) and term.function == joint:
        return [inner for operand in term.operands for inner in _operands(joint, operand)]
    return [term]


def _is_test(term: Term) -> bool:
    match term:
        case Apply("<" | "<=", (tested, Number())):
            return is_p_value(tested)
    return False
