"""What typer's versions do differently, and ours must not."""

import os
import sys

import pytest

from idkmesh_ledger import __version__
from support.lab import rows

NUMBERS = [
    (["log", "--last"], 0, 2**31),
    (["append", "outcome", "quiz", "r.csv", "--repeat"], 1, 10**6),
    (["append", "draw", "quiz", "--timeout"], 0, 10**8),
    (["serve", "--port"], 0, 65535),
]


@pytest.mark.parametrize(("command", "least", "most"), NUMBERS)
def test_a_number_is_whole_and_within_its_range(lab, command, least, most):
    for word in ("1.0", "one", "", "9" * 5000, least - 1, most + 1):
        found = lab.refused(*command, word, exit_code=2)
        assert (found["code"], command[-1] in found["detail"]) == ("bad-usage", True)
        assert f"is not a whole number from {least} to {most}. See" in found["detail"]
        assert len(found["detail"]) < 250


def test_the_ends_of_the_range_are_taken(lab):
    lab.freeze()
    assert lab.ok("log", "-n", 0) == lab.ok("log", "-n", 2**31) == lab.ok("log")
    assert len(lab.ok("log", "-n", 1)["entries"]) == 1


@pytest.mark.parametrize("command", [[], ["key"], ["append", "outcome"]])
def test_the_help_gives_a_switch_no_value(lab, command):
    page = lab.cli(*command, "--help").out
    assert ("--help" in page, "bool" in page.lower()) == (True, False)


def test_the_version_needs_no_command(lab):
    assert lab.cli("--version") == (0, f"idkmesh-ledger {__version__}\n", "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_no_text_reaches_the_command(lab):
    lab.freeze()
    name = os.fsdecode(b"caf\xe9")
    lab.write(f"{name}/results.jsonl", rows("A"))
    assert lab.ok("status", "--ledger", f"{name}/../idkmesh.ledger")["size"] > 1
    assert lab.ok("append", "outcome", "quiz", f"{name}/results.jsonl")["recorded"] == 4
