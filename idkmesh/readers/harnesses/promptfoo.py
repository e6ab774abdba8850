"""promptfoo: the JSON that `promptfoo eval --output` writes.

A run is a grid of tests by columns, and a column is one prompt on one provider. Columns are arms.
"""

import json
import posixpath
from collections import Counter
from typing import NamedTuple

from idkmesh_ledger.core.model.outcome import Outcome
from idkmesh_ledger.messages import shown
from idkmesh_ledger.readers.harnesses.common import (
    Part,
    check_model,
    choose,
    choose_arm,
    earliest,
    latest_moment,
    make_row,
    refuse_later_model,
    repeat_of,
    unit_score,
)
from idkmesh_ledger.readers.harnesses.copies import texts_in, typed
from idkmesh_ledger.readers.harnesses.matching import Case, Catalogue, split_id, tie_by_fields
from idkmesh_ledger.readers.harnesses.other_items import other_items
from idkmesh_ledger.readers.harnesses.promptfoo_settings import REDACTED, compare_settings
from idkmesh_ledger.readers.rows import MismatchError, Results, Source, is_reported
from idkmesh_ledger.readers.tables.names import id_text, listed
from idkmesh_ledger.readers.tables.values import Fields, Json
from idkmesh_ledger.store.errors import InputError

_ERROR = 2  # failureReason; 1 is a failed assertion, which fills `error` too


class _Column(NamedTuple):
    names: list[str]  # an arm with one of these names stands for this column
    models: list[str]


class _Result(NamedTuple):
    place: str
    part: Part
    column: int
    test: int


def read(source: Source) -> Results:
    """The outcomes in promptfoo's output, for the columns that stand for the cohort's arms."""
    warnings: list[str] = []
    whole = Part.parse(source.data, source.name)
    summary = whole.part("results")
    parts = enumerate(summary.parts("results"), 1)
    results = [_result(source.name, number, part) for number, part in parts]
    if not results:
        raise InputError(f"{source.name} holds no results, so there is nothing to record.")
    results.sort(key=lambda result: (result.test, result.column))
    columns = _columns(results)
    arms = _arms(source, columns, warnings)
    results = [result for result in results if result.column in arms]
    repeats = max(whole.part("runtimeOptions").get("repeat", int), 0) or source.frozen.repeats
    slots = _tie(source, results, repeats, warnings)
    most = max(repeat for _, repeat in slots)
    rows = [
        _row(source, result, (item, arms[result.column], repeat_of(source, repeat, most)))
        for result, (item, repeat) in zip(results, slots, strict=True)
    ]
    warnings += _remarks(source, results)
    dates = summary.get("timestamp", str), whole.part("metadata").get("evaluationCreatedAt", str)
    started = earliest(map(latest_moment, dates))
    asked = (
        (row.item, _text_asked(result.part)) for row, result in zip(rows, results, strict=True)
    )
    providers = {index: column.models for index, column in columns.items()}
    settings, differing = compare_settings(source, whole, arms, providers)
    cautions = *other_items(source, asked), *differing
    return Results(
        "promptfoo",
        rows,
        started=started,
        warnings=tuple(warnings),
        cautions=cautions,
        settings=settings,
    )


def _result(name: str, number: int, part: Part) -> _Result:
    part = Part(part.fields, f"{name}, result {number}")
    return _Result(f"result {number}", part, part.need("promptIdx", int), part.need("testIdx", int))


def _columns(results: list[_Result]) -> dict[int, _Column]:
    columns = {}
    for result in results:
        if result.column not in columns:
            provider = result.part.part("provider")
            models = [name for key in ("id", "label") if (name := provider.get(key, str))]
            prompt = result.part.part("prompt").get("label", str)
            columns[result.column] = _Column(
                [f"prompt-{result.column + 1}", prompt, *models], models
            )
    return dict(sorted(columns.items()))


