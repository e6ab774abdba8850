"""`run`: an attempt is announced before it starts, and a second entry says how it ended."""

from contextlib import suppress

from idkmesh_ledger.core.model.bodies import RunBody, Signed
from idkmesh_ledger.core.model.cohort import Cohort, frozen_cohort
from idkmesh_ledger.core.model.manifests import FILES
from idkmesh_ledger.core.model.track import Track, named_track, track_with
from idkmesh_ledger.core.model.track_state import Run
from idkmesh_ledger.core.rules.kept import (
    BranchEntry,
    note_every_item_exposed,
    note_first_result,
    note_results,
)
from idkmesh_ledger.ledger.format.findings import RefusedError, refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import ATTACHED
from idkmesh_ledger.ledger.verify.roster import public_key


def rule(chain: Chain, entry: Signed[RunBody]) -> None:
    """Start a run or, if the entry has `ends`, end one."""
    body = entry.body
    # 1. It names the cohort's freeze.
    cohort = frozen_cohort(chain, body)
    # 2. Its signer is one of the cohort's runners, if the cohort names any.
    holder = require_runner(cohort, entry.signer)
    if "ends" in body:
        _end(named_track(cohort, body.get("arm")), entry, holder)
        return
    # 3. A run starts only on an open track, and for an arm that exists.
    track = track_with(cohort, body.get("arm"))
    track.require_open("run")
    _start(track, entry, holder)


def _start(track: Track, entry: Signed[RunBody], holder: str) -> None:
    arm = entry.body.get("arm")
    if arm is not None:
        track.arm_number(arm)
    command, runner = entry.body.get("command", []), entry.body.get("runner")
    track.runs.edit()[entry.id] = Run(entry.seq, arm, holder, command, runner=runner)
    tally = track.edit().tally
    tally.first = tally.first or entry.seq
    tally.first_run = tally.first_run or entry.seq


def _end(track: Track, entry: Signed[RunBody], holder: str) -> None:
    body, chain = entry.body, track.chain
    # 4. A run ends once, by the key that started it. That may be after the verdict.
    require_open_run(track, body["ends"], holder)
    # The files of a run that gave no outcomes stay visible this way, and may be redacted.
    for digest in FILES.read(chain, body["files"]).values() if "files" in body else ():
        chain.holdings.hold(digest, ATTACHED, entry.seq)
    run = track.runs.edit()[body["ends"]]
    run.status = body["status"]
    run.end_with_files = body if "files" in body else None


def require_runner(cohort: Cohort, signer: bytes) -> str:
    """Who holds this key. Refuses one that the cohort does not let record.

    A key that was rotated has the same holder as the key that it replaced.
    """
    members = cohort.chain.roster.members
    holder = members[signer.hex()]["holder"]
    named = [public_key(key).hex() for key in cohort.definition.body.get("runners", ())]
    if named and holder not in (members[key]["holder"] for key in named if key in members):
        detail = f"key {fingerprint(signer)} is not one of the runners that {cohort.id} names"
        raise refuse("unauthorized", detail)
    return holder


def require_open_run(track: Track, run_id: str, holder: str) -> Run:
    """The track's run with this id. Refuses one that has ended, or that another holder started."""
    run = track.runs.read().get(run_id)
    if run is None or run.status is not None:
        raise refuse("malformed", f"{run_id} is not an open run of {track.label}")
    if run.holder != holder:
        raise refuse("unauthorized", f"the run {run_id} was started by another key")
    return run


def note_recorded(track: Track, run_id: str) -> None:
    """Note that a run has recorded something, if the track has that run."""
    run = track.runs.read().get(run_id)
    if run and not run.has_recorded:
        track.runs.edit()[run_id].has_recorded = True


def on_branch(kept: BranchEntry[RunBody]) -> None:
    """A run counts as made at the split. A refused one contests its track.

    From rules 2, one that was refused only because the track had closed is recorded instead.
    """
    track = kept.track(kept.body["cohort"], kept.body.get("arm"))
    note_results(kept, track)
    note_first_result(track, kept.split)
    note_every_item_exposed(track, kept.split)
    if not kept.refusal:
        return
    # A second machine may have begun before it heard of our verdict. Its run still counts.
    if track and kept.refusal == "closed" and track.cohort.version.forgives_second_machine:
        with suppress(RefusedError):
            _start(track, kept.entry, require_runner(track.cohort, kept.entry.signer))
            return
    kept.note_conflict(track)
