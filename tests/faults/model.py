"""The rules once more, as simply as they can be said. It imports nothing from the product.

Each verb gives the codes of every rule that it breaks, and takes effect only if there is none.
"""

from dataclasses import dataclass, field

ARMS = ("A", "B")
ERROR = "error"


@dataclass
class Definition:
    key: dict  # item -> answer
    sealed: bool
    retries: int
    voids: bool


@dataclass
class Cohort:
    definition: Definition
    state: str = "draft"
    revealed: bool = False
    calibration: tuple | None = None  # when, of which definition, on which examples
    tries: dict = field(default_factory=dict)  # (item, arm) -> answers and errors
    supersedes: list = field(default_factory=list)
    burns: dict = field(default_factory=dict)  # cause -> when
    voided: set = field(default_factory=set)
    verdict: str | None = None

    @property
    def key(self):
        return self.definition.key

    @property
    def is_sealed(self):
        return self.definition.sealed and not self.revealed

    @property
    def missing(self):
        return len(self.key) * len(ARMS) - len(self.tries)

    def score(self, item, arm, gap):
        tries = self.tries.get((item, arm))
        return gap if tries is None else tries[-1] == self.key[item]


def broken(**rules):
    return {code.replace("_", "-") for code, is_broken in rules.items() if is_broken}