def _arms(source: Source, columns: dict[int, _Column], warnings: list[str]) -> dict[int, str]:
    """The arm of each column that is to be recorded."""
    frozen, options = source.frozen, source.options
    if len(columns) == 1:
        [(index, column)] = columns.items()
        named = [arm for arm in frozen.arms if arm in column.names[1:]]
        if options.arm is None and len(named) == 1:
            refuse_later_model(source, column.models, named)
            check_model(source, named[0], column.models, warnings)
            return {index: named[0]}
        return {index: choose_arm(source, column.models, warnings)}
    if options.arm is not None and options.arm not in frozen.arms:
        raise MismatchError(f"there is no arm {shown(options.arm)}, only {listed(frozen.arms)}.")
    arms: dict[int, str] = {}
    is_clear = True
    for arm in [options.arm] if options.arm else frozen.arms:
        name = options.columns.get(arm, arm)
        found = [index for index, column in columns.items() if name in column.names]
        if not found and arm not in options.columns:
            found = [
                index for index, column in columns.items() if frozen.arms[arm] in column.models
            ]
        is_clear = is_clear and len(found) <= 1 and arms.keys().isdisjoint(found)
        arms.update(dict.fromkeys(found, arm))
    if not is_clear or not arms or (options.arm is None and len(arms) < len(columns)):
        described = "; ".join(
            f"{column.names[0]} is {listed(column.names[1:])}" for column in columns.values()
        )
        raise InputError(
            f"{source.name} has {len(columns)} columns ({described}), and each needs one of the "
            f"arms {listed(frozen.arms)}. Pair them with --map ARM=prompt-1 and so on; add --arm "
            "to record a single one."
        )
    for index, arm in arms.items():
        models = columns[index].models
        # --arm records one column, so a grid needs other ways to say that it is the cohort's.
        is_meant = options.arm or arm in options.columns or (frozen.arms[arm] or arm) in models
        if not is_meant:
            refuse_later_model(source, models, [arm])
        check_model(source, arm, models, warnings)
    return arms


def _tie(
    source: Source, results: list[_Result], repeats: int, warnings: list[str]
) -> list[tuple[str, int]]:
    """Each result's item and repeat. Nothing marks a repeat: it is the same test, met again."""
    catalogue = Catalogue(source, None, warnings)
    met: Counter[tuple[int, str]] = Counter()
    cases: dict[tuple[str, int], Case] = {}
    slots = []
    for result in results:
        test, variables = result.part.part("testCase"), _variables(result.part)
        description = test.get("description", str)
        identity = json.dumps([variables, description, test.fields.get("assert")], sort_keys=True)
        own = 0
        if source.frozen.version.knows_harness_habits:
            own = test.part("options").get("repeat", int)
        twin, repeat = divmod(met[result.column, identity], max(own, 0) or repeats)
        met[result.column, identity] += 1
        if (identity, twin) not in cases:
            cases[identity, twin] = _case(source, catalogue, result, len(cases))
        slots.append(((identity, twin), repeat + 1))
    ids = tie_by_fields(source, catalogue, list(cases.values()), warnings)
    items = dict(zip(cases, ids, strict=True))
    if not source.frozen.version.knows_harness_habits:
        return [(items[key], repeat) for key, repeat in slots]
    # A test that is listed again goes on where its repeats left off.
    counted: Counter[tuple[int, str]] = Counter()
    numbered = []
    for result, (key, _) in zip(results, slots, strict=True):
        counted[result.column, items[key]] += 1
        numbered.append((items[key], counted[result.column, items[key]]))
    return numbered


def _variables(result: Part) -> Fields:
    given = result.part("testCase").get("vars", dict) or result.get("vars", dict)
    return {key: value for key, value in given.items() if not key.startswith("_")}


def _case(source: Source, catalogue: Catalogue, result: _Result, position: int) -> Case:
    test, variables = result.part.part("testCase"), _variables(result.part)
    own_id, content = split_id(variables, source.frozen.id_field)
    if "vars" in catalogue.fields:  # the items are promptfoo's own test objects
        content = {"vars": variables}
    name = id_text(own_id) or id_text(test.get("description", str))
    if not source.frozen.version.knows_harness_habits:
        return Case(result.place, name, position, content)
    identity = json.dumps([variables, test.fields.get("assert")], sort_keys=True)
    case = Case(result.place, name, position, _as_values(content), test=identity)
    return catalogue.hide_stand_ins(case, REDACTED.search)


