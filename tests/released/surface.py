"""Describes what programs can rely on, as lists of facts.

What is offered may only grow. What a function or a command demands of its caller may only shrink.
"""

import inspect
import json
import re
import tempfile
from contextlib import chdir
from importlib import resources
from pathlib import Path
from unittest.mock import patch

from released.calling import call

import idkmesh_ledger

_ONLY_RETURNED = {"Claim", "Reproduction", "Run", "Verification"}  # no caller constructs these
# Only their presence is held.
_FREE_CONTENT = {"args", "body", "warnings", "not_proven", "next"}
_JSON_TYPES = {bool: "boolean", int: "number", float: "number", str: "string"}


def python_names():
    offers, demands = set(), {}
    for name in idkmesh_ledger.__all__:
        thing = getattr(idkmesh_ledger, name)
        offers.add(name)
        callables = {name: thing}
        if inspect.isclass(thing):
            offers.update(_class_facts(name, thing))
            callables = {
                f"{name}.{method}": function
                for method, function in inspect.getmembers(thing, inspect.isfunction)
                if not method.startswith("_") or method in ("__enter__", "__exit__")
            }
            if name not in _ONLY_RETURNED and not _is_builtin(thing):
                callables[name] = thing
        for label, function in callables.items():
            parameters = inspect.signature(function).parameters.values()
            offers.update([label, *_parameter_facts(label, parameters)])
            demands[label] = [each.name for each in parameters if each.default is each.empty]
    return {"offers": sorted(offers), "demands": demands}


def _is_builtin(cls):
    return issubclass(cls, Exception) and not inspect.isfunction(cls.__init__)


def _class_facts(name, cls):
    for base in cls.__mro__[1:-1]:
        if base.__module__ == "builtins" or base.__name__ in idkmesh_ledger.__all__:
            yield f"{name} is a {base.__name__}"
    for base in cls.__mro__:
        yield from (f"{name}.{field}" for field in inspect.get_annotations(base) if field[0] != "_")
    if issubclass(cls, tuple):
        yield f"{name} unpacks as {', '.join(cls._fields)}"


def _parameter_facts(label, parameters):
    for position, each in enumerate(parameters):
        if each.kind is not each.KEYWORD_ONLY:
            yield f"{label}({each.name}) is at position {position}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{label}({each.name}) can be named"
        if each.default is not each.empty:
            yield f"{label}({each.name}) defaults to {each.default!r}"


def _shape(value, path):
    """The fields of a value, and their types."""
    yield path
    if value is None:
        return
    if type(value) in _JSON_TYPES:
        yield f"{path}: {_JSON_TYPES[type(value)]}"
    elif isinstance(value, bytes | Path):
        yield f"{path}: {'bytes' if isinstance(value, bytes) else 'Path'}"
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from _shape(None if key in _FREE_CONTENT else each, f"{path}[{key}]")
    elif isinstance(value, list | tuple) and not hasattr(value, "_fields"):
        yield f"{path}: {type(value).__name__}"
        for each in value:
            yield from _shape(each, f"{path}[]")
    else:
        for name in dir(value):
            if not name.startswith("_") and not callable(each := getattr(value, name)):
                yield from _shape(None if name in _FREE_CONTENT else each, f"{path}.{name}")


def python_results(tour, folder):
    with chdir(folder):
        facts = {fact for label, value in tour.in_python() for fact in _shape(value, label)}
    return {"offers": sorted(facts), "demands": {}}


def command_results(tour, folder):
    facts = set()
    with chdir(folder):
        for line, code, output in tour.on_the_command_line():
            command = re.match(r"(append |key )?\S+", line)[0]
            facts.update([f"`{line}` exits with {code}", *_shape(json.loads(output), command)])
    return {"offers": sorted(facts), "demands": {}}