class Model:
    def __init__(self, first_key):
        self.roles = {first_key: {"admin", "author", "runner"}}
        self.cohorts = {}
        self.examples = set()  # item, answer, expectation
        self.clock = 0

    def _tick(self):
        self.clock += 1
        return self.clock

    def lacks(self, signer, role=None):
        roles = self.roles.get(signer, set())
        return broken(unauthorized=role not in roles if role else not roles)

    def _frozen(self, name):
        cohort = self.cohorts.get(name)
        return cohort if cohort and cohort.state != "draft" else None

    def _ancestors(self, name):
        parents = self.cohorts[name].supersedes
        return set(parents).union(*map(self._ancestors, parents))

    def set_roles(self, signer, key, roles):
        after = {**self.roles, key: roles}
        codes = self.lacks(signer, "admin") | broken(
            bad_key=self.roles.get(key) == set()
            or (not roles and key in (signer, *(after.keys() - self.roles.keys())))
            or not any("admin" in each for each in after.values())
        )
        if not codes:
            self.roles = after
        return codes

    def draft(self, signer, name, definition):
        codes = self.lacks(signer, "author") | broken(already_frozen=self._frozen(name))
        if not codes:
            self.cohorts.setdefault(name, Cohort(definition)).definition = definition
        return codes

    def _examples_for(self, cohort):
        return {example for example in self.examples if example[0] in cohort.key}

    def calibrate(self, signer, name, examples):
        cohort = self.cohorts[name]
        if not (codes := self.lacks(signer, "author")):
            self.examples |= examples
            cohort.calibration = self._tick(), cohort.definition, self._examples_for(cohort)
        return codes

    def _is_stale(self, cohort, olds, calibrated_at):
        for old in (self.cohorts[name] for name in olds):
            if burned_at := old.burns.get("evaluator-defect"):
                comparable = not (old.is_sealed or cohort.is_sealed)
                if (comparable and old.key.items() <= cohort.key.items()) or (
                    calibrated_at < burned_at
                ):
                    return True
        return False

    def freeze(self, signer, name, seen):
        cohort, olds = self.cohorts[name], self._ancestors(name)
        examples = self._examples_for(cohort)
        is_current = cohort.calibration and cohort.calibration[1:] == (cohort.definition, examples)
        calibrated_at = cohort.calibration[0] if is_current else self._tick()
        others = {n: c for n, c in self.cohorts.items() if n != name and c.state != "draft"}
        tried = {item for other in others.values() for item, _ in other.tries}
        codes = self.lacks(signer, "author") | broken(
            undeclared_lineage=any(
                other.state == "burned" and other.key.keys() & cohort.key.keys() and n not in olds
                for n, other in others.items()
            ),
            stale_semantics=self._is_stale(cohort, olds, calibrated_at),
            seen_item=(tried & cohort.key.keys()) - seen,
            uncalibrated=any(
                (cohort.key[item] == answer) != (expect == "accept")
                for item, answer, expect in examples
            ),
        )
        if not codes:
            cohort.state = "frozen"
        return codes

    def start_run(self, signer, name):
        if not (cohort := self._frozen(name)):
            return {"not-frozen"}
        is_closed = cohort.state != "frozen" or cohort.revealed
        return self.lacks(signer, "runner") | broken(closed=is_closed)

    def record(self, signer, name, rows):
        """`rows` maps slots to answers. None is recorded unless all can be."""
        if not (cohort := self._frozen(name)):
            return {"not-frozen"}
        new = {slot: a for slot, a in rows.items() if a not in cohort.tries.get(slot, ())}
        earlier = [cohort.tries[slot] for slot in new if slot in cohort.tries]
        codes = (self.start_run(signer, name) if new else set()) | broken(
            unknown_slot=any(item not in cohort.key for item, _ in new),
            duplicate_outcome=any(
                tries[-1] != ERROR or len(tries) > cohort.definition.retries for tries in earlier
            ),
        )
        if not codes:
            for slot, answer in new.items():
                cohort.tries.setdefault(slot, []).append(answer)
        return codes

    def void(self, signer, name, item):
        if not (cohort := self.cohorts.get(name)):
            return {"not-frozen"}
        if item in cohort.voided:
            return set()
        codes = self.lacks(signer, "author") | broken(
            not_frozen=cohort.state == "draft",
            unknown_slot=item not in cohort.key,
            already_frozen=not cohort.definition.voids,
            closed=cohort.state in ("concluded", "burned"),
        )
        if not codes:
            cohort.voided.add(item)
        return codes

    def reveal(self, signer, name):
        if not (cohort := self._frozen(name)):
            return {"not-frozen"}
        if cohort.revealed:
            return set()
        codes = self.lacks(signer, "author") | broken(bad_reveal=not cohort.is_sealed)
        cohort.revealed = not codes
        return codes

    def conclude(self, signer, name, allow_gaps):
        if not (cohort := self._frozen(name)):
            return {"not-frozen"}
        if cohort.verdict:
            return set()
        codes = self.lacks(signer, "author") | broken(
            closed=cohort.state == "burned",
            still_sealed=cohort.is_sealed and any(t[-1] != ERROR for t in cohort.tries.values()),
            incomplete=cohort.missing and not allow_gaps,
        )
        if not codes:
            cohort.state, cohort.verdict = "concluded", verdict_of(cohort)
        return codes

    def burn(self, signer, name, cause):
        if not (cohort := self._frozen(name)):
            return {"not-frozen"}
        if cause in cohort.burns:
            return set()
        if not (codes := self.lacks(signer, "author")):
            cohort.state, cohort.burns[cause] = "burned", self._tick()
        return codes

    def supersede(self, signer, old, new):
        """For a successor that is still a draft."""
        if old in self.cohorts[new].supersedes:
            return set()
        codes = self.lacks(signer, "author") | broken(not_frozen=not self._frozen(old))
        if not codes:
            self.cohorts[new].supersedes.append(old)
        return codes


def verdict_of(cohort):
    """PASS if B has more right answers than A, however the gaps are filled."""
    items = cohort.key.keys() - cohort.voided
    slots = [(item, arm) for item in items for arm in ARMS]
    if all(cohort.tries.get(slot, [ERROR])[-1] == ERROR for slot in slots):
        return "UNDEFINED" if all(slot in cohort.tries for slot in slots) else "INCOMPLETE"
    ends = {
        sum(cohort.score(item, "B", gap) - cohort.score(item, "A", not gap) for item in items) > 0
        for gap in (False, True)
    }
    return "INCOMPLETE" if len(ends) == 2 else "PASS" if ends.pop() else "FAIL"