def _as_values(variables: Fields) -> Fields:
    """The variables, with each text that holds JSON parsed: promptfoo changes its spacing."""

    def parse(value: Json) -> Json:
        if isinstance(value, dict):
            return _as_values(value)
        parsed = typed(value)
        return parsed if isinstance(parsed, dict | list) else value

    return {key: parse(value) for key, value in variables.items()}


def _files_named(result: Part) -> list[str]:
    texts = texts_in(_variables(result))
    return [text.removeprefix("file://") for text in texts if text.startswith("file://")]


def _text_asked(result: Part) -> str | None:
    """The prompt that was sent; None where, as written, it cannot show its item."""
    prompt = result.part("prompt").fields.get("raw")
    if not isinstance(prompt, str) or REDACTED.search(prompt) or _files_named(result):
        return None
    return prompt


def _row(source: Source, result: _Result, slot: tuple[str, str, int]) -> Outcome:
    part, response = result.part, result.part.part("response")
    own_provider = _own_provider(part)
    if own_provider and source.frozen.arms[slot[1]]:
        check_model(source, slot[1], [own_provider], [])
    if "failureReason" in part.fields:
        errored = part.get("failureReason", int) == _ERROR
    else:  # older versions grade whatever did not err
        errored = bool(part.get("error", str)) and not part.get("gradingResult", dict)
    score = None
    if is_reported(source.frozen) and not errored:
        chosen = source.frozen.plan.get("metric") or "success"
        metric = choose(source.name, "metric", chosen, ("success", "score"))
        score = unit_score(part.fields.get(metric), part.where)
    output = response.fields.get("output")
    if output is not None and not isinstance(output, str):
        output = json.dumps(output, ensure_ascii=False)
    usage = (
        response.part("tokenUsage") if "tokenUsage" in response.fields else part.part("tokenUsage")
    )
    milliseconds = part.number("latencyMs")
    offered = {
        "tokens": usage.number("total"),
        "input_tokens": usage.number("prompt"),
        "output_tokens": usage.number("completion"),
        "seconds": None if milliseconds is None else milliseconds / 1000,
        "cost": part.number("cost"),
    }
    error = part.get("error", str) if errored else None
    scorers = {name: part.fields.get(name) for name in ("success", "score")}
    scorers.update(part.get("namedScores", dict) if source.frozen.values else {})
    return make_row(
        source,
        result.place,
        slot,
        answer=output,
        score=score,
        error=error,
        offered=offered,
        scorers=scorers,
    )


def _own_provider(result: Part) -> str | None:
    """The provider that the test names for itself, if any. Its row still names the column's."""
    test = result.part("testCase")
    if isinstance(test.fields.get("provider"), dict):
        return test.part("provider").get("id", str) or None
    return test.get("provider", str) or None


def _remarks(source: Source, results: list[_Result]) -> list[str]:
    """A warning for each kind of result that may mean less than it seems to."""
    counts: Counter[str] = Counter()
    frozen = set(map(posixpath.basename, source.frozen.files))
    for result in results:
        test = result.part.part("testCase")
        if is_reported(source.frozen) and not test.get("assert", list):
            counts["have no assertions, and so pass whatever the answer"] += 1
        if _own_provider(result.part):
            counts["came from their test's own provider, not from the column's"] += 1
        if not frozen.issuperset(map(posixpath.basename, _files_named(result.part))):
            counts["read a variable from a file that is not frozen, so it was not compared"] += 1
        if result.part.part("response").get("cached", bool):
            counts["came from promptfoo's cache, and may be older than the run (--no-cache)"] += 1
    return [f"{source.name}: {n} of {len(results)} results {what}." for what, n in counts.items()]
