"""Runs the benchmarks: the sections that are named, or else all. See docs/performance.md."""

import argparse
import compileall
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import contest
import costly
import entries
import growth
import real_data
from measuring import REPOSITORY, Settings


class Section(NamedTuple):
    run: Callable[[Settings], None]
    items: int  # of its cohort, unless --items says otherwise


SECTIONS = {
    "real-data": Section(partial(real_data.compare, packed=True), 14_000),
    "unpacked": Section(partial(real_data.compare, packed=False), 14_000),
    "peers": Section(entries.against_peers, 10_000),
    "release-1": Section(entries.against_release_1, 10_000),
    "commits": Section(entries.commits, 10_000),
    "scale": Section(growth.scale, 10_000),
    "cohorts": Section(growth.cohorts, 50),
    "same-items": Section(growth.same_items, 50),
    "arms": Section(growth.later_arms, 1000),
    "gate": Section(growth.gate, 500),
    "contest": Section(contest.intake, 1000),
    "junk": Section(contest.junk, 2000),
    "costly": Section(costly.ledgers, 1000),
    "objects": Section(growth.objects, 2),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--items", type=int, help="of a cohort; each section has its own default")
    parser.add_argument("--rounds", type=int, default=3, help="of which the median counts")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"{unknown[0]} is no section; choose from {', '.join(SECTIONS)}")
    if arguments.rounds < 1 or (arguments.items is not None and arguments.items < 2):
        parser.error("give at least 1 round and 2 items")
    return arguments


def run_section(name: str, items: int, rounds: int) -> None:
    """With a home folder of its own, so that no key, cache or setting of the user's counts."""
    print(name, flush=True)
    logging.disable(logging.WARNING)  # some real replies have no answer, which the library says
    with tempfile.TemporaryDirectory() as scratch:
        for variable in [key for key in os.environ if key.startswith(("IDKMESH_", "XDG_"))]:
            del os.environ[variable]
        os.environ["HOME"] = scratch
        SECTIONS[name].run(Settings(Path(scratch), items, rounds))


def main() -> None:
    arguments = parse_arguments()
    # As pip does for an installed package, even where Python is told to write no bytecode.
    for layer in ("idkmesh", "ledger", "schemas", "store"):
        compileall.compile_dir(REPOSITORY / layer, quiet=1)
    names = arguments.sections or list(SECTIONS)
    for name in names:
        items = arguments.items or SECTIONS[name].items
        if len(names) == 1:
            run_section(name, items, arguments.rounds)
        else:  # apart, since a child's peak memory starts at its parent's
            options = [f"--items={items}", f"--rounds={arguments.rounds}"]
            subprocess.run([sys.executable, __file__, name, *options], check=True)


if __name__ == "__main__":
    main()
