"""`gate`: announce an arm, run it, record it and conclude it, going on from wherever it stands.

Each step is a commit of its own, and the ledger alone says which is next. So any call can finish
what another began.
"""

import json
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from idkmesh_ledger.core.criteria.language import later, reads
from idkmesh_ledger.core.criteria.language.labels import PASS
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.bodies import ArmBody
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.core.model.slots import Slot
from idkmesh_ledger.core.model.track import FROZEN, Track, named_track
from idkmesh_ledger.core.verdicts.columns import TrackArm
from idkmesh_ledger.core.verdicts.compiling import criterion_of
from idkmesh_ledger.core.verdicts.deciding import (
    arms_read,
    arms_ruled_on,
    as_recorded,
    baseline_of,
    reads_sealed,
)
from idkmesh_ledger.core.verdicts.last_tries import LastTries
from idkmesh_ledger.core.verdicts.scenarios import Selection, errored_slots
from idkmesh_ledger.core.verdicts.what_if import could_differ
from idkmesh_ledger.ledger.format.findings import RefusedError, needs_upgrade, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.messages import count
from idkmesh_ledger.readers.results import require_format
from idkmesh_ledger.readers.rows import Options
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.close import concluding
from idkmesh_ledger.write.git import checked_out_commit
from idkmesh_ledger.write.receipts import ArmReceipt, GateReceipt, Receipt, VerdictReceipt
from idkmesh_ledger.write.record import joining, left_open, running
from idkmesh_ledger.write.record.commands import recorded_command, required_program
from idkmesh_ledger.write.record.unchanged_files import require_frozen_files
from idkmesh_ledger.write.record.uncommitted import Uncommitted
from idkmesh_ledger.write.record.work_environment import inherited_environment
from idkmesh_ledger.write.session import Session
from idkmesh_ledger.write.status import open_slots
from idkmesh_ledger.write.working_files import compare

Work = Callable[[running.Run], int | None]  # does one run's work, and gives its exit code


@dataclass(frozen=True)
class Trial:
    """What a gate is asked to try."""

    cohort: str
    arm: joining.NewArm
    command: Sequence[str]
    collect: Sequence[str]
    options: Options
    root: StrPath | None
    detach: bool


class _Progress(NamedTuple):
    """Where the arm stands."""

    is_concluded: bool
    waiting_for: str | None  # what could still change the verdict, in words
    needs_run: bool = False  # whether the arm's own command could supply that


class _KilledError(Exception):
    """Ends a run whose files may stop in the middle of a row."""


def as_program(command: Sequence[str]) -> Work:
    """The work of starting this command and waiting for it."""
    program = required_program(command)

    def work(run: running.Run) -> int:
        environment = inherited_environment() | run.environment
        try:
            return subprocess.run([program, *command[1:]], env=environment, check=False).returncode
        except OSError as error:
            raise InputError(f"cannot start {command[0]}: {error.strerror}") from None

    return work


