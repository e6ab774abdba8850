"""The cohort file's settings: checked, with defaults, and with the files that they name."""

import difflib
import os
import posixpath
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import cast

from idkmesh_ledger import schemas
from idkmesh_ledger.core.criteria.columns import column_types, key_type
from idkmesh_ledger.core.criteria.cost import require_affordable, warning_of_counts
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.shape import NUMBER, TEXT
from idkmesh_ledger.core.evaluators.registry import evaluator_named, table_evaluators
from idkmesh_ledger.core.model.bodies import CohortBody, Plan
from idkmesh_ledger.core.model.definition import AMENDABLE_FILES
from idkmesh_ledger.core.model.items import Item
from idkmesh_ledger.core.model.versions import NEWEST, Version
from idkmesh_ledger.core.paths import is_safe_relative
from idkmesh_ledger.core.verdicts.compiling import compile_all, declared_shape, reads_items
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.contest import contest_terms
from idkmesh_ledger.readers.draw_settings import draw_field
from idkmesh_ledger.readers.paths import resolve_inside
from idkmesh_ledger.readers.reading_settings import results_field
from idkmesh_ledger.readers.tables.values import Fields, Json
from idkmesh_ledger.store.errors import InputError

MAX_FILES = 100_000
MAX_ARMS = 256
_NEVER_FROZEN = {
    *(".git", "idkmesh.ledger", ".DS_Store", "Thumbs.db", "desktop.ini"),
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".ipynb_checkpoints"),
}
_LISTS = ("arms", "files", "sealed", "metrics", "confounds", "supersedes", "runners")
_CHOOSING = ("choice", "choices")
_NEEDED_MATCHES = {"tolerance": ("number",), "first_choice": _CHOOSING, "labels": _CHOOSING}
_DEFAULTS: Fields = {
    **{name: [] for name in _LISTS},
    "title": "",
    "id_field": "id",
    "arms": ["main"],
    "repeats": 1,
    "retries": 0,
    "packed": False,
    "seen": [],
    "criterion": {},
}
_ANALYSIS_DEFAULTS: Fields = {"tolerance": 1e-9, "timeout": 600}
_MOVE_UP = "Move it above the first [table] line"


def check_settings(settings: Fields, name: str) -> Fields:
    """Checks the settings, and returns them with defaults filled in and shorthands expanded."""
    schema = schemas.load("cohort-file")["properties"]
    _check_names(settings, schema, name, "")
    if isinstance(settings.get("plan"), dict):
        _check_names(settings["plan"], schema["plan"]["properties"], name, "[plan] ")
    if isinstance(settings.get("analysis"), dict):
        _check_analysis_names(settings["analysis"], schema, name)
    _check_ranges(settings.get("values"), name)
    if isinstance(settings.get("draw"), dict):
        draw = schemas.load("cohort-file")["$defs"]["draw"]
        _check_names(settings["draw"], draw["properties"], name, "[draw] ")
    given = dict(settings)
    if isinstance(settings.get("contest"), dict):
        _check_names(settings["contest"], schema["contest"]["properties"], name, "[contest] ")
        given.setdefault("arms", [])
    for setting in _LISTS:
        if isinstance(given.get(setting), str):
            given[setting] = [given[setting]]
    arms = given.get("arms")
    if isinstance(arms, list | dict) and len(arms) > MAX_ARMS:
        raise InputError(f"{name} has {len(arms):,} arms, and {MAX_ARMS} is the limit. Split it")
    if problem := schemas.problem("cohort-file", given):
        raise InputError(f"{name}: {problem}. `idkmesh-ledger new` writes a file to start from")
    full = {**_DEFAULTS, **given, "plan": dict(given["plan"])}
    if not full["id"].isprintable() or full["id"] != full["id"].strip():
        raise InputError(f"{name}: the id must be printable text with no space around it")
    if isinstance(full["arms"], list):
        full["arms"] = {arm: {} for arm in full["arms"]}
    if isinstance(full["items"], str):
        full["items"] = {"": full["items"]}
    if full["seen"] != "all":
        full["seen"] = [str(item) for item in full["seen"]]
    if "command" in full["plan"]:
        full["plan"]["command"] = _words(full["plan"]["command"], name)
    if "analysis" in full:
        analysis = full["analysis"] = {**_ANALYSIS_DEFAULTS, **full["analysis"]}
        analysis["command"] = _words(analysis["command"], name)
        if "wheels" in analysis:
            analysis["wheels"] = posixpath.normpath(analysis["wheels"])
    return full


