"""No option that is given twice loses a value."""

import pytest
import typer
from typer.core import TyperOption

from idkmesh_ledger.cli.app import build_app
from support.lab import rows


def single_options(command, words=()):
    for name, inner in getattr(command, "commands", {}).items():
        yield from single_options(inner, (*words, name))
    for each in command.params:
        if isinstance(each, TyperOption) and not each.multiple and not each.is_flag:
            yield words, each.opts


def test_every_option_that_takes_one_value_refuses_two(lab):
    options = list(single_options(typer.main.get_command(build_app())))
    assert len(options) > 80
    for words, spellings in options:
        found = lab.refused(*words, spellings[0], "1", spellings[-1], "2", exit_code=2)
        assert "more than once" in found["detail"], (words, spellings)


def test_the_same_value_twice_loses_nothing(lab):
    assert lab.ok("--ledger", lab.place, "status", "--ledger", lab.place, "--json")["size"] == 1


@pytest.mark.parametrize("void", [[], ["--void"]])
def test_a_disclosure_takes_several_items_or_none_of_them(lab, void):
    lab.freeze(criterion={"voids": True})
    command = ["append", "disclosure", "quiz", "--text", "ambiguous", *void, "--item", "q1"]
    assert lab.refused(*command, "--item", "q9")["code"] == "unknown-slot"
    assert lab.ok(*command, "--item", "q2")["written"] == 2
    assert [each["item"] for each in lab.claim()["disclosures"]] == ["q1", "q2"]


def test_a_name_cannot_be_mapped_to_two_columns(lab):
    lab.freeze()
    command = ["append", "outcome", "quiz", lab.write("r.jsonl", rows("A")), "--map", "item=arm"]
    assert "both" in lab.refused(*command, "--map", "item=item", exit_code=2)["detail"]