class Gate:
    """One call of `gate`. It calls `anchor` after the announcement and after the verdict."""

    def __init__(
        self,
        session: Session,
        trial: Trial,
        work: Work,
        anchor: Callable[[ArmReceipt | VerdictReceipt], None],
    ) -> None:
        self._session, self._trial, self._work, self._anchor = session, trial, work, anchor
        self._receipt = GateReceipt(cohort=trial.cohort, arm=trial.arm.name)
        self._command = recorded_command(session, trial.cohort, trial.command)
        self._unscored = 0  # rows that the script left open in this call

    def call(self) -> GateReceipt:
        """Take the arm as far as one run of the command can."""
        require_format(self._trial.options.format)
        announced = self._announce()
        if self._session.dry_run and announced.written:
            return self._receipt
        progress = self._session.read(self._progress)
        if progress.needs_run and not self._session.dry_run and self._score_open_rows():
            progress = self._session.read(self._progress)
        if progress.needs_run and not self._session.dry_run:
            self._run()
            progress = self._session.read(self._progress)
        if progress.waiting_for is None:
            self._conclude()
        self._receipt.waiting_for = progress.waiting_for
        self._session.read(lambda chain: self._describe(self._track(chain)))
        return self._receipt

    def _track(self, chain: Chain) -> Track:
        return named_track(get_cohort(chain, self._trial.cohort), self._trial.arm.name)

    def _add(self, step: Receipt) -> None:
        """Count a step's entries on the gate's own receipt."""
        receipt = self._receipt
        receipt.written += step.written
        receipt.size, receipt.head, receipt.dry_run = step.size, step.head, step.dry_run
        receipt.warnings = list(dict.fromkeys([*receipt.warnings, *step.warnings]))
        if step.entry:
            receipt.entry, receipt.seq = step.entry, step.seq

    # 1. Announce the arm, unless this very trial was announced before.

    def _announce(self) -> ArmReceipt:
        session, trial = self._session, self._trial
        version = session.read(lambda chain: get_cohort(chain, trial.cohort).version)
        if not version.has_gates:
            raise needs_upgrade("gate", version.number)
        arm = trial.arm._replace(commit=checked_out_commit(trial.collect, session.folder))
        uncommitted = Uncommitted(trial.command, trial.collect, arm.commit)

        def vet(track: Track, body: ArmBody, is_new: bool) -> None:
            uncommitted.require_none(track)
            if not is_new:
                uncommitted.require_unedited(track)
            self._vet(track, body)
            for warning in uncommitted.warnings(track):
                session.warn(warning)

        receipt = joining.append_arm(session, trial.cohort, arm, trial.root, vet)
        self._anchor(receipt)
        self._add(receipt)
        return receipt

    def _vet(self, track: Track, body: ArmBody) -> None:
        """Refuse a trial that differs from its announced arm, or that could reach no verdict.

        This runs inside the announcement's commit, so that a refusal leaves no arm.
        """
        assert track.joining
        announced = dict(track.joining.body)
        for field in ("commit", "baseline", "model", "files"):
            if announced.get(field) != body.get(field):
                was, now = announced.get(field, "none"), body.get(field, "none")
                raise self._taken(track, f"another {field}: {was}, and not {now}")
        self._require_same_command(track)
        if track.state.verdict is None or track.cohort.is_burned:
            track.require_open("run")
            _require_decidable(track)
            comparison = compare(
                self._session, track.chain, track.cohort.id, self._trial.root, track.later_arm
            )
            require_frozen_files(track.cohort, comparison, any_line_endings=False)
        self._describe(track)

    def _require_same_command(self, track: Track) -> None:
        if track.tally.outcomes and not track.runs.read():
            raise self._taken(track, "outcomes, and no run")
        for run in track.runs.read().values():
            if run.command != self._command:
                raise self._taken(track, f"another command, which `show {run.seq}` gives")

    def _taken(self, track: Track, difference: str) -> RefusedError:
        detail = f"{track.label} is on the record with {difference}"
        return refuse("duplicate-arm", f"{detail}. Nothing replaces an arm, so choose another name")

    # 2. Run the command once, if that could change the verdict.

    def _progress(self, chain: Chain) -> _Progress:
        track = self._track(chain)
        self._require_same_command(track)
        if track.state.verdict:
            return _Progress(True, None)
        if self._unscored:
            rows = count(self._unscored, "row")
            return _Progress(False, f"{rows} that the script could not score")
        if missing := _missing_from(TrackArm(track, self._trial.arm.name)):
            return _Progress(False, f"{count(missing, 'outcome')} missing", needs_run=True)
        return _progress_of_retries(track)

    def _score_open_rows(self) -> bool:
        """Ask the script again about the rows that earlier runs left open. False if none did."""
        session, trial = self._session, self._trial
        of_runs = session.read(lambda chain: left_open.files_left_open(self._track(chain)))
        for files in of_runs:
            step = left_open.record_again(session, trial.cohort, files, trial.options, trial.detach)
            self._unscored += step.left_open
            self._add(step)
        return bool(of_runs)

    def _run(self) -> None:
        session, trial, runs = self._session, self._trial, list[running.Run]()
        try:
            with (
                tempfile.TemporaryDirectory() as folder,
                running.run(
                    session,
                    trial.cohort,
                    command=trial.command,
                    collect=trial.collect,
                    root=trial.root,
                    options=trial.options,
                    detach=trial.detach,
                    clock_skew=None,
                    any_line_endings=False,
                    replay=False,
                ) as run,
            ):
                runs.append(run)
                run.open_slots = Path(folder, "open-slots.jsonl")
                session.read(lambda chain: _write_open_slots(self._track(chain), run.open_slots))
                run.exit_code = self._receipt.exit_code = self._work(run)
                if (run.exit_code or 0) < 0:
                    raise _KilledError
        except _KilledError:
            pass
        except RefusedError as error:
            # Another call of the same trial may have concluded it meanwhile.
            if error.code != "closed" or not session.read(self._progress).is_concluded:
                raise
        for run in runs:
            self._receipt.run = run.id
            self._unscored += sum(step.left_open for step in run.outcomes[-1:])
            for step in filter(None, [run.start, *run.outcomes, run.end]):
                self._add(step)

    # 3. Conclude, or give the verdict that is on the record.

    def _conclude(self) -> None:
        cohort, arm = self._trial.cohort, self._trial.arm.name
        # Step 2 has found that no retry could change the verdict.
        verdict = concluding.verdict(self._session, cohort, None, arm, warns_of_retries=False)
        self._anchor(verdict)
        self._add(verdict)
        receipt = self._receipt
        receipt.verdict, receipt.result = verdict.verdict, verdict.result
        receipt.cautions, receipt.anchor = verdict.cautions, verdict.anchor
        receipt.passed = verdict.verdict == PASS and verdict.order != "retrospective"

    def _describe(self, track: Track) -> None:
        assert track.joining
        receipt, baseline = self._receipt, baseline_of(track)
        receipt.commit = track.joining.commit
        receipt.baseline = baseline.name if baseline else None
        receipt.order, receipt.missing = track.order, track.missing
        receipt.errors = track.tally.errored
        receipt.attempts = len(track.runs.read())
        receipt.tried = len(track.cohort.later_arms.read())