def _words(command: str | list[str], name: str) -> list[str]:
    try:
        return shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        raise InputError(f"{name}: command: {error}. Write it as a list of words") from None


def _check_analysis_names(analysis: Fields, schema: Fields, name: str) -> None:
    if not analysis.keys() & {"command", "gives"}:
        raise InputError(f"{name}: [analysis] needs a `command`, and the names that it `gives`")
    _check_names(analysis, schema["analysis"]["properties"], name, "[analysis] ")


def _check_ranges(values: object, name: str) -> None:
    for value, limits in values.items() if isinstance(values, dict) else ():
        if value in AMENDABLE_FILES and isinstance(limits, str) and limits not in (NUMBER, TEXT):
            raise InputError(f"{name}: [values] has {value!r}. {_MOVE_UP}")
        if not isinstance(limits, dict):
            continue
        has_numbers = all(type(end) in (int, float) for end in limits.values())
        if limits.keys() != {"min", "max"} or not has_numbers or limits["min"] >= limits["max"]:
            raise InputError(
                f"{name}: [values] {shown(value)} needs two numbers, the first below the second, "
                'as in { min = 1, max = 5 }. For a number with no such range, write "number"'
            )


def _check_names(table: Fields, known: Fields, name: str, where: str) -> None:
    """Refuses a setting that is not `known`, and suggests what was meant."""
    for setting in table:
        if setting in known:
            continue
        if where and setting in (*_DEFAULTS, *AMENDABLE_FILES, "submissions"):
            remedy = _MOVE_UP
        elif close := difflib.get_close_matches(setting.lower(), known, 1):
            remedy = f"Did you mean {close[0]!r}?"
        else:
            remedy = f"The settings are {', '.join(known)}"
        raise InputError(f"{name}: {where}has no setting {setting!r}. {remedy}")


def plan_of(settings: Fields, name: str) -> Plan:
    """The plan entry that checked settings ask for."""
    named = settings["plan"]["evaluator"]
    known = table_evaluators()
    if named not in known:
        raise InputError(
            f"{name}: plan.evaluator: {shown(named)} is unknown. Choose from {', '.join(known)}"
        )
    evaluator = evaluator_named(named)
    plan = {**evaluator.defaults, **settings["plan"]}
    if unused := plan.keys() - evaluator.fields - evaluator.inputs - {"evaluator"}:
        raise InputError(f"{name}: [plan] {named} has no use for {min(unused)!r}; remove it")
    needed = (evaluator.required - evaluator.guessed) | ({"key"} if evaluator.has_key else set())
    if lacking := [setting for setting in sorted(needed) if not plan.get(setting)]:
        raise InputError(f"{name}: [plan] {named} needs {lacking[0]!r}; add it")
    for setting, matches in _NEEDED_MATCHES.items():
        if plan.get(setting) and plan.get("match") not in matches:
            raise InputError(
                f'{name}: [plan] {setting} needs match = "{matches[0]}"; add or remove it'
            )
    if choice := evaluator.foreign_choice(cast(Plan, plan)):
        raise InputError(f'{name}: [plan] {named} has no "{choice}"; use answer-key@3')
    if "wheels" in plan:
        plan["wheels"] = posixpath.normpath(plan["wheels"])
    if "against" in plan:
        _check_against(plan["against"], settings, name)
    return cast(Plan, {key: value for key, value in plan.items() if key not in evaluator.inputs})


