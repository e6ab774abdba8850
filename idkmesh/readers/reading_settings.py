"""`[read]` and `[results]`: from the cohort file to its entry, and from the entry to a reader."""

from collections.abc import Mapping
from typing import cast

from idkmesh_ledger import schemas
from idkmesh_ledger.core.evaluators.registry import evaluator_named
from idkmesh_ledger.core.model.bodies import Inputs, ReadingTerms, ResultsTerms
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.tables.names import listed, loose_name
from idkmesh_ledger.readers.tables.reading import SETTINGS, SETTINGS_OF_BARE_TABLES, Reading
from idkmesh_ledger.readers.tables.unpacking import check_encoding
from idkmesh_ledger.readers.tables.values import Fields, Json
from idkmesh_ledger.store.errors import InputError


def _checked(part: str, table: Json, where: str) -> Fields:
    if problem := schemas.problem(f"cohort-file#{part}", table):
        raise InputError(f"{where}: {problem}. Its settings include {', '.join(SETTINGS)}")
    return dict(table)


def _reading(table: Json, where: str) -> ReadingTerms:
    reading = cast(ReadingTerms, _checked("reading", table, where))
    if "encoding" in reading:
        check_encoding(reading["encoding"])
    if "rows" in reading:
        from idkmesh_ledger.readers.tables.selecting import parse_path

        if parse_path(reading["rows"]) is None:
            raise InputError(
                f"{where}: rows = {shown(reading['rows'])} is not a JMESPath. Write one such as "
                "data[].questions[], with double quotes around an unusual name"
            )
    return reading


def given_reading(given: Mapping[str, Json], where: str) -> ReadingTerms:
    """Checks settings of `[read]` from a command line, where `columns` is one text with commas."""
    table = dict(given)
    if isinstance(table.get("columns"), str):
        table["columns"] = _column_names(table["columns"])
    return _reading(table, where)


def _column_names(text: str) -> list[str]:
    """The names in `a,b`, or in `["a", "b"]` as a cohort file has it."""
    if text.startswith(('["', "['")) and text.endswith("]"):
        return [name.strip(" \"'") for name in text[1:-1].split(",")]
    return [name.strip() for name in text.split(",")]


def read_inputs(settings: Mapping[str, Json], name: str) -> dict[str, ReadingTerms]:
    """The fields `read` and `read_key` of the cohort entry's `inputs`, where `[read]` has them."""
    table = dict(settings.get("read", {}))
    found = {}
    if "key" in table:
        found["read_key"] = _reading(table.pop("key"), f"{name}: [read.key]")
    if table:
        found["read"] = _reading(table, f"{name}: [read]")
    return found


def results_field(settings: Mapping[str, Json], name: str) -> dict[str, ResultsTerms]:
    """The cohort entry's field `results`, if the cohort file has `[results]`."""
    table, where = dict(settings.get("results", {})), f"{name}: [results]"
    if not table:
        return {}
    names = _names_read(settings)
    by_loose_name = {loose_name(known): known for known in names}
    # A metric could have one of these names here before the setting did, and keeps it.
    taken = by_loose_name.keys() & SETTINGS_OF_BARE_TABLES
    given_settings = [key for key in SETTINGS if key in table and key not in taken]
    reading = _reading({key: table.pop(key) for key in given_settings}, where)
    if isinstance(table.get("map"), dict):  # [results.map] is for a metric called `rows`, say
        table.update(table.pop("map"))
    paths: dict[str, str] = {}
    for given, path in _checked("paths", table, where).items():
        known = by_loose_name.get(loose_name(given))
        if known is None:
            raise InputError(
                f"{where} has no setting {shown(given)}. This cohort reads {listed(names)}; the "
                f"other settings are {', '.join(SETTINGS)}"
            )
        if paths.setdefault(known, path) != path:
            raise InputError(f"{where} names two columns for {shown(given)}. Keep one")
    return {"results": ResultsTerms(read=reading, map=paths)}


def _names_read(settings: Mapping[str, Json]) -> list[str]:
    """What the cohort takes from a result file."""
    plan = settings["plan"]
    evaluator = evaluator_named(plan["evaluator"])
    names = ["item", "arm", "repeat", "error", *settings["metrics"], *settings.get("values", ())]
    if evaluator.is_reported and evaluator.gives_scores:
        names.append("score")
    if evaluator.has_key:
        names.append(plan.get("field", "answer"))
    return names


def items_reading(inputs: Inputs, rules: int) -> Reading:
    """How a cohort's items files are read."""
    return Reading(rules, **inputs.get("read", {}))


def key_reading(inputs: Inputs, rules: int) -> Reading:
    """How a cohort's key is read: by `[read.key]`, else by `[read]`."""
    is_items_file = any(file["path"] == inputs["key"] for file in inputs["items"])
    if is_items_file and "read_key" not in inputs:
        return items_reading(inputs, rules)
    return Reading(rules, **inputs.get("read_key", inputs.get("read", {})), section="[read.key]")
