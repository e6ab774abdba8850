"""Running a sealed script on the candidates that wait for it, for a standing or the reveal."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property, partial

from idkmesh_ledger.audit.observed import Observed, baselines_in, outcomes_in_log
from idkmesh_ledger.core.evaluators.command import TIE
from idkmesh_ledger.core.model.bodies import Candidate
from idkmesh_ledger.core.model.boxes import BAD_BOX, box_secret
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.core.model.contest import PUBLIC
from idkmesh_ledger.core.model.manifests import SubmittedRow
from idkmesh_ledger.core.model.track import named_track, track_with
from idkmesh_ledger.core.rules.boxes import rows_of
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.readers.content import Content, full_candidate
from idkmesh_ledger.scripts.answers import Answer, Reply
from idkmesh_ledger.scripts.frozen import Case, failures_in
from idkmesh_ledger.scripts.script import ScriptError
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.write.contest.kept_scores import SlotName, kept_for
from idkmesh_ledger.write.contest.trials import tried_content
from idkmesh_ledger.write.scorer import Scorer
from idkmesh_ledger.write.secrets import Secret, opening_of
from idkmesh_ledger.write.session import Session

_UNSCORABLE = "\nIf that candidate can never be scored, --skip-unscorable counts it as missing"
_ROW_BYTES_AT_ONCE = 2**20  # of a stranger's box, which may take 60 times as much once decoded

_Candidates = Iterable[tuple[SlotName, Candidate | None]]  # None for one that was redacted


class SealedJudge:
    """Gathers the script's `replies`. None stands for a slot that can get no score."""

    def __init__(
        self, session: Session, cohort_id: str, secret: Secret, skip_unscorable: bool
    ) -> None:
        self._session, self._cohort_id = session, cohort_id
        self._secret, self._skips = secret, skip_unscorable
        self.replies: dict[SlotName, Reply | None] = {}
        session.read(self._read_terms)

    def _read_terms(self, chain: Chain) -> None:
        cohort = get_cohort(chain, self._cohort_id)
        content = Content(cohort, self._secret)
        self.scorer = Scorer(self._session, cohort, content)
        self._against = cohort.plan.get("against")
        split = opening_of(cohort, self._secret).get("split", [])
        parts = zip(content.each_item(), split, strict=False)
        self._not_public = {item.id for item, part in parts if part != PUBLIC}

    def ask(self, arms: Collection[str], *, only_public: bool = False) -> None:
        """Get a reply for each candidate of these arms. The ledger may have kept some."""
        left_out = self._not_public if only_public else set()
        boxed = self._session.read(partial(self._take_kept, arms))
        if in_the_log := set(arms) - set(boxed):
            self._ask_about(self._logged(in_the_log), left_out)
        for arm in boxed:
            for rows in _slices(self._session.read(partial(self._rows_in_box, arm))):
                self._ask_about(_candidates_in(arm, rows), left_out)

    def _take_kept(self, arms: Collection[str], chain: Chain) -> list[str]:
        """Add the ledger's kept replies for these arms to `replies`. Gives the boxed arms."""
        cohort = get_cohort(chain, self._cohort_id)
        for arm in arms if cohort.is_contest else ():
            self.replies.update(kept_for(cohort, arm, box_secret(self._secret.salt)))
        return [arm for arm in arms if track_with(cohort, arm).is_boxed]

    def _rows_in_box(self, arm: str, chain: Chain) -> Iterable[SubmittedRow]:
        track = named_track(get_cohort(chain, self._cohort_id), arm)
        try:
            return rows_of(track, tried_content(track, box_secret(self._secret.salt)))
        except RefusedError as error:
            if error.code != BAD_BOX:
                raise
            return ()

    @cached_property
    def _log(self) -> tuple[Chain, Sequence[Observed]]:
        return outcomes_in_log(self._session.log.store, self._cohort_id)

    def _logged(self, arms: Collection[str]) -> _Candidates:
        chain, recorded = self._log
        for observed in recorded:
            if observed.body["arm"] in arms and "error" not in observed.body:
                outcome = observed.outcome
                slot = SlotName(outcome.arm, outcome.item, outcome.repeat)
                yield slot, full_candidate(chain, outcome)

    @cached_property
    def _baselines(self) -> dict[tuple[str, int], Candidate]:
        if self._against is None:
            return {}
        chain, recorded = self._log
        return baselines_in(get_cohort(chain, self._cohort_id), recorded)

    def _ask_about(self, candidates: _Candidates, left_out: Collection[str]) -> None:
        cases: dict[SlotName, Case] = {}
        for slot, candidate in candidates:
            if slot in self.replies or slot.item in left_out:
                continue
            baseline = self._baselines.get((slot.item, slot.repeat))
            if slot.arm == self._against:
                self.replies[slot] = Answer(TIE, "", {})
            elif candidate is None or (self._against is not None and baseline is None):
                self.replies[slot] = None
            else:
                place = f"item {slot.item}, arm {slot.arm}"
                cases[slot] = Case(slot.item, candidate, place, (slot.arm, slot.repeat), baseline)
        self.replies.update(zip(cases, self._replies_to(list(cases.values())), strict=True))

    def _replies_to(self, cases: list[Case]) -> Sequence[Reply | None]:
        def give_up(message: str) -> None:
            raise InputError(message + _UNSCORABLE)

        if self.scorer.resumes and not self._skips:  # halving would repeat a call that was refused
            return self.scorer.answers(cases, _UNSCORABLE)
        on_failure = self._session.warn if self._skips else give_up
        return _answers_where_possible(self.scorer, cases, on_failure)


def _slices(rows: Iterable[SubmittedRow]) -> Iterator[list[SubmittedRow]]:
    held: list[SubmittedRow] = []
    size = 0
    for row in rows:
        held.append(row)
        size += len(pack(row))
        if size >= _ROW_BYTES_AT_ONCE:
            yield held
            held, size = [], 0
    yield held


def _candidates_in(arm: str, rows: Iterable[SubmittedRow]) -> _Candidates:
    for row in rows:
        if "error" not in row:
            yield SlotName(arm, row["item"], int(row["repeat"])), row.get("candidate", {})


def _answers_where_possible(
    scorer: Scorer, cases: list[Case], on_failure: Callable[[str], None]
) -> list[Reply | None]:
    """The script's replies, with None for each case that it crashes on. Halving finds those."""
    try:
        replies = scorer.replies(cases)
    except ScriptError as error:
        if len(cases) == 1:
            on_failure(f"no score for {error}")
            return [None]
    else:
        if failures := failures_in(cases, replies):
            on_failure(failures)
        return list(replies)
    middle = len(cases) // 2
    halves = cases[:middle], cases[middle:]
    return [
        answer for half in halves for answer in _answers_where_possible(scorer, half, on_failure)
    ]
