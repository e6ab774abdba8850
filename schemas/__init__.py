"""JSON Schemas of entry bodies, input files and `--json` output.

A part marked `"since": N` exists from rules version N on.
"""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import jsonschema_rs

_LONGEST_MESSAGE = 200


@cache
def load(name: str) -> dict[str, Any]:
    """The schema in `<name>.json`."""
    schema: dict[str, Any] = json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())
    return schema


def as_of(part: Any, rules: int) -> Any:
    """A schema, less everything that later rules added."""

    def exists(member: Any) -> bool:
        since = member.get("since") if isinstance(member, dict) else None
        return not isinstance(since, int) or since <= rules

    if isinstance(part, dict):
        return {name: as_of(member, rules) for name, member in part.items() if exists(member)}
    if isinstance(part, list):
        return [as_of(member, rules) for member in part if exists(member)]
    return part


@cache
def _validator(name: str, rules: int | None) -> "jsonschema_rs.Validator":
    import jsonschema_rs  # a command that judges no entry starts faster without it

    file, _, part = name.partition("#")
    schema = load(file) if rules is None else as_of(load(file), rules)
    if part:
        schema = {"$defs": schema["$defs"], "$ref": f"#/$defs/{part}"}
    return jsonschema_rs.Draft202012Validator(schema)


def problem(name: str, value: object, rules: int | None = None) -> str | None:
    """Where and how `value` breaks schema `name` ("file" or "file#definition"), if it does."""
    validator = _validator(name, rules)
    if validator.is_valid(value):
        return None
    error = next(iter(validator.iter_errors(value)))
    place = ".".join(map(str, error.instance_path))
    message = error.message
    if len(message) > _LONGEST_MESSAGE:
        half = _LONGEST_MESSAGE // 2
        message = f"{message[:half]} ... {message[-half:]}"
    return f"{place}: {message}" if place else message
