"""The numbers that an analysis script gives, as a verdict states them."""

from idkmesh_ledger.core.model.bodies import Analysis, VerdictBody
from idkmesh_ledger.core.model.track import Track

Numbers = dict[str, float | None]  # by name. None is undefined


def analysis_of(track: Track) -> Analysis | None:
    """The script that analyses this track. Only the frozen arms have one."""
    return None if track.joining else track.cohort.definition.analysis


def numbers_in(track: Track, verdict: VerdictBody) -> Numbers | None:
    """What a verdict says that the track's analysis gave.

    None if there is no analysis, or the verdict is `incomplete`: the script then failed, or was
    never run for want of outcomes.
    """
    analysis = analysis_of(track)
    if analysis is None or "incomplete" in verdict:
        return None
    stated = {name: verdict["values"].get(name) for name in analysis["gives"]}
    return {name: None if value is None else float(value) for name, value in stated.items()}


def recorded_numbers(track: Track) -> Numbers | None:
    """The analysis's numbers in the track's recorded verdict. None before it has a verdict."""
    verdict = track.state.verdict
    return numbers_in(track, verdict.body) if verdict else None