def _check_against(arm: str, settings: Fields, name: str) -> None:
    if arm not in settings["arms"]:
        arms = some(settings["arms"], 10)
        raise InputError(f"{name}: [plan] against is {shown(arm)}. Name one of the arms: {arms}")
    if settings.get("values"):
        raise InputError(
            f"{name}: [values] cannot go with `against`, since the script is never asked about "
            f"arm {shown(arm)}. Remove them; numbers from the result file can be `metrics`"
        )


def terms_of(
    settings: Fields,
    name: str,
    newest_criterion: int,
    items: Sequence[Item] = (),
    answers: Sequence[Json] | None = None,
    version: Version = NEWEST,
    warn: Callable[[str], None] = lambda warning: None,
) -> Fields:
    """The cohort entry's fields that follow from checked settings, which must suit the items."""
    arms, repeats = settings["arms"], int(settings["repeats"])
    terms = {
        **{field: settings[field] for field in ("id", "title", "metrics", "confounds")},
        "arms": [{"name": arm, **described} for arm, described in arms.items()],
        "repeats": repeats,
        "retries": int(settings["retries"]),
    }
    if settings["packed"]:
        terms["packed"] = True
    if values := settings.get("values"):
        ranges = {value: kind for value, kind in values.items() if isinstance(kind, dict)}
        terms["values"] = {**values, **dict.fromkeys(ranges, NUMBER)}
        if ranges:
            terms["ranges"] = ranges
    if "analysis" in settings:
        terms["analysis"] = settings["analysis"]
    if "due" in settings:
        terms["due"] = settings["due"]
    if "submissions" in settings:
        terms["submissions"] = int(settings["submissions"])
    if "contest" in settings:
        terms["contest"] = contest_terms(settings["contest"], name)
    terms.update(results_field(settings, name))
    terms.update(draw_field(settings, name, items))
    try:
        terms["criterion"] = criterion = normalize(settings["criterion"], newest_criterion)
        body, evaluator = {**terms, "inputs": settings["plan"]}, settings["plan"]["evaluator"]
        shape = declared_shape(
            cast(CohortBody, body), evaluator, sorted(settings["items"]), version
        )
        if reads_items(criterion) and items:
            shape = shape._replace(columns=column_types(item.row or {} for item in items))
            shape = shape._replace(key=shape.key and key_type(answers or ()))
        own, *for_later_arms = compile_all(criterion, shape)
        if reads_items(criterion) and items:
            counted = terms.get("draw", {}).get("items", len(items))
            for program in (own, *for_later_arms):
                for_each_arm = program is not own
                require_affordable(program, counted, for_each_arm=for_each_arm)
                if warning := warning_of_counts(program, counted, for_each_arm=for_each_arm):
                    warn(f"{name}: {warning}")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return terms


def plain_path(root: Path, relative: str, named_by: str) -> str:
    """The name under which a file or folder inside the root is frozen."""
    resolve_inside(root, relative, named_by)
    path = posixpath.normpath(relative)
    if path != "." and not is_safe_relative(path):
        raise InputError(f"{named_by} names {relative!r}. Write it from the root down, without ..")
    return path


def files_under(root: Path, path: str, named_by: str) -> dict[str, Path]:
    """The real path of a file, or of every file in a folder, by its frozen name."""
    found: dict[str, Path] = {}
    waiting: list[tuple[str, tuple[Path, ...]]] = [(path, ())]  # with the folders above each
    while waiting:
        name, above = waiting.pop()
        real = resolve_inside(root, name, named_by)
        if not real.is_dir():
            found[plain_path(root, name, named_by)] = real
        elif real in above or len(found) > MAX_FILES:
            raise InputError(f"{named_by}: {name} loops back, or holds over {MAX_FILES:,} files")
        else:
            try:
                children = sorted(set(os.listdir(real)) - _NEVER_FROZEN, reverse=True)
            except OSError as error:
                raise InputError(f"{named_by}: cannot list {name}: {error.strerror}") from None
            for child in children:
                waiting.append((posixpath.normpath(f"{name}/{child}"), (*above, real)))
    return found
