"""What a cohort froze, for a reader who has not seen its files."""

import json
import shlex
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from idkmesh_ledger.core.claims.fields import AmendmentClaim
from idkmesh_ledger.core.evaluators.command import code_files, frozen_commands
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.definition import amendable_files
from idkmesh_ledger.core.model.keys import accepted_answers
from idkmesh_ledger.ledger.verify.holdings import Holdings
from idkmesh_ledger.messages import count, some
from idkmesh_ledger.reports.plain import first_of, setting

MAX_SCRIPTS = 20  # of one cohort, with their text
MAX_SCRIPT_BYTES = 2**19
MAX_REPORT_BYTES = 2**21  # of all the scripts in one report
_BYTES_OF_A_LINE = 16  # what its markup costs
_MAX_CHANGED_ANSWERS = 20


class Script(NamedTuple):
    path: str
    digest: str
    lines: list[str]
    state: str  # its length, or why its text is not shown

    @property
    def caption(self) -> str:
        return f"{self.path} ({self.state}), {self.digest}"


class Scripts:
    """Reads each cohort's scripts, while the report has room for them."""

    def __init__(self, holdings: Holdings) -> None:
        self._holdings, self._room = holdings, MAX_REPORT_BYTES

    def of(self, cohort: Cohort) -> list[Script]:
        """The cohort's scripts. Those that a frozen command names come first."""
        commands = frozen_commands(cohort)
        if not commands:
            return []
        named = {word.removeprefix("./") for command in commands for word in command}
        paths = sorted(code_files(cohort), key=lambda path: path not in named)
        files = cohort.definition.files
        return [
            Script(path, files[path], *self._read(files[path], number < MAX_SCRIPTS))
            for number, path in enumerate(paths)
        ]

    def amendable_files_of(self, cohort: Cohort) -> dict[str, Script]:
        """The cohort's protocol and runner, each in the version that governs."""
        return {
            name: Script(file["path"], file["object"], *self._read(file["object"], is_wanted=True))
            for name, file in amendable_files(cohort.definition.terms).items()
        }

    def _read(self, digest: str, is_wanted: bool) -> tuple[list[str], str]:
        if not is_wanted:
            return [], "not shown here"
        data = b""
        for chunk in self._holdings.source.stream(digest):  # to its end, which checks it
            data += chunk
            if len(data) > min(MAX_SCRIPT_BYTES, self._room):
                return [], "too long to show here"
        if b"\0" in data:
            return [], "not text"
        lines = [line.decode(errors="backslashreplace").expandtabs() for line in data.splitlines()]
        size = len(data) + _BYTES_OF_A_LINE * len(lines)
        if size > self._room:
            return [], "too long to show here"
        self._room -= size
        return lines, count(len(lines), "line")


def facts_of(cohort: Cohort, scripts: list[Script]) -> dict[str, list[str]]:
    definition, body = cohort.definition, cohort.definition.body
    sealed = body["sealed"]["paths"] if cohort.is_sealed else []
    others = definition.files.keys() - {script.path for script in scripts} - _inputs(body)
    results = body.get("results", {})
    facts = {
        "Items": list(_items(cohort)),
        "Arms": _arms(cohort),
        "Evaluator": list(_evaluator(cohort)),
        "Result files": _settings({**results.get("read", {}), **results.get("map", {})}),
        "Values": list(_values(cohort)),
        "Other files": [some(sorted(others), 10)] if others else [],
        "Sealed": [f"{some(sealed, 10)}, which nobody can read until the reveal"] if sealed else [],
    }
    return {name: texts for name, texts in facts.items() if texts}


def _values(cohort: Cohort) -> Iterator[str]:
    for name, kind in cohort.definition.values.items():
        limits = cohort.definition.ranges.get(name)
        within = f" from {setting(limits['min'])} to {setting(limits['max'])}" if limits else ""
        yield f"{name} ({kind}{within})"


def _inputs(body: Mapping[str, Any]) -> set[str]:
    inputs = body.get("inputs", {"items": ()})
    return {inputs.get("key"), inputs.get("examples"), *(each["path"] for each in inputs["items"])}


def _settings(table: Mapping[str, Any]) -> list[str]:
    said = [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in table.items()]
    return [", ".join(said)] if said else []


def _items(cohort: Cohort) -> Iterator[str]:
    definition = cohort.definition
    if cohort.is_mesh:
        yield f"{count(cohort.items.count, 'IDKMesh task')}: {some(definition.tasks)}"
        return
    inputs = definition.body["inputs"]
    files = some(
        (each["path"] + (f" (group {each['group']})" if each["group"] else ""))
        for each in inputs["items"]
    )
    yield f"{count(cohort.items.count, 'item')} from {files}"
    if cohort.has_sample:
        strata = definition.body["draw"].get("strata")
        how = f", in proportion by {strata}" if strata else ""
        yield f"only {cohort.item_count:,} of them count, drawn by a public beacon{how}"
    yield from (f"read with {each}" for each in _settings(inputs.get("read", {})))
    if definition.repeats > 1:
        yield f"each is run {definition.repeats:,} times by each arm"
    if definition.retries:
        yield f"an error may be tried {count(definition.retries, 'more time')}"


def _arms(cohort: Cohort) -> list[str]:
    models = {arm["name"]: arm.get("model") for arm in cohort.definition.body.get("arms", ())}
    if not cohort.definition.arms:
        return ["none was frozen"]
    if not any(models.values()):
        return [f"{', '.join(cohort.definition.arms)}; no model is named"]
    return [f"{arm}: {model or 'no model is named'}" for arm, model in models.items()]


def _evaluator(cohort: Cohort) -> Iterator[str]:
    if cohort.is_mesh:
        yield f"{', '.join(cohort.evaluators) or 'hidden'}: each task has its own plan"
        return
    evaluator, body = evaluator_of(cohort), cohort.definition.terms
    settings: dict[str, Any] = dict(cohort.plan)
    inputs: dict[str, Any] = dict(cohort.definition.inputs)
    if evaluator.runs_script:
        does = f"the command {shlex.join(settings.pop('command'))} gives the scores"
    elif evaluator.has_key:
        does = "each answer is compared with the answer key"
    elif evaluator.gives_scores:
        does = "each score is taken from a result file"
    else:
        does = "values are recorded, and no score"
    yield f"{settings.pop('evaluator')}: {does}"
    settings.pop("cohort", None)
    settings.update((name, inputs[name]) for name in sorted(evaluator.inputs & inputs.keys()))
    yield from _settings(settings)
    yield from (f"key read with {each}" for each in _settings(inputs.get("read_key", {})))
    if "key_file" in body:
        yield f"the key was amended, and is now the stored file {body['key_file']}"


def key_changes(
    cohort: Cohort, amendments: Iterable[AmendmentClaim]
) -> Iterator[tuple[int, list[str]]]:
    """For each amendment of the key: its seq, and the answers that it changed."""
    for amendment in amendments:
        old, new = amendment["old"].get("key"), amendment["new"].get("key")
        if old is None or new is None or cohort.items.state.is_sealed:
            continue
        keys = (accepted_answers(cohort.chain, digest) for digest in (old, new))
        changed = [
            f"the key of {item} was {_answers(was)}, and is {_answers(now)}"
            for item, was, now in zip(cohort.item_ids(), *keys, strict=True)
            if was != now
        ]
        yield amendment["seq"], first_of(changed, _MAX_CHANGED_ANSWERS)


def _answers(accepted: list[str]) -> str:
    return " or ".join(f"“{answer}”" for answer in accepted)