def _require_decidable(track: Track) -> None:
    """Refuse a trial that no run could bring to a PASS."""
    cohort = track.cohort
    if not any(PASS in labels for labels in reads.labels(criterion_of(track))):
        raise InputError(
            f"{cohort.id} has no rule that gives a later arm a PASS. Freeze a cohort with "
            "pass_if under [criterion.later_arms]"
        )
    if reads_sealed(track) or evaluator_of(cohort).awaits_reveal(cohort):
        raise refuse("still-sealed", f"{cohort.id} is sealed, so a gate could reach no verdict")
    for name, arm in arms_read(track).items():
        if name != later.NEW and (lacking := _missing_from(arm)):
            detail = f"the rule reads arm {arm.name!r}, which lacks {count(lacking, 'outcome')}"
            raise refuse("incomplete", f"{detail}. Run that one first")


def _missing_from(arm: TrackArm) -> int:
    """How many of one arm's slots are empty, apart from those of voided items."""
    if not arm.track.missing:
        return 0
    voids, slots = as_recorded(arm.track).without, arm.track.slots
    filled = sum(slot.position not in voids for slot, _ in slots.filled(arm.number))
    return (arm.track.cohort.item_count - len(voids)) * slots.repeats - filled


def _progress_of_retries(track: Track) -> _Progress:
    """Whether to wait for retries of errors, since they could change the verdict.

    A baseline's errors count too, since they make any arm look better beside it.
    """
    counts = {name: _retries_left(arm) for name, arm in arms_ruled_on(track).items()}
    arms = {name: arm for name, arm in arms_ruled_on(track).items() if counts[name]}
    if not could_differ(track, {name: _with_tries_left(arm.track) for name, arm in arms.items()}):
        return _Progress(False, None)
    effect = "with tries left, which could change the verdict"
    if later.NEW in arms:
        return _Progress(False, f"{count(counts[later.NEW], 'error')} {effect}", needs_run=True)
    name, arm = next(iter(arms.items()))
    errors = f"{count(counts[name], 'error')} of arm {arm.name!r}"
    return _Progress(False, f"{errors} {effect} (`run` that arm again)")


def _with_tries_left(track: Track) -> Selection:
    def with_tries_left(tries: LastTries) -> list[Slot]:
        errored = errored_slots(tries)
        return [slot for slot in errored if track.takes_another(track.slots.tries(slot))]

    return with_tries_left


def _retries_left(arm: TrackArm) -> int:
    """How many of one arm's errors can still be tried again."""
    track = arm.track
    if not track.tally.retries_left or track.stage != FROZEN or track.is_closed_by_reveal:
        return 0
    return len(arm.slots_in(_with_tries_left(track)))


def _write_open_slots(track: Track, path: Path | None) -> None:
    assert path
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(slot) + "\n" for slot in open_slots(track))
