"""Another verifier learns the format from the vectors, so they must show all of it."""

import re

import msgpack
from test_vectors import VALID, b3, read

from idkmesh_ledger import schemas
from idkmesh_ledger.core.rules.kinds import KINDS
from support.corpus import REPOSITORY
from support.packs import unpacked

FILES = ("entries", "manifests")
# By kind and field, the manifest that an entry names: the table of objects in docs/spec/format.md.
MANIFESTS = {
    "amendment": {"answers": "answers"},
    "arm": {"files": "files"},
    "calibration": {"examples": "examples"},
    "cohort": {"files": "files", "seen": "ids"},
    "fork": {"holdings": "digests"},
    "freeze": {"seen": "ids"},
    "outcome": {"detached": "candidate", "logs": "logs", "source": "source"},
    "pack": {"chunks": "digests", "source": "source"},
    "reveal": {"examples": "opened-examples"}
    | {name: name for name in ("notes", "opening", "scores", "values")},
    "run": {"files": "files"},
    "submission": {"answers": "submitted"},
}


def offered(schema, path):
    """The path of each property and each choice below a part of a schema."""
    yield from ((*path, "enum", choice) for choice in schema.get("enum", ()))
    for name, part in schema.get("properties", {}).items():
        yield (*path, "properties", name)
        yield from offered(part, (*path, "properties", name))
    for name in ("then", "else", "items", "additionalProperties", "propertyNames"):
        if isinstance(schema.get(name), dict):
            yield from offered(schema[name], (*path, name))
    for number, part in enumerate(schema.get("anyOf", ())):
        yield from offered(part, (*path, "anyOf", number))


def used(value, file, *steps):
    """The paths of the parts of a schema that a valid value passes through."""
    schema, path = schemas.load(file)["$defs"], (file, *steps)
    for step in steps:
        schema = schema[step]

    def fits(*below):
        return not schemas.problem(f"{file}#" + "/".join(map(str, (*steps, *below))), value)

    yield path
    if "$ref" in schema:
        yield from used(value, file, *schema["$ref"].split("/")[2:])
    if "enum" in schema:
        yield (*path, "enum", value)
    if "if" in schema:
        yield from used(value, *path, "then" if fits("if") else "else")
    for number in range(len(schema.get("anyOf", ()))):
        if fits("anyOf", number):
            yield from used(value, *path, "anyOf", number)
    for member in value if isinstance(value, list) and "items" in schema else ():
        yield from used(member, *path, "items")
    for name, member in value.items() if isinstance(value, dict) else ():
        if "propertyNames" in schema:
            yield from used(name, *path, "propertyNames")
        if name in schema.get("properties", ()):
            yield from used(member, *path, "properties", name)
        elif schema.get("additionalProperties"):
            yield from used(member, *path, "additionalProperties")


def values_of(vector):
    """Each body, manifest and list of what a pack's rows say, with its schema."""
    files, _, entries = read(vector)
    objects = {b3(content): content for content in files.values()}
    for entry in entries:
        kind, body = entry["kind"], entry["body"]
        yield body, "entries", kind
        for field, shape in MANIFESTS.get(kind, {}).items():
            if body.get(field) in objects:  # unless redacted
                yield msgpack.unpackb(objects[body[field]]), "manifests", shape
        for chunk in msgpack.unpackb(objects[body["chunks"]]) if kind == "pack" else ():
            yield msgpack.unpackb(unpacked(objects[chunk]))[-1], "entries", "payloads"


def everything():
    definitions = ((file, *each) for file in FILES for each in schemas.load(file)["$defs"].items())
    return {path for file, name, part in definitions for path in offered(part, (file, name))}


def test_every_property_and_choice_of_the_schemas_is_in_a_valid_vector():
    shown = {path for vector in VALID for each in values_of(vector) for path in used(*each)}
    assert sorted("/".join(map(str, path)) for path in everything() - shown) == []


def test_the_format_page_lists_all_that_later_rules_added():
    def added(part):
        for name, member in part.items():
            if isinstance(member, dict):
                yield from [name] if "since" in member else added(member)

    page = (REPOSITORY / "docs/spec/format.md").read_text("utf-8").partition("### Rules 2")[2]
    rows = (re.findall(r"`([\w.]+)`", line) for line in page.splitlines() if line[:3] == "| `")
    listed = {(first, name.split(".")[-1]) for first, *names in rows for name in names}
    kinds = {name: schemas.load("entries")["$defs"][name] for name in KINDS}
    parts = (kinds | schemas.load("manifests")["$defs"]).items()
    assert listed == {
        (name, field)
        for name, part in parts
        for field in (part.get("properties", ()) if "since" in part else added(part))
    }
    assert [name for name, part in parts if "since" in part and f"`{name}`" not in page] == []
