"""For jsonschema-rs, by fastjsonschema, which knows draft 7 and not 2020-12."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import fastjsonschema

# Keywords that mean the same in both drafts. Any other would be ignored, and let too much pass.
_OF_SCHEMAS_BY_NAME = {"$defs", "properties", "patternProperties"}
_OF_SCHEMA_LISTS = {"allOf", "anyOf", "oneOf"}
_OF_SCHEMAS = {"additionalProperties", "propertyNames", "items", "not", "if", "then", "else"}
_PLAIN = {
    *("type", "const", "enum", "required", "pattern", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
}
_ANNOTATIONS = {"$schema", "$comment", "title", "description", "default", "since"}


def _in_draft_7(schema: Any) -> Any:
    if isinstance(schema, bool):
        return schema
    older: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword in _OF_SCHEMAS_BY_NAME:
            older[keyword] = {name: _in_draft_7(each) for name, each in value.items()}
        elif keyword in _OF_SCHEMA_LISTS:
            older[keyword] = list(map(_in_draft_7, value))
        elif keyword in _OF_SCHEMAS:
            older[keyword] = _in_draft_7(value)
        elif keyword in _PLAIN:
            older[keyword] = value
        elif keyword == "dependentRequired":
            older["dependencies"] = value
        elif keyword not in (*_ANNOTATIONS, "$ref"):
            raise NotImplementedError(f"the page does not know the schema keyword {keyword}")
    if "$ref" in schema:  # draft 7 ignores whatever stands beside it
        older["allOf"] = [{"$ref": schema["$ref"]}, *older.get("allOf", [])]
    return older


class _Error(NamedTuple):
    instance_path: list[str]
    message: str


class Draft202012Validator:
    def __init__(self, schema: dict[str, Any]) -> None:
        older = {"$schema": "http://json-schema.org/draft-07/schema#", **_in_draft_7(schema)}
        self._validate = fastjsonschema.compile(older)

    def iter_errors(self, value: object) -> Iterator[_Error]:
        try:
            self._validate(value)
        except fastjsonschema.JsonSchemaValueException as error:
            yield _Error(error.path[1:], error.message.removeprefix(f"{error.name} "))

    def is_valid(self, value: object) -> bool:
        return next(self.iter_errors(value), None) is None
