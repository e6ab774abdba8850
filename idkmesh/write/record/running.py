"""`run`: an entry before the work starts and one when it ends, so that no attempt goes unseen."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from blake3 import blake3

from idkmesh_ledger.core.model.bodies import RunBody
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.core.model.draw import seed_of
from idkmesh_ledger.core.model.track import track_with
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.messages import some
from idkmesh_ledger.readers.results import require_format
from idkmesh_ledger.readers.rows import Options
from idkmesh_ledger.store.errors import InputError, LedgerError
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.user.arguments import Rows, type_checked
from idkmesh_ledger.user.console import StoppedError
from idkmesh_ledger.user.flags import with_hint
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.receipts import OutcomeReceipt, Receipt
from idkmesh_ledger.write.record import recording
from idkmesh_ledger.write.record.collecting import Collector
from idkmesh_ledger.write.record.commands import private_variables, recorded_command
from idkmesh_ledger.write.record.sources import ResultFile
from idkmesh_ledger.write.record.unchanged_files import (
    changes_in,
    check_but_protocol,
    require_frozen_files,
    runner_named,
)
from idkmesh_ledger.write.session import Session, naming

_SEED_DOMAIN = b"idkmesh-ledger/seed/v1\n"
_CHANGED = "the working files changed during the run"


@contextmanager
def _amid_a_run() -> Iterator[None]:
    """Correct the message of a stop, since the start of the run has been written."""
    try:
        yield
    except StoppedError:
        raise StoppedError(
            "stopped; these results were not recorded as outcomes. The run itself is on the record"
        ) from None


class Run:
    """A run that has been announced in the ledger and has not ended."""

    def __init__(
        self, session: Session, cohort: str, freeze: str, entry: str, options: Options, detach: bool
    ) -> None:
        self._session, self._options, self._detach = session, options, detach
        self.cohort, self.freeze = cohort, freeze
        self.id = entry
        self.arm = options.arm
        # 31 bits, which every random number generator accepts.
        self.seed = int.from_bytes(blake3(_SEED_DOMAIN + entry.encode()).digest(4)) >> 1
        self.randomness: str | None = None  # of the cohort's draw, in hex
        session.log.recall(self._take_draw)
        self.exit_code: int | None = None  # set it to have it recorded; not 0 means "failed"
        self.status: str | None = None  # these two are set when the run ends
        self.end: Receipt | None = None
        self.outcomes: list[OutcomeReceipt] = []
        self.start: Receipt | None = None
        self.open_slots: Path | None = None  # in a gate, a JSON Lines file of the slots to fill

    def _take_draw(self, chain: Chain) -> None:
        """Take the draw's randomness, if there is a draw, and from it the frozen arms' seed.

        An author can try entries until one gives a seed that suits, but cannot steer a beacon.
        """
        cohort = get_cohort(chain, self.cohort)
        cohort.require_drawn("run")
        if draw := cohort.state.draw:
            self.randomness = draw.randomness.hex()
            if track_with(cohort, self.arm).joining is None:
                self.seed = seed_of(draw.randomness)

    @property
    def environment(self) -> dict[str, str]:
        """Variables for the program that does the work."""
        drawn = {"IDKMESH_RANDOMNESS": self.randomness} if self.randomness else {}
        return {
            **drawn,
            "IDKMESH_COHORT": self.cohort,
            "IDKMESH_FREEZE": self.freeze,
            "IDKMESH_RUN": self.id,
            "IDKMESH_SEED": str(self.seed),
            "IDKMESH_ARM": self.arm or "",
            **({"IDKMESH_OPEN_SLOTS": str(self.open_slots)} if self.open_slots else {}),
        }

    @type_checked
    def record(self, rows: Rows) -> OutcomeReceipt:
        """Record outcomes now, under this run."""
        with _amid_a_run():
            receipt = recording.append_rows(
                self._session.begin(),
                self.cohort,
                rows,
                self._options,
                run=self.id,
                detach=self._detach,
            )
        self.outcomes.append(receipt)
        return receipt


def _start(
    session: Session,
    cohort_id: str,
    command: Sequence[str],
    arm: str | None,
    converted: list[str],
    runner: str | None,
) -> Receipt:
    words = recorded_command(session, cohort_id, command)
    session.caution(session.leaks.in_value(" ".join(words), "the command"))

    def build(batch: Batch) -> Receipt:
        track = track_with(get_cohort(batch.chain, cohort_id), arm)
        body = RunBody(cohort=cohort_id, freeze=track.cohort.freeze.id, command=words)
        if arm:
            body["arm"] = arm
        if runner:
            body["runner"] = runner
        entry = batch.add("run", body)
        if converted:
            text = f"the run {entry.id} had other line endings than frozen in {some(converted)}"
            batch.add("disclosure", {**track.naming, "text": text})
        return naming(Receipt(), entry)

    receipt = session.commit(build)
    session.log.flush()  # the work may be long, and the run must be visible meanwhile
    return receipt


def _without_leaks(session: Session, cohort_id: str, files: list[ResultFile]) -> dict[str, Blob]:
    """The files that are safe to store, under numbered names. Warns of the others."""
    blobs = {}
    for number, file in enumerate(files, 1):
        name = f"{number}/{file.path.name}"
        try:
            leaks = session.leaks.in_file(file.blob, name, private_variables(session, cohort_id))
        except InputError as error:
            leaks = [str(error)]
        if leaks:
            session.warn(f"a file of this run was not stored: {leaks[0]}")
        else:
            blobs[name] = file.blob
    return blobs


def _end(
    session: Session, run: Run, status: str, detail: str | None, kept: list[ResultFile]
) -> None:
    """Record the end of a run. `kept` are files that gave no outcomes, and are stored with it."""
    blobs = _without_leaks(session, run.cohort, kept)

    def build(batch: Batch) -> Receipt:
        track = track_with(get_cohort(batch.chain, run.cohort), run.arm)
        body = RunBody(cohort=run.cohort, freeze=run.freeze, ends=run.id, status=status)
        if track.later_arm is not None:
            body["arm"] = track.later_arm
        if run.exit_code is not None:
            body["exit_code"] = run.exit_code
        if detail is not None:
            body["detail"] = detail
        if blobs and not track.cohort.is_sealed:
            digests = {name: batch.put(blob) for name, blob in blobs.items()}
            body["files"] = batch.put_manifest(digests)
        if detail == _CHANGED:  # a disclosure, since a claim shows no run's detail
            batch.add("disclosure", {**track.naming, "text": f"{detail} {run.id}"})
        return naming(Receipt(cohort=run.cohort), batch.add("run", body))

    run.end = session.commit(build)
    run.status = status


def _end_after_error(
    session: Session, run: Run, error: BaseException, files: list[ResultFile]
) -> None:
    status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
    # The error's text is never recorded: it may hold a path or a credential.
    is_ours = isinstance(error, LedgerError)
    detail = "its results were not recorded" if is_ours else type(error).__name__
    # A "no" covers the files too: they may hold what the user was asked about.
    kept = [] if isinstance(error, StoppedError) else files
    _end(session, run, status, detail, kept)


def _how_to_rescue(cohort_id: str, files: list[ResultFile], options: Options, detach: bool) -> str:
    words = ["append", "outcome", cohort_id, *(str(file.path) for file in files)]
    for name in ("arm", "item", "repeat", "format"):
        if (value := getattr(options, name)) is not None:
            words += [f"--{name}", str(value)]
    for name, column in options.columns.items():
        words += ["--map", f"{name}={column}"]
    flags = {
        "--detach": detach,
        "--only-missing": options.only_missing,
        "--only-known": options.only_known,
        "--as-is": options.as_is,
    }
    words += [flag for flag, is_set in flags.items() if is_set]
    return (
        "the run was cut short, so its rows were not recorded. To rescue them, delete a last row "
        f"that is not whole, and before the next run do: idkmesh-ledger {shlex.join(words)}"
    )


def _end_after_work(
    session: Session, run: Run, root: StrPath | None, converted: list[str], files: list[ResultFile]
) -> None:
    """Record the end of a run that raised nothing, and whether it left the frozen files alone."""
    try:
        comparison = check_but_protocol(session, run.cohort, root, run.arm)
        changed = changes_in(comparison, converted)
    except InputError as error:  # they could be read before the run
        changed = str(error)
    if changed:
        session.warn(f"{_CHANGED}: {changed}")
    status = "failed" if run.exit_code else "succeeded"
    # Rows that got no score are in no outcome, and must not go unseen.
    kept = files if files and run.outcomes[-1].left_open else []
    _end(session, run, status, _CHANGED if changed else None, kept)


def came_to_its_end(end: RunBody) -> bool:
    """Whether a run and its import were not cut short.

    Such a run stores files only if some of their rows got no score.
    """
    return end.get("detail") in (None, _CHANGED)


def _collect(session: Session, collector: Collector) -> list[ResultFile]:
    files, stale = collector.written()
    if stale:
        session.warn(f"not collected, since this run did not write them: {some(map(str, stale))}")
    return files


def _require_files(run: Run, collect: Sequence[str], files: list[ResultFile]) -> None:
    if collect and not files and not run.exit_code:
        raise InputError(f"the run wrote no file that matches {some(collect)}; check the glob")


def _run_to_replay(chain: Chain, cohort_id: str, arm: str | None, replay: bool) -> str | None:
    """The arm's last run that succeeded, if no other can start. Refuses unless `replay`."""
    track = track_with(get_cohort(chain, cohort_id), arm)
    try:
        track.require_open("run")
    except RefusedError as error:
        runs = [] if track.cohort.is_burned else track.runs.read().items()
        succeeded = {
            run.seq: run_id for run_id, run in runs if (run.arm, run.status) == (arm, "succeeded")
        }
        if not succeeded:
            return None
        if replay:
            return succeeded[max(succeeded)]
        hint = "`replay=True` goes through its last run again, and writes nothing"
        raise refuse(error.code, with_hint(error.findings[0].detail, hint)) from None
    return None


