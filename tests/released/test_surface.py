"""A program written against release 1 keeps working: additions pass, removals and changes fail."""

import copy
import importlib
import json
from pathlib import Path

import pytest
from released import surface
from released.answers import changes

import idkmesh_ledger

HERE = Path(__file__).resolve().parent
RELEASED = json.loads((HERE / "surface.json").read_bytes())
SCHEMA = json.loads((HERE.parents[1] / "schemas" / "output.json").read_bytes())


def test_names_parameters_fields_and_exceptions():
    assert surface.breaks(RELEASED["python_names"], surface.python_names()) == []


def test_what_each_function_returns(tmp_path):
    assert surface.breaks(RELEASED["python_results"], surface.python_results(tmp_path)) == []


def test_commands_arguments_and_flags():
    assert surface.breaks(RELEASED["commands"], surface.commands()) == []


def test_exit_codes_and_what_each_command_prints(tmp_path):
    assert surface.breaks(RELEASED["command_results"], surface.command_results(tmp_path)) == []


def test_the_schema_of_the_output():
    assert surface.breaks(RELEASED["output_schema"], surface.output_schema(SCHEMA)) == []


@pytest.mark.parametrize("name", ["ledger", "store"])
def test_the_subpackages_can_be_imported(name):
    assert importlib.import_module(f"idkmesh_ledger.{name}").__path__


@pytest.mark.parametrize(
    ("new_key", "is_break"),
    [
        (lambda file=None, more=1, *, further=2: None, False),
        (lambda path=None: None, True),
        (lambda file="key": None, True),
        (lambda *, file=None: None, True),
        (lambda more=1, file=None: None, True),
        (lambda file=None, *, needed: None, True),
    ],
)
def test_only_an_added_optional_parameter_is_no_break(new_key, is_break, monkeypatch):
    monkeypatch.setitem(vars(idkmesh_ledger), "new_key", new_key)
    assert bool(surface.breaks(RELEASED["python_names"], surface.python_names())) == is_break


@pytest.mark.parametrize(
    ("properties", "is_break"),
    [
        ({"hint": {"type": "string"}}, False),
        ({"code": {"type": ["string", "null"]}}, True),
        ({"seq": {"type": "string"}}, True),
    ],
)
def test_only_an_added_property_is_no_break(properties, is_break):
    schema = copy.deepcopy(SCHEMA)
    schema["$defs"]["finding"]["properties"] |= properties
    found = surface.breaks(RELEASED["output_schema"], surface.output_schema(schema))
    assert bool(found) == is_break


@pytest.mark.parametrize(
    ("now", "is_change"),
    [
        ({"ok": True, "findings": [{"code": "x", "detail": "new words"}], "more": 1}, False),
        ({"ok": True, "findings": [{"code": "y", "detail": "words"}]}, True),
        ({"ok": True, "findings": [{"code": "x"}]}, True),
        ({"ok": True, "findings": []}, True),
        ({"ok": 1, "findings": [{"code": "x", "detail": "words"}]}, True),
    ],
)
def test_only_new_fields_and_new_words_are_no_change(now, is_change):
    then = {"ok": True, "findings": [{"code": "x", "detail": "words"}]}
    assert bool(changes(then, now)) == is_change
