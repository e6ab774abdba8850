"""For one track: read its files again, run its script again, and note what differs."""

import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from idkmesh_ledger.advice.before_freeze import content_flaws
from idkmesh_ledger.audit.frozen_files import disagreements
from idkmesh_ledger.audit.observed import Observed, ObservedOutcomes, baselines_in
from idkmesh_ledger.audit.reanalysis import has_lost_rows, reanalyse
from idkmesh_ledger.audit.rescoring import Permission, meets_agreement
from idkmesh_ledger.audit.result_files import ResultFiles
from idkmesh_ledger.audit.table.collecting import Collector
from idkmesh_ledger.core.claims.analysis import NOT_RUN, recorded_status
from idkmesh_ledger.core.evaluators.command import code_files, frozen_commands
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.analysis import Numbers, analysis_of
from idkmesh_ledger.core.model.bodies import CalibrationBody, Plan, Signed
from idkmesh_ledger.core.model.manifests import EXAMPLES, Example
from idkmesh_ledger.core.model.slots import ASSERTED, Slot
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.ledger.format.findings import NOT_COMPARABLE, Finding
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.content import Content, full_candidate
from idkmesh_ledger.scripts.answers import Answer, Failure, Reply
from idkmesh_ledger.scripts.frozen import (
    Case,
    denied_on,
    example_case,
    failures_in,
    run_script,
    sample_of,
    suspects,
)
from idkmesh_ledger.scripts.sandbox import enforced, is_narrow
from idkmesh_ledger.scripts.script import OtherPlatformError, Script, ScriptError
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.console import Console

_MAX_FINDINGS = 50


@dataclass
class Rerun:
    """What was done again for one cohort, and what was not."""

    cohort: str
    examples: int = 0
    scores: int = 0  # computed again; a reported score is only read again, and is not counted
    files: int = 0  # the cohort file, items, keys and result files that were read again
    verdict: bool = False
    not_rerun: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)  # the frozen files that its script may run
    sandbox: list[str] = field(default_factory=list)  # what was enforced, if it ran confined
    differing: int = 0  # examples and scores that came out otherwise, within `agreement` or not
    arm: str | None = None  # the later arm, if this is about one
    analysis: Numbers | None = None  # what its analysis gave here


class _RecordedScore(NamedTuple):
    seq: int
    score: float
    slot: Slot | None  # None for a calibration example, which keeps no values


