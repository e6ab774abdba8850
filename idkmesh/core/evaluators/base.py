"""What the rules, the claims and the writer ask of an evaluator."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Set
from fractions import Fraction
from typing import ClassVar

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.answers import answer_fingerprint, answer_text
from idkmesh_ledger.core.model.bodies import Candidate, Inputs, Plan
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.keys import Key, key_in_form
from idkmesh_ledger.core.model.manifests import Example
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain


class Evaluator(ABC):
    """Turns a candidate into a score. By default, scores rest on the signer's word."""

    since = 1  # the first rules version that has it
    fields: ClassVar[Set[str]]  # what its plan may say
    required: ClassVar[Set[str]] = frozenset()  # what its plan must say
    defaults: ClassVar[Mapping[str, object]] = {}  # for what a cohort file leaves out
    guessed: ClassVar[Set[str]] = frozenset()  # settings that a freeze may work out from the key
    inputs: ClassVar[Set[str]] = frozenset()  # settings of [plan] kept in the cohort's `inputs`

    has_key = False  # the rules hold a key, and score by it
    extracts = False  # it searches a reply for the answer, and may find none
    reads_replies = False  # it knows traces and markers, and never searches a list or an object
    runs_script = False
    is_guarded = False  # its script runs confined, gives values and notes, and is not asked twice
    gets_only_its_fields = False  # its script sees no others, if the plan lists `fields`
    may_decline = False  # its script may answer that it failed, which leaves the slot open
    is_reported = False  # a score is read from the result file, so nothing can be calibrated
    gives_scores = True  # if not, an outcome has only the cohort's values
    example_field = "candidate"
    after_defect = "Correct the script, key or scorer, and calibrate it"  # the way out of a burn

    @abstractmethod
    def kept_semantics(self, new: Cohort, old: Cohort) -> str | None:
        """What `new` keeps of the defective `old`, in words, if anything. Both use this class."""

    def foreign_choice(self, plan: Plan) -> str | None:
        """A setting's value in the plan that only a later evaluator has, if there is one."""
        return None

    def blind_spots(self, cohort: Cohort) -> list[str]:
        """What the evaluator cannot notice, whatever its calibration says."""
        return []

    def read_fields(self, plan: Plan) -> list[str]:
        """The fields of a candidate that the rules read, and that must stay in its entry."""
        return []

    def work_for_a_byte(self, plan: Plan) -> int:
        """The most that reading a byte of a candidate or a key takes, in units of the allowance."""
        return 5

    def is_built_in(self, cohort: Cohort) -> bool:
        """Whether the rules can compute this cohort's scores now."""
        return False

    def awaits_reveal(self, cohort: Cohort) -> bool:
        """Whether scores must wait: with the answer beside it, a score gives a sealed key away."""
        return False

    # The key.

    def holds_key(self, inputs: Inputs) -> bool:
        """Whether the rules read a key, for a cohort with these inputs."""
        return self.has_key

    def key(self, chain: Chain, digest: str) -> Key:
        """What this evaluator keeps of the key with these records."""
        return key_in_form(chain, digest, "fingerprints")

    def open_key(self, cohort: Cohort) -> Key | None:
        """The key that scores the cohort. None if no key does, or if the key is sealed."""
        digest = cohort.definition.key
        return self.key(cohort.chain, digest) if self.has_key and digest else None

    def take_key(self, chain: Chain, digest: str, items: int) -> None:
        """Check a key's records, and keep what scoring will need of them."""
        self.key(chain, digest).take(items, self._kept_of_key)

    def _kept_of_key(self, record: object) -> bytes:
        if not isinstance(record, str):
            raise refuse("malformed", "an answer in its key manifest is not text")
        return answer_fingerprint(record)

    def key_answers(self, plan: Plan, value: object) -> list[str]:
        """The answers that an item's value in a key file stands for."""
        return [answer_text(value)]

    # Scoring by the key.

    def extracted(self, plan: Plan, value: object) -> str | None:
        """The answer found in a candidate's value, as a person would read it."""
        return None if value is None else answer_text(value)

    def accepts(self, plan: Plan, accepted: Sequence[str], value: object) -> bool:
        """Whether a candidate's value is right, given the key's accepted answers."""
        return self.extracted(plan, value) in accepted

    def number_in(self, plan: Plan, answer: str) -> Fraction:
        """The value of one of the key's answers, under a plan that compares numbers."""
        return Fraction(answer)

    def answer_in(self, plan: Plan, candidate: Candidate) -> bytes:
        """A candidate's answer, in the form that is compared with the key. Empty if it has none."""
        return b""

    def score_answer(self, cohort: Cohort, position: int, answer: bytes) -> float | None:
        """The score of an answer, as `answer_in` gives it. None if there is no open key."""
        key = self.open_key(cohort)
        return self.score_by(key, cohort.plan, position, answer) if key else None

    def score_by(self, key: Key, plan: Plan, position: int, answer: bytes) -> float:
        """`score_answer`, for a caller that already has the cohort's `open_key`."""
        kept = key.kept(position)
        if (size := len(kept) + len(answer)) > charges.SHORT_COMPARISON:
            key.allowance.spend(size * self.work_for_a_byte(plan))
        return float(self._is_right(plan, kept, answer))

    def _is_right(self, plan: Plan, kept_of_key: bytes, answer: bytes) -> bool:
        return answer == kept_of_key

    def score_turns_on(self, cohort: Cohort, position: int, answer: bytes, text: str) -> list[str]:
        """The characters that make the score differ in Unicode 17. See `undecidable.py`."""
        return []

    def score(self, cohort: Cohort, position: int, candidate: Candidate) -> float | None:
        """A candidate's score. None where only a script, a harness or a secret can tell."""
        return self.score_answer(cohort, position, self.answer_in(cohort.plan, candidate))

    def score_example(self, cohort: Cohort, example: Example) -> float | None:
        """The score of a calibration example that is in the open, if the rules can compute it."""
        return self.score(cohort, cohort.position(example["item"]), example["candidate"])
