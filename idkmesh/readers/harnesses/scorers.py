"""A cohort's values, each from the harness's scorer or metric of that name."""

from collections.abc import Mapping
from contextlib import suppress

from idkmesh_ledger.core.criteria.shape import NUMBER
from idkmesh_ledger.core.model.bodies import Values
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.declared_values import as_text
from idkmesh_ledger.readers.rows import Source
from idkmesh_ledger.readers.tables.names import listed
from idkmesh_ledger.readers.tables.numbers import simplest
from idkmesh_ledger.readers.tables.values import Fields, Json
from idkmesh_ledger.store.errors import InputError

_GRADES = {"C": 1, "P": 0.5, "I": 0, "N": 0}
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}
_LARGEST = 1.7976931348623157e308


def graded(value: Json) -> Json:
    """The number that Inspect takes a grade or a word for; anything else as it is."""
    if isinstance(value, str):
        with suppress(ValueError):
            return float(_GRADES.get(value, _WORDS.get(value.lower(), value)))
    return value


def with_parts(scores: Mapping[str, Json]) -> Fields:
    """The scores by name. A score's parts are named `scorer.part`, and also `part` if unique."""
    by_full_name: Fields = {}
    by_part: dict[str, list[Json]] = {}
    for scorer, score in scores.items():
        if isinstance(score, dict):
            for part, value in score.items():
                by_full_name[f"{scorer}.{part}"] = value
                by_part.setdefault(part, []).append(value)
        else:
            by_full_name[scorer] = score
    unique = {part: values[0] for part, values in by_part.items() if len(values) == 1}
    return {**unique, **by_full_name}


def values_from(source: Source, where: str, found: Mapping[str, Json]) -> Values | None:
    """The cohort's values among those `found`. None if a scorer gave NaN or null for one."""
    values: Values = {}
    for name, kind in source.frozen.values.items():
        name_in_file = source.options.columns.get(name, name)
        if name_in_file not in found:
            raise InputError(
                f"{where}: the cohort froze the value {shown(name)}, and the result has "
                f"{listed(found)}. Name the one to use with --map {name}=NAME."
            )
        value = graded(found[name_in_file]) if kind == NUMBER else found[name_in_file]
        if value is None or value != value:
            return None
        if kind != NUMBER:
            values[name] = as_text(value, name, where)
        elif isinstance(value, int | float) and abs(value) <= _LARGEST:
            values[name] = simplest(float(value))
        else:
            raise InputError(
                f"{where}: {shown(name_in_file)} is {shown(found[name_in_file])}, but the cohort "
                f"froze {shown(name)} as a number. Freeze a scorer that gives a finite one for "
                "each item."
            )
    return values
