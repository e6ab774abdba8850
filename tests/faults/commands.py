"""Every writing command, with the ledger that it starts from."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import idkmesh_ledger
from support.forgery import Forger
from support.lab import rows
from support.tsa import Authority

MESH = Path(__file__).parents[2] / "examples" / "burned-evaluator"
EFFORT = int(os.environ.get("FAULTS_EFFORT", 1))
COMMANDS = {}


class Command(NamedTuple):
    words: str
    then: tuple[str, ...] = ("key add spare.pub --role runner",)  # must work afterwards
    place: str = "idkmesh.ledger"  # the ledger that it writes
    makes: tuple[str, ...] = ()  # files outside the ledger
    once: bool = False  # a second run is refused, if the first one got through
    holds: Callable | None = None  # of the lab, once the command is done


def command(prepare):
    COMMANDS[prepare.__name__] = prepare
    return prepare


def _frozen(lab, outcomes=(), **settings):
    lab.ok("init")
    lab.freeze(**settings)
    if outcomes:
        lab.record(outcomes)


def _copy(lab):
    shutil.copytree(lab.place, lab.folder / "copy")


@command
def init(lab):
    return Command("init", once=True)


@command
def new(lab):
    lab.write("items.csv", "id,question,answer\n1,Is it?,yes\n2,Is it not?,no\n")
    return Command("new items.csv", ("freeze cohort.toml",), makes=("cohort.toml",), once=True)


@command
def append_cohort(lab):
    lab.ok("init")
    lab.cohort_file()
    return Command("append cohort quiz/cohort.json", ("freeze quiz",))


@command
def append_plan(lab):
    lab.ok("init")
    shutil.copy(MESH / "v4/plans/1-path-boundary.json", lab.folder / "plan.json")
    return Command("append plan plan.json")


@command
def calibrate_sealed(lab):
    lab.ok("init")
    lab.ok("append", "cohort", lab.cohort_file(sealed=["key.json"]))
    lab.write("examples.csv", "item,expect,answer\nq1,accept,yes\nq1,reject,no\n")
    return Command("calibrate quiz examples.csv", ("freeze quiz", "append reveal quiz"))


@command
def freeze(lab):
    lab.ok("init")
    lab.cohort_file()
    return Command("freeze quiz/cohort.json")


@command
def freeze_sealed(lab):
    lab.ok("init")
    lab.cohort_file(sealed=["key.json"])
    return Command("freeze quiz/cohort.json", ("append reveal quiz",))


@command
def append_outcome(lab):
    _frozen(lab)
    lab.write("out.jsonl", rows("A"))
    return Command("append outcome quiz out.jsonl")


@command
def append_packed(lab):
    _frozen(lab, packed=True)
    lab.write("out.jsonl", rows("A") + rows("B"))
    return Command("append outcome quiz out.jsonl --detach", ("verdict quiz",))


@command
def run(lab):
    _frozen(lab)
    lab.write("prepared.jsonl", rows("A"))
    return Command("run quiz --collect out.jsonl -- cp prepared.jsonl out.jsonl")


@command
def append_reveal(lab):
    _frozen(lab, rows("A") + rows("B"), sealed=["key.json"])
    return Command("append reveal quiz", ("verdict quiz",))


@command
def verdict(lab):
    _frozen(lab, rows("A") + rows("B"))
    return Command("verdict quiz")


@command
def append_burn(lab):
    _frozen(lab)
    return Command("append burn quiz --cause other --reason flawed")


@command
def append_disclosure(lab):
    _frozen(lab)
    return Command("append disclosure quiz --text flawed")


@command
def append_supersession(lab):
    _frozen(lab)
    lab.freeze("next")
    return Command("append supersession quiz next --reason better")


@command
def append_redaction(lab):
    _frozen(lab)
    lab.ok("append", "outcome", "quiz", lab.write("out.jsonl", rows("A")[:1]), "--detach")
    digest = Forger(lab.place).last("outcome").body["detached"]
    file = lab.place / "objects" / digest[3:5] / digest[5:]
    return Command(f"append redaction {digest} --reason leaked", holds=lambda _: not file.exists())


@command
def anchor_request(lab):
    lab.ok("init")
    return Command("anchor --request request.tsq", makes=("request.tsq",))


@command
def anchor_response(lab):
    lab.ok("init")
    lab.ok("anchor", "--request", "request.tsq")
    request = (lab.folder / "request.tsq").read_bytes()
    lab.write("reply.tsr", Authority(lab.folder / "tsa").reply(request))
    return Command("anchor --response reply.tsr")


@command
def key_new(lab):
    lab.ok("init")
    return Command("key new k", ("key add k.pub --role runner",), makes=("k", "k.pub"))


def _second_key(lab, *roles):
    lab.ok("init")
    idkmesh_ledger.new_key(lab.folder / "k")
    for role in roles:
        lab.ok("key", "add", "k.pub", "--role", role)


@command
def key_add(lab):
    _second_key(lab)
    return Command("key add k.pub --role runner")


@command
def key_roles(lab):
    _second_key(lab, "runner")
    return Command("key roles k.pub --role author")


@command
def key_revoke(lab):
    _second_key(lab, "runner")
    return Command("key revoke k.pub")


@command
def key_rotate(lab):
    _second_key(lab)
    return Command("key rotate k", ("key add spare.pub --role runner --key k",), once=True)


@command
def rejoin(lab):
    _frozen(lab)
    _copy(lab)
    lab.record(rows("A"))
    lab.ok("append", "outcome", "quiz", lab.write("out.jsonl", rows("B")), "--ledger", "copy")
    return Command("rejoin copy", holds=lambda lab: lab.claim()["outcomes"] == 8)


@command
def rejoin_a_copy_that_is_ahead(lab):
    _frozen(lab)
    _copy(lab)
    lab.ok("append", "outcome", "quiz", lab.write("out.jsonl", rows("B")), "--ledger", "copy")
    return Command("rejoin copy", holds=lambda lab: lab.claim()["outcomes"] == 4)


_IN_COPY = ("key add spare.pub --role runner --ledger copy",)


@command
def first_clone(lab):
    _second_key(lab, "runner")
    return Command("clone idkmesh.ledger copy", _IN_COPY, "copy")


@command
def clone_again(lab):
    _frozen(lab)
    _copy(lab)
    lab.record(rows("A"))
    lab.ok("append", "disclosure", "quiz", "--text", "flawed")
    return Command("clone idkmesh.ledger copy", _IN_COPY, "copy")


@command
def export(lab):
    _frozen(lab)
    return Command("export claim.zip", ("verify-chain claim.zip",), makes=("claim.zip",))


@command
def cosign(lab):
    _second_key(lab)
    return Command("cosign --key k -o signed", ("anchor --cosignature signed",), makes=("signed",))
