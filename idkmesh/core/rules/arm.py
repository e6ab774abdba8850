"""`arm`: a later arm joins a frozen cohort, as a track of its own."""

from idkmesh_ledger.core.criteria.language.labels import PASS
from idkmesh_ledger.core.model.bodies import ArmBody, JoiningBody, Signed
from idkmesh_ledger.core.model.cohort import Cohort, find_cohort, frozen_cohort
from idkmesh_ledger.core.model.definition import amendable_digests
from idkmesh_ledger.core.model.manifests import FILES
from idkmesh_ledger.core.model.track import Track, add_later_track, find_later_track
from idkmesh_ledger.core.rules.cohort import MAX_SLOTS
from idkmesh_ledger.core.rules.files import hold_for_good, require_plain_paths
from idkmesh_ledger.core.rules.kept import BranchEntry
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.messages import shown, some

MAX_LATER_ARMS = 10_000


def rule(chain: Chain, entry: Signed[ArmBody]) -> None:
    """Add the arm's track. Its order is judged from this entry on."""
    body = entry.body
    # 1. It names the cohort's freeze.
    cohort = frozen_cohort(chain, body)
    # 2 to 4. A contest takes only submissions.
    if cohort.is_contest:
        raise refuse("closed", f"{cohort.id} is a contest, which an arm joins only by `submit`")
    require_room(cohort, body["arm"])
    # 5. Its own files have plain paths, none of which the cohort froze or sealed.
    files = FILES.read(chain, body["files"]) if "files" in body else {}
    require_plain_paths(files)
    definition = cohort.definition
    shared = {*definition.paths, *amendable_digests(definition.body)}
    if taken := files.keys() & shared:
        raise refuse(
            "already-frozen",
            f"{cohort.id} froze or sealed {some(sorted(taken))} for every arm. Give the arm's own "
            "files other paths",
        )
    # 6.
    if "baseline" in body:
        _require_baseline(cohort, body["baseline"])
    hold_for_good(chain, files, entry.seq)
    add_later_track(cohort, entry, files, baseline=body.get("baseline"), commit=body.get("commit"))


def _require_baseline(cohort: Cohort, name: str) -> None:
    from idkmesh_ledger.core.verdicts.compiling import reads_base  # slow to load

    # 6. The cohort's rule reads `base`, and the baseline is a frozen arm or one that passed.
    if not reads_base(cohort):
        detail = f"nothing in the later_arms of {cohort.id} reads `base`, so it takes no baseline"
        raise refuse("bad-baseline", detail)
    if name in cohort.definition.arms:
        return
    track = find_later_track(cohort, name)
    if track is None:
        cause = f"{cohort.id} has no arm {shown(name)}"
    elif track.verdict != PASS:
        cause = f"{track.label} has {track.verdict or 'no verdict'}"
    else:
        return
    raise refuse("bad-baseline", f"{cause}. A baseline is a frozen arm, or a later one that passed")


def require_room(cohort: Cohort, name: str) -> None:
    """Refuse a later arm if the cohort is closed to it, is full, or has an arm of this name."""
    # 2. The cohort is a table's, is not burned, and awaits no draw. It may be concluded.
    if cohort.is_mesh:
        raise refuse("malformed", f"{cohort.id} is an IDKMesh cohort, whose tasks fix their arms")
    if cohort.is_burned:
        raise refuse("closed", f"{cohort.id} is burned and takes no arm")
    cohort.require_drawn("later arm")
    # 3. The name is new to the cohort.
    if _is_taken(cohort, name):
        detail = f"{cohort.id} already has an arm {shown(name)}, and nothing replaces an arm"
        raise refuse("duplicate-arm", f"{detail}. Choose another name")
    # 4. The cohort stays within the limits.
    later_arms = len(cohort.later_arms.read()) + 1
    arms = len(cohort.definition.arms) + later_arms
    slots = arms * cohort.items.count * cohort.definition.repeats
    if later_arms > MAX_LATER_ARMS or slots > MAX_SLOTS:
        limits = f"{MAX_LATER_ARMS:,} later arms and {MAX_SLOTS:,} slots"
        raise refuse("malformed", f"{cohort.id} is full: the limits are {limits}")


def _is_taken(cohort: Cohort, name: str) -> bool:
    return name in cohort.definition.arms or name in cohort.later_arms.read()


def on_branch(kept: BranchEntry[JoiningBody]) -> Track | None:
    """A refused arm contests the later arm of its name, unless both joined in the same words.

    Gives that later arm's track, if there is one.
    """
    cohort = find_cohort(kept.chain, kept.body["cohort"])
    # A refused arm still gets a track, so that its entries contest that and not the frozen arms.
    if cohort and kept.refusal and _could_join(cohort, kept):
        add_later_track(cohort, kept.entry, files={})
    track = find_later_track(cohort, kept.body["arm"]) if cohort else None
    is_same = track and track.joining and track.joining.body == kept.body
    if kept.refusal and not (kept.refusal == "duplicate-arm" and is_same):
        kept.note_conflict(track)
    return track


def _could_join(cohort: Cohort, kept: BranchEntry[JoiningBody]) -> bool:
    return (
        cohort.takes_later_arms
        and cohort.is_frozen
        and cohort.freeze.id == kept.body["freeze"]
        and kept.entry.signer.hex() in kept.chain.roster.members
        and not _is_taken(cohort, kept.body["arm"])
    )