def _help(command):
    """Each row of the help page, without its frame. A wide page wraps no row."""
    with patch.dict("os.environ", {"COLUMNS": "1000"}):
        code, page = call([*command.split(), "--help"])
    assert code == 0, page
    return [row.strip("│ ") for row in re.sub(r"\x1b\[[0-9;]*m", "", page).splitlines()]


def _commands(group=""):
    """Each command with its help page."""
    rows = _help(group)
    yield group, rows
    if "COMMAND [ARGS]" in "".join(rows):
        for name in re.findall(r"^([a-z][a-z-]*)  ", "\n".join(rows), re.MULTILINE):
            yield from _commands(f"{group} {name}".strip())


def commands():
    offers, demands = set(), {}
    for command, rows in _commands():
        label, arguments = f"idkmesh-ledger {command}".strip(), 0
        offers.add(label)
        demands[label] = []
        for row in rows:
            if option := re.match(r"(\* +)?(--[\w-]+)(?: +(-\w)\b)?( +[A-Z<][A-Z<=|]*\b)?", row):
                required, name, short, value = option.groups()
                takes = " VALUE" if value else ""
                offers.update(f"{label} {each}{takes}" for each in (name, short) if each)
            elif argument := re.match(r"(\* +)?(?:-- )?(\[?[A-Z]\S*(?: \S+)*)  +<\S+>", row):
                arguments += 1
                required, name = argument[1], f"argument {arguments}"
                offers.add(f"{label} {name}")
                if "..." in argument[2]:
                    offers.add(f"{label} {name} takes several")
            else:
                continue
            demands[label] += [name] if required else []
            if default := re.search(r"\[default: (.*?)\]", row):
                offers.add(f"{label} {name} defaults to {default[1]}")
    return {"offers": sorted(offers), "demands": demands}


def output_schema(schema):
    """Only the definitions that are named after commands are public; the others may move."""
    definitions = schema["$defs"]

    def parts(node):
        yield node
        if "$ref" in node:
            yield from parts(definitions[node["$ref"].rpartition("/")[2]])
        for each in (*node.get("anyOf", ()), *node.get("allOf", ())):
            yield from parts(each)

    def facts(nodes, path):
        nodes = [part for node in nodes for part in parts(node)]
        types, children = set(), {}
        for node in nodes:
            named = node.get("type", [])
            values = [node["const"]] if "const" in node else node.get("enum", [])
            types.update([named] if isinstance(named, str) else named)
            types.update(_JSON_TYPES.get(type(each), "null") for each in values)
            yield from (f"{path} may be {json.dumps(each)}" for each in values)
            yield from (f"{path}.{name} is always there" for name in node.get("required", ()))
            inner = {f".{name}": each for name, each in node.get("properties", {}).items()}
            inner |= {"[]": node.get("items"), ".*": node.get("additionalProperties")}
            for step, child in inner.items():
                if isinstance(child, dict):
                    children.setdefault(step, []).append(child)
        yield f"{path}: {' or '.join(sorted(types))}"
        for step, each in children.items():
            yield from facts(each, path + step)

    public = {"refusal", *(command.replace(" ", "-") for command, _ in _commands())}
    offers = {f for name in public & set(definitions) for f in facts([definitions[name]], name)}
    return {"offers": sorted(offers), "demands": {}}


def breaks(released, today):
    gone = sorted(set(released["offers"]) - set(today["offers"]))
    return [f"no longer: {fact}" for fact in gone] + [
        f"{label} now needs {name}"
        for label, needed in released["demands"].items()
        for name in today["demands"].get(label, ())
        if name not in needed
    ]


def describe(tour):
    """The content of a surface.json, for the release that is installed."""
    schema = resources.files("idkmesh_ledger.schemas") / "output.json"
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as two:
        return {
            "python_names": python_names(),
            "python_results": python_results(tour, one),
            "commands": commands(),
            "command_results": command_results(tour, two),
            "output_schema": output_schema(json.loads(schema.read_bytes())),
        }
