"""Finds the changes to the verifier and the core that no test notices. See README.md."""

import argparse
import builtins
import os
import sys
import tempfile
import tomllib
from importlib.machinery import SourceFileLoader
from pathlib import Path

import pytest
from campaign import Campaign, digest_of
from journal import Journal
from mutants import SWITCH, Switch, compile_mutants

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCES = ["ledger/verify", "idkmesh/core"]
FILES = sorted(path for folder in SOURCES for path in (ROOT / folder).rglob("*.py"))
TESTS = ["test_vectors.py", "rules", "packed", "living", "ledger", "teams", "experiments"]
TESTS += ["stranger", "released", "claims", "criteria", "evaluators", "mesh", "contest", "draw"]
TESTS += ["analysis", "table", "reports", "pythons", "inputs/test_text_and_json.py"]
# Cutting one of these short could leave its server waiting.
LEFT_OUT = ["tests/contest/test_serve.py", "tests/contest/test_servers_that_fail.py"]


def install(files):
    """From now on these files load with their mutants in. Gives each mutant's line."""
    compiled, lines, get_code = {}, {}, SourceFileLoader.get_code
    for path in files:
        compiled[str(path)], found = compile_mutants(path.read_text(), str(path.relative_to(ROOT)))
        lines |= found
    SourceFileLoader.get_code = lambda self, name: compiled.get(self.path) or get_code(self, name)
    return lines


def listed_as_equivalent():
    names = set()
    for path in (HERE / "equivalent").glob("*.toml"):
        names.update(*tomllib.loads(path.read_text()).values())
    return names


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="part of a mutant's name, such as its file")
    parser.add_argument("--tests", nargs="+", default=[f"tests/{name}" for name in TESTS])
    options = parser.parse_args()
    os.chdir(ROOT)
    lines, switch = install(FILES), Switch()
    setattr(builtins, SWITCH, switch)
    equivalent = listed_as_equivalent()
    wanted = [name for name in lines if any(part in name for part in options.only or [""])]
    mutants = {name: lines[name] for name in wanted if name not in equivalent}
    journal = Journal(ROOT / "build" / "mutation" / "journal.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        campaign = Campaign(switch, mutants, digest_of(FILES), journal, Path(scratch))
        arguments = ["-qq", "--tb=no", "-p", "no:cacheprovider", "--basetemp", scratch]
        arguments += [f"--ignore={file}" for file in LEFT_OUT]
        if status := pytest.main([*arguments, *options.tests], [campaign]):
            return status
    survivors = [name for name in mutants if not campaign.is_killed(name)]
    for name in survivors:
        print(f"survived (line {lines[name]}, {len(campaign.candidates[name])} tests) {name}")
    for name in sorted(equivalent - lines.keys()):
        print(f"equivalent/ lists what is no mutant now: {name}")
    killed, listed = len(mutants) - len(survivors), len(wanted) - len(mutants)
    print(f"{len(wanted)} mutants: {killed} killed, {listed} equivalent, {len(survivors)} survived")
    return bool(survivors)


if __name__ == "__main__":
    sys.exit(main())
