"""The cohort file's `[draw]`: what is drawn, which an entry freezes, and when."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from idkmesh_ledger import schemas
from idkmesh_ledger.core.model.bodies import DrawTerms
from idkmesh_ledger.core.model.draw import stratum_of
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.messages import count, shown, some
from idkmesh_ledger.readers.settings import parse_settings
from idkmesh_ledger.readers.tables.values import Fields
from idkmesh_ledger.store.errors import InputError

_USUAL_WAIT = "10m"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LONGEST_WAIT = 365 * _SECONDS["d"]
_DURATION = re.compile(r"([0-9]{1,8}) ?([smhd])")


class Timing(NamedTuple):
    """Which round of the beacon the draw is to use."""

    round: int | None  # if the file gives it
    wait: int  # or else the first one so many seconds after the freeze


def timing_in(settings: Fields, name: str) -> Timing:
    """The draw's timing, from settings that fit the schema."""
    draw = settings.get("draw", {})
    if "round" in draw and "wait" in draw:
        raise InputError(f"{name}: [draw] has both `wait` and `round`. Keep one")
    wait = draw.get("wait", _USUAL_WAIT)
    match = _DURATION.fullmatch(wait) if isinstance(wait, str) else None
    seconds = int(match[1]) * _SECONDS[match[2]] if match else 0
    if not 0 < seconds <= _LONGEST_WAIT:
        raise InputError(
            f'{name}: [draw] wait is {shown(wait)}. Give a number and a unit, as in "10m", "2h" '
            'or "1d", up to "365d"'
        )
    return Timing(int(draw["round"]) if "round" in draw else None, seconds)


def stored_timing(cohort_file: bytes) -> Timing:
    """The draw's timing, from a cohort file that a ledger holds."""
    name = "the recorded cohort file"
    settings = parse_settings(cohort_file, name)
    if fault := schemas.problem("cohort-file#draw", settings.get("draw", {})):
        raise InputError(f"{name}: [draw] {fault}")
    return timing_in(settings, name)


def draw_field(settings: Fields, name: str, items: Sequence[Item]) -> dict[str, DrawTerms]:
    """The cohort entry's `draw`, if the file has one. It must suit the items, where given."""
    if "draw" not in settings:
        return {}
    timing_in(settings, name)
    given, terms = settings["draw"], DrawTerms()
    if "items" in given:
        terms["items"] = int(given["items"])
    if items and terms.get("items", 0) > len(items):
        raise InputError(
            f"{name}: [draw] items is {terms['items']:,}, but the cohort has only "
            f"{count(len(items), 'item')}. Draw fewer"
        )
    if "strata" in given:
        if "items" not in given:
            raise InputError(f"{name}: [draw] strata needs `items`, the size of the sample. Add it")
        terms["strata"] = given["strata"]
        _require_strata(items, given["strata"], name)
    return {"draw": terms}


def _require_strata(items: Sequence[Item], column: str, name: str) -> None:
    lacking = [item.id for item in items if not stratum_of(item, column)]
    if items and len(lacking) == len(items):
        columns = some(items[0].row or (), 10) or "none but the id"
        raise InputError(
            f"{name}: [draw] strata is {shown(column)}, but the items have no such column. "
            f"They have: {columns}"
        )
    if lacking:
        raise InputError(
            f"{name}: [draw] strata is {shown(column)}, which is empty for {some(lacking)}. "
            "Give every item a stratum"
        )