class Reproducer:
    """Fills in `rerun` and `findings` for one track. `by_track` has every track's outcomes."""

    def __init__(
        self,
        track: Track,
        by_track: dict[int, ObservedOutcomes],
        calibrations: list[Signed[CalibrationBody]],
        permission: Permission,
        console: Console,
    ) -> None:
        self.track, self._cohort, self._chain = track, track.cohort, track.chain
        self._evaluator = evaluator_of(track.cohort)
        self._permission, self._console = permission, console
        self._by_track = by_track
        self._outcomes = by_track[track.number]
        self._calibrations = [] if track.joining else calibrations
        has_verdict = track.state.verdict is not None
        self.rerun = Rerun(track.cohort.id, verdict=has_verdict, arm=track.later_arm)
        self.findings: list[Finding] = []
        self.warnings: list[str] = []  # flaws that the freeze did not put on the record
        self.other_scores: dict[Slot, float] = {}  # our score, where a score or a value differs
        self.got_the_numbers = False  # its analysis ran again, and agreed with the verdict

    @property
    def got_every_score(self) -> bool:
        """Whether the track's script ran again on every candidate, and agreed with the ledger."""
        scored = self._outcomes.scored.total()
        ran = self._evaluator.runs_script and not self.rerun.differing
        return ran and not self.findings and 0 < scored == self.rerun.scores

    def _add_finding(self, code: str, seq: int | None, detail: str) -> None:
        if len(self.findings) < _MAX_FINDINGS:
            self.findings.append(Finding(code, seq, f"{self.track.label}: {detail}"))

    def _note_skipped(self, count: int, what: str) -> None:
        if count:
            self.rerun.not_rerun.append(f"{count:,} {what}")

    def list_code(self) -> None:
        """Tell the reader which command and frozen files would be run, before any is."""
        cohort = self._cohort
        if self.track.joining or not frozen_commands(cohort):
            return
        self.rerun.code = code_files(cohort)
        if evaluator_of(cohort).runs_script:
            self._console.note(f"{cohort.id} is scored by: {shlex.join(cohort.plan['command'])}")
        if analysis := cohort.definition.analysis:
            self._console.note(f"{cohort.id} is analysed by: {shlex.join(analysis['command'])}")
        for path in self.rerun.code:
            self._console.note(f"  frozen file, to read with `cat`: {path}")

    def run_analysis(self, collector: Collector) -> None:
        """Run the track's analysis again, if its verdict rests on one. `collector` has its rows."""
        track, verdict = self.track, self.track.state.verdict
        if verdict is None or analysis_of(track) is None or recorded_status(track) == NOT_RUN:
            return
        self.rerun.verdict = False  # until the numbers that it rests on are got again
        if needs := self._permission.lacks(Plan()):
            self.rerun.not_rerun.append(f"the analysis, which needs {needs}")
            return
        if has_lost_rows(track):
            self.rerun.not_rerun.append("the analysis, since a candidate in its rows was redacted")
            return
        is_confined = self._permission.confines(self._console, is_guarded=True)
        result = reanalyse(track, collector, is_confined=is_confined)
        self.rerun.analysis = result.numbers
        self.rerun.verdict = result.numbers is not None
        self.rerun.sandbox = self.rerun.sandbox or list(result.sandbox)
        if result.fault:
            code, detail = result.fault
            self._add_finding(code, verdict.seq, detail)
        if result.unsettled:
            self.rerun.not_rerun.append(result.unsettled)
        self.got_the_numbers = not (self.findings or result.unsettled)

    def run(self) -> None:
        """Do again all that the ledger and the reader's permission allow."""
        cohort = self._cohort
        if cohort.is_mesh:
            self._count_examples()
            self._judge_attempts()
            return
        content = Content(cohort)
        if cohort.is_sealed:
            self.rerun.not_rerun.append("whatever needs the sealed files, until the reveal")
        elif not self.track.joining:
            self._compare_definition(content)
        self._compare_detached()
        files = ResultFiles(self.track, self._by_track, self._add_finding)
        files.read_again(content)
        self.rerun.files += files.read
        self._note_skipped(files.withheld, "result files that were redacted or left out")
        compared = files.compared
        scored = self._outcomes.scored.total()
        if evaluator_of(cohort).is_reported:
            self._note_skipped(scored - compared, "reported scores, with no stored file to compare")
            self._note_skipped(
                compared, "reported scores, which were only compared with their files"
            )
        elif cohort.definition.key is not None:
            self._count_examples()
            self.rerun.scores = scored
        elif not cohort.is_sealed:
            answered = [observed for observed in self._outcomes.all if "error" not in observed.body]
            self._run_script(content, answered)

    def _compare_detached(self) -> None:
        """Check each detached candidate against the part in its entry, which the rules score."""
        for observed in self._outcomes.detached():
            outcome = observed.outcome
            whole = full_candidate(self._chain, outcome)
            if whole is not None and not outcome.candidate.items() <= whole.items():
                detail = f"the candidate for item {outcome.item} is not the one in its object"
                self._add_finding("source-mismatch", observed.seq, detail)

    def _count_examples(self) -> None:
        """Count the open examples: the audit has just run the built-in evaluators on them."""
        revealed = self._cohort.opened_examples.read()
        for entry in self._calibrations:
            for example in EXAMPLES.read(self._chain, entry.body["examples"]):
                if "sealed" not in example or example["sealed"] in revealed:
                    self.rerun.examples += 1

    def _judge_attempts(self) -> None:
        from idkmesh_ledger.core.evaluators.patch import assess

        lacking = 0
        for observed in self._outcomes.all:
            _, right, judgement = assess(self._cohort, observed.outcome)
            if judgement is None:
                lacking += 1
                continue
            self.rerun.scores += 1
            if right.score != observed.outcome.score:
                detail = f"the opened plan scores {right.item} {right.score}"
                self._add_finding("wrong-score", observed.seq, detail)
        self._note_skipped(lacking, "scores whose patch is absent or whose plan is hidden")

    def _compare_definition(self, content: Content) -> None:
        cohort = self._cohort
        for cause in disagreements(cohort, content):
            self._add_finding("source-mismatch", cohort.state.seq, cause)
        self.rerun.files += 1 + len(content.inputs["items"])  # the first is the cohort file
        if cohort.definition.key is not None:
            self.rerun.files += 1
        if freeze := cohort.state.freeze:
            on_record = freeze.body.get("warnings", ())
            self.warnings += [
                f"{cohort.id}: {flaw}"
                for flaw in content_flaws(cohort, content)
                if not any(map(flaw.startswith, on_record))
            ]

    def _script_examples(self) -> tuple[list[tuple[int, Example]], int]:
        """The script's examples in the clear, and how many were for earlier drafts."""
        cohort = self._cohort
        revealed = cohort.opened_examples.read()
        examples: list[tuple[int, Example]] = []  # each with the seq of its calibration
        lost = 0
        for entry in self._calibrations:
            for example in EXAMPLES.read(self._chain, entry.body["examples"]):
                clear = revealed.get(example["sealed"]) if "sealed" in example else example
                if clear is None or entry.body["definition"] != cohort.definition.digest:
                    lost += 1
                else:
                    examples.append((entry.seq, {**clear, "score": example["score"]}))
        return examples, lost

    def _run_script(self, content: Content, scored: list[Observed]) -> None:
        cohort = self._cohort
        examples, lost = self._script_examples()
        self._note_skipped(lost, "calibration examples of earlier drafts")
        if needs := self._permission.lacks(cohort.plan):
            self._note_skipped(len(examples), f"calibration examples, which need {needs}")
            self._note_skipped(len(scored), f"scores, which need {needs}")
            return
        try:
            cases = [example_case(cohort.plan, example) for _, example in examples]
        except InputError as error:
            self._add_finding("not-reproduced", None, str(error))
            return
        recorded_scores = [_RecordedScore(seq, example["score"], None) for seq, example in examples]
        against = cohort.plan.get("against")
        baselines = baselines_in(cohort, self._by_track[cohort.number].all)
        ties = 0  # the rules have checked these
        for observed in scored:
            outcome = observed.outcome
            slot = self.track.slot_for(outcome)
            candidate = full_candidate(self._chain, outcome)
            baseline = baselines.get((outcome.item, outcome.repeat))
            recorded = self.track.slots.tries(slot)[-1]
            has_baseline = against is None or baseline is not None
            if outcome.arm == against:
                ties += 1
            elif candidate is not None and has_baseline and recorded.status == ASSERTED:
                place = f"item {outcome.item}, arm {outcome.arm}"
                cases.append(Case(outcome.item, candidate, place, None, baseline))
                recorded_scores.append(_RecordedScore(observed.seq, recorded.score, slot))
        left_out = len(examples) + len(scored) - len(cases) - ties
        self._note_skipped(left_out, "candidates that were redacted or unscored")
        self.rerun.scores = ties
        if cases:
            self._score_again(content, cases, recorded_scores, len(examples))

    def _score_again(
        self,
        content: Content,
        cases: list[Case],
        recorded_scores: list[_RecordedScore],
        examples: int,
    ) -> None:
        """Run the script and compare its answers. The first `examples` cases are examples."""
        script = self._permission.script(content, self._console)
        replies = self._replies(script, content, cases)
        if replies is None:
            return
        if failures := failures_in(cases, replies):
            self._add_finding(NOT_COMPARABLE, None, f"{failures}. Try again")
        are_scored = [isinstance(reply, Answer) for reply in replies]
        self.rerun.examples = sum(are_scored[:examples])
        self.rerun.scores += sum(are_scored[examples:])
        differences = list(map(self._difference, recorded_scores, replies))
        same = [difference is None for difference in differences]
        self.rerun.differing = same.count(False)
        differing = [at for at, difference in enumerate(differences) if difference]
        for at in differing:
            slot, reply = recorded_scores[at].slot, replies[at]
            if slot is not None and isinstance(reply, Answer):
                self.other_scores[slot] = reply.score
        if meets_agreement(content.plan, same[:examples], same[examples:]):
            return
        first = f"{cases[differing[0]].place} {differences[differing[0]]}"
        how_many = f"{len(differing):,} of {len(cases):,} differ"
        if "against" in content.plan and self.track.conflicts:
            cause = "They may have been judged against the baselines of a forked branch"
            self._add_finding(NOT_COMPARABLE, None, f"{how_many}: {first}. {cause}")
            return
        sample = [(cases[at], recorded_scores[at]) for at in sample_of(differing)]
        if doubt := self._doubt_of_sandbox(script, content, sample):
            self._add_finding(NOT_COMPARABLE, None, f"{how_many} in the sandbox: {first}. {doubt}")
            return
        for at in differing:
            detail = f"{cases[at].place} {differences[at]}"
            self._add_finding("wrong-score", recorded_scores[at].seq, detail)

    def _replies(self, script: Script, content: Content, cases: list[Case]) -> list[Reply] | None:
        """The script's reply to each case. None, with a finding, if it gave none."""
        self.rerun.sandbox = enforced(script) if script.is_confined else []

        def progress(batch: range, _: object) -> None:
            self._console.progress("scoring", batch.stop, len(cases))

        try:
            return run_script(script, content, cases, progress)
        except OtherPlatformError as error:
            self.rerun.sandbox = []
            self._add_finding(NOT_COMPARABLE, None, str(error))
        except ScriptError as error:
            if denials := denied_on(script, content, suspects(error, cases)):
                self._add_finding(NOT_COMPARABLE, None, f"{error}\n{denials}. {self._way_on}")
            else:
                self._add_finding("not-reproduced", None, str(error))
        except InputError as error:
            self._add_finding("not-reproduced", None, str(error))
        return None

    @property
    def _way_on(self) -> str:
        if self._evaluator.is_guarded:
            return "Its author may have had another sandbox or none, so this shows nothing"
        return "Its author had no sandbox. Read it, and pass --allow-exec without --sandbox"

    def _doubt_of_sandbox(
        self, script: Script, content: Content, sample: list[tuple[Case, _RecordedScore]]
    ) -> str | None:
        """Why the sandbox alone may explain these different scores, in words. None if it cannot."""
        cases = [case for case, _ in sample]
        if denials := denied_on(script, content, cases):
            return f"{denials}. {self._way_on}"
        # The other way round: the author's sandbox may have denied what ours allows.
        is_roomy = script.is_confined and not is_narrow(script)
        if not is_roomy or not self._evaluator.is_guarded or script.network:
            return None
        with suppress(ScriptError):
            replies = run_script(replace(script, is_narrow=True), content, cases)
            if not any(map(self._difference, (recorded for _, recorded in sample), replies)):
                return "They agree in a sandbox without namespaces, which its author may have had"
        return None

    def _difference(self, recorded: _RecordedScore, answer: Reply) -> str | None:
        if isinstance(answer, Failure):  # which says nothing of the recorded score
            return None
        if answer.score != recorded.score:
            return f"is recorded as {recorded.score}, and scores {answer.score}"
        for name, value in answer.values.items():
            if recorded.slot is not None and not self.track.slots.has_value(
                recorded.slot, name, value
            ):
                return f"is recorded with another {shown(name)} than the script's {shown(value)}"
        return None
