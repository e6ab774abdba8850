"""What the manifest of a result file does to its track's claim. None of it changes a verdict."""

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.manifests import Source
from idkmesh_ledger.core.model.stored_files import stored_file
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.ledger.format.times import iso_time, moment
from idkmesh_ledger.ledger.verify.holdings import ATTACHED
from idkmesh_ledger.messages import some

CLOCK_SKEW = 300_000_000  # microseconds allowed between one machine's clock and another's


def note_source(track: Track, source: Source, seq: int, is_from_run: bool) -> None:
    """Hold the stored files, and note their flags, cautions, settings and date."""
    for file in filter(None, [stored_file(source), *source.get("companions", {}).values()]):
        track.chain.holdings.hold(file, ATTACHED, seq)
        if evaluator_of(track.cohort).is_reported:
            track.note_evidence(file)
    for flag in source.get("flags", ()):
        flagged = f"{source['name']} was {flag}"
        if flagged not in track.state.flags:
            track.edit().flags.append(flagged)
    note_reading(track, source)
    if "undrawn" in source and track.state.ran_undrawn_at is None:
        track.edit().ran_undrawn_at = seq
    if "started" in source:
        note_date(track, int(source["started"]), source["name"], source, is_from_run)


def note_reading(track: Track, source: Source) -> None:
    """Put on the claim what the file's reader found."""
    for caution in source.get("cautions", ()):
        track.note_caution(caution["code"], caution["detail"])
    if left_out := source.get("left_out"):
        track.note_caution(
            "rows-left-out",
            f"{source['name']} filled only the open slots, and {left_out:,} of its rows were "
            "left out for differing from the outcomes already recorded",
        )
    if "as_is" in source:
        detail = f"{source['name']} was recorded as it is, unchecked for a misread column"
        track.note_caution("recorded-as-is", detail)
    for detail in varied_settings(track, source):
        track.note_caution("settings-differ", detail)
    for arm, settings in source.get("settings", {}).items():
        for name, value in settings.items():
            track.settings_of(arm).edit().setdefault(name, value)


def varied_settings(track: Track, source: Source) -> list[str]:
    """How a file's settings differ from the first that each of its arms had, in words."""
    found = []
    for arm, settings in source.get("settings", {}).items():
        first = track.settings_of(arm).read()
        if changed := sorted(name for name, new in settings.items() if first.get(name, new) != new):
            earlier = f"an earlier result file of arm {arm}"
            found.append(f"{source['name']} differs from {earlier} in {some(changed)}")
    return found


def note_date(track: Track, date: int, what: str, source: Source | None, is_from_run: bool) -> None:
    """Note when results were begun. A clock can take the claim of order away, never grant it."""
    if track.cohort.version.forgives_clocks:
        if source and "clock_skew" in source:
            dated = f"{what} is dated {iso_time(moment(date))}"
            track.note_caution("date-disputed", f"{dated}; its signer says: {source['clock_skew']}")
            return
        if is_from_run:
            date += CLOCK_SKEW
    if date < track.start.time:
        since = "the arm was announced" if track.joining else "the freeze"
        track.make_retrospective(f"{what} dates from before {since}")
    if track.state.earliest_date is None or date < track.state.earliest_date:
        track.edit().earliest_date = date