def _replayed(
    session: Session,
    run: Run,
    collector: Collector,
    collect: Sequence[str],
    options: Options,
    detach: bool,
) -> Iterator[Run]:
    """Yield an ended run for the work. The rules refuse any outcome that the ledger lacks."""
    session.warn(
        f"{run.cohort} takes no more runs, so this only replays its last one, with the same seed. "
        "Nothing of it is recorded"
    )
    yield run
    files = _collect(session, collector)
    _require_files(run, collect, files)
    if files:
        receipt = recording.append_files(
            session, run.cohort, files, options, run=run.id, detach=detach
        )
        run.outcomes.append(receipt)
    run.end = session.commit(lambda batch: Receipt(cohort=run.cohort))
    run.status = "replayed"  # never "succeeded", which says that a run is on the record


@contextmanager
def run(
    session: Session,
    cohort_id: str,
    *,
    command: Sequence[str],
    collect: Sequence[str],
    root: StrPath | None,
    options: Options,
    detach: bool,
    clock_skew: str | None,
    any_line_endings: bool,
    replay: bool,
) -> Iterator[Run]:
    """Record a run's start, yield for the work, then record the collected results and the end."""

    def freeze_of_track(chain: Chain) -> tuple[str, int, int]:
        """The id of the freeze, the time at which the track started, and the freeze's rules."""
        cohort = get_cohort(chain, cohort_id)
        freeze = cohort.freeze
        start = track_with(cohort, options.arm).start
        recording.require_options(cohort, options)
        return freeze.id, start.time, freeze.rules

    require_format(options.format)  # now, and not after hours of work
    freeze, frozen_at, rules = session.read(freeze_of_track)
    collector = Collector(collect, frozen_at, session.folder, rules)
    comparison = check_but_protocol(session, cohort_id, root, options.arm)
    converted = session.read(
        lambda chain: require_frozen_files(
            get_cohort(chain, cohort_id), comparison, any_line_endings
        )
    )
    if earlier := session.read(lambda chain: _run_to_replay(chain, cohort_id, options.arm, replay)):
        again = Run(session, cohort_id, freeze, earlier, options, detach)
        yield from _replayed(session, again, collector, collect, options, detach)
        return
    named = runner_named(session, comparison, command)
    started = _start(session, cohort_id, command, options.arm, converted, named)
    active = Run(session, cohort_id, freeze, str(started.entry), options, detach)
    active.start = started
    if session.dry_run:
        active.end = started
        yield active
        return
    files: list[ResultFile] = []
    try:
        try:
            yield active
        finally:
            files = [file._replace(clock_skew=clock_skew) for file in _collect(session, collector)]
        _require_files(active, collect, files)
        if files:
            with _amid_a_run():
                receipt = recording.append_files(
                    session, cohort_id, files, options, run=active.id, detach=detach
                )
            active.outcomes.append(receipt)
    except BaseException as error:
        _end_after_error(session, active, error, files)
        if files and (isinstance(error, KeyboardInterrupt) or active.exit_code):
            session.warn(_how_to_rescue(cohort_id, files, options, detach))
        raise
    _end_after_work(session, active, root, converted, files)
