"""Finds the changes to the verifier and the rules that no test notices. See README.md."""

import argparse
import builtins
import gc
import json
import os
import resource
import shutil
import signal
import sys
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from hashlib import sha256
from importlib.machinery import SourceFileLoader
from itertools import product
from os import _exit  # bound now, since a test may replace it
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol
from mutants import RAISED, SWITCH, Switch, compile_mutants

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCES = ["ledger/verify", "idkmesh/core"]
FILES = sorted(path for folder in SOURCES for path in (ROOT / folder).rglob("*.py"))
TESTS = ["test_vectors.py", "rules", "packed", "living", "ledger", "teams", "experiments"]
TESTS += ["stranger", "released", "claims", "criteria", "evaluators", "mesh", "contest", "draw"]
TESTS += ["analysis", "table", "reports", "pythons"]
LEFT_OUT = "tests/contest/test_serve.py"  # cutting a test short would leave its server waiting
QUICK = 1.0  # CPU seconds; a test that takes longer is left out
DEADLOCK = 120  # seconds on the clock for one test: ample, since a busy machine starves it
WARM_UP = 5  # tests run before any fork, so that no child pays for imports and schemas
KILLED = 1  # a child's exit status


class Journal:
    """Lines of JSON, each written as it is known, so that a run can stop anywhere."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.tests, self.tried, self.killers = {}, defaultdict(set), defaultdict(set)
        self._file = path.open("a+")
        self._file.seek(0)
        for line in self._file:
            self._take(*json.loads(line))

    def _take(self, event, test, detail):
        if event == "recorded":
            self.tests[test] = detail
        else:
            (self.killers if event == "killed" else self.tried)[detail].add(test)

    def note(self, *event):
        self._take(*event)
        print(json.dumps(event), file=self._file, flush=True)


def _too_slow(*_):
    pytest.skip("too slow")


class Campaign:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, switch, mutants, journal, budget, scratch):
        self.switch, self.mutants, self.journal = switch, mutants, journal
        self.budget, self.scratch = budget, scratch
        self.shared_costs, self.items, self.candidates = {}, {}, defaultdict(list)
        self.rarity = Counter()  # by test and file

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef):
        """A test that runs alone pays for the fixtures that it otherwise shares."""
        started = time.process_time()
        try:
            return (yield)
        finally:
            if fixturedef.scope != "function":
                self.shared_costs[fixturedef.argname] = time.process_time() - started

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call):
        if self.switch.active and call.excinfo:
            _exit(KILLED)  # wording the failure would cost more than the test

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise session.Interrupted("the tests could not be collected")
        digests = {path: _digest([path]) for path in {item.path for item in session.items}}
        # What the journal knows of a test holds for one version of its file and of the sources.
        sources = _digest(FILES)
        self.items = {f"{it.nodeid} {digests[it.path]}{sources}": it for it in session.items}
        for item in session.items[:WARM_UP]:
            runtestprotocol(item, log=False)
        self._record([test for test in self.items if test not in self.journal.tests])
        for test in sorted(self.items, key=self._cost):
            for mutant in self.journal.tests[test]["differing"]:
                self.candidates[mutant].append(test)
        for mutant, tests in self.candidates.items():
            for place in product(tests, [mutant.partition(" ")[0], None]):
                self.rarity[place] += 1 / len(tests)
        gc.collect()
        gc.freeze()
        for mutant in sorted(self.mutants, key=lambda name: bool(self.journal.killers[name])):
            self._attack(mutant)
        return True

    def _cost(self, test):
        return self.journal.tests[test]["cost"]

    def _run(self, tests):
        """Gives each test, and whether it passed."""
        for test, following in zip(tests, [*tests[1:], None], strict=False):
            signal.setitimer(signal.ITIMER_PROF, QUICK * (5 if self.switch.active else 1))
            reports = runtestprotocol(self.items[test], False, self.items.get(following))
            signal.setitimer(signal.ITIMER_PROF, 0)
            yield test, all(report.passed for report in reports)

    def _record(self, tests):
        signal.signal(signal.SIGPROF, _too_slow)
        self.switch.differing.clear()
        started = sum(os.times()[:4])
        for test, passed in self._run(tests):
            cost = sum(os.times()[:4]) - started
            cost += sum(self.shared_costs.get(name, 0) for name in self.items[test].fixturenames)
            differing = sorted(self.switch.differing) if passed and cost < 2 * QUICK else []
            self.journal.note("recorded", test, {"cost": cost, "differing": differing})
            self.switch.differing.clear()
            started = sum(os.times()[:4])

    def is_killed(self, mutant):
        return not self.journal.killers[mutant].isdisjoint(self.items)

    def untried(self, mutant):
        return [test for test in self.candidates[mutant] if test not in self.journal.tried[mutant]]

    def _chosen(self, mutant):
        """The cheapest for their promise: a test that takes rare paths nearby was aimed here."""
        file, function = mutant.partition(" ")[0], mutant.partition(":")[0] + ":"
        near = [tests for name, tests in self.journal.killers.items() if name.startswith(function)]
        proven, alike = set().union(*near), Counter()
        earlier = {test.rpartition(" ")[0] for test in self.journal.killers[mutant]}
        raising = set(self.candidates[mutant + RAISED])

        def rank(test):
            if self.items[test].nodeid in earlier or test in raising:
                return 0
            rarity = self.rarity[test, file] + self.rarity[test, None] / 10
            rarity += 10 * (self.items[test].path.name == f"test_{Path(file).name}")
            alike[case_of := test.partition("[")[0]] += 1
            return (self._cost(test) + 0.02) * alike[case_of] ** 0.5 / (rarity + (test in proven))

        chosen, left = [], self.budget
        for test in sorted(self.untried(mutant), key=rank):
            if left > 0:
                chosen.append(test)
                left -= self._cost(test)
        return chosen

    def _attack(self, mutant):
        if self.is_killed(mutant) or not (tests := self._chosen(mutant)):
            return
        reading, writing = os.pipe()
        if not (child := os.fork()):
            self._be_mutant(mutant, tests, writing)
        os.close(writing)
        os.waitpid(child, 0)
        with open(reading, "rb") as pipe:
            passed = len(pipe.read())
        for test in tests[:passed]:
            self.journal.note("passed", test, mutant)
        if passed < len(tests):
            self.journal.note("killed", tests[passed], mutant)
        for left in self.scratch.iterdir():
            shutil.rmtree(left, ignore_errors=True)

    def _be_mutant(self, mutant, tests, pipe):
        """Writes a byte for each test that passes. A loop or a deadlock dies of a limit."""
        try:
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))
            self.switch.active = mutant
            signal.alarm(DEADLOCK)
            for _ in self._run(tests):
                os.write(pipe, b".")
                signal.alarm(DEADLOCK)
        finally:
            _exit(0)


def _digest(paths):
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def install(files):
    """From now on these files load with their mutants in. Gives each mutant's line."""
    compiled, lines, get_code = {}, {}, SourceFileLoader.get_code
    for path in files:
        compiled[str(path)], found = compile_mutants(path.read_text(), str(path.relative_to(ROOT)))
        lines |= found
    SourceFileLoader.get_code = lambda self, name: compiled.get(self.path) or get_code(self, name)
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="part of a mutant's name, such as its file")
    parser.add_argument("--budget", type=float, default=float("inf"), help="CPU seconds a mutant")
    parser.add_argument("--tests", nargs="+", default=[f"tests/{name}" for name in TESTS])
    options = parser.parse_args()
    os.chdir(ROOT)
    lines, switch = install(FILES), Switch()
    setattr(builtins, SWITCH, switch)
    equivalent = set().union(*tomllib.loads((HERE / "equivalent.toml").read_text()).values())
    wanted = [name for name in lines if any(part in name for part in options.only or [""])]
    journal = Journal(ROOT / "build" / "mutation" / "journal.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        mutants = [name for name in wanted if name not in equivalent]
        campaign = Campaign(switch, mutants, journal, options.budget, Path(scratch))
        arguments = ["-qq", "--tb=no", "-p", "no:cacheprovider", "--basetemp", scratch]
        arguments += ["--ignore", LEFT_OUT]
        if status := pytest.main([*arguments, *options.tests], [campaign]):
            return status
    counts = Counter(killed=0, equivalent=len(wanted) - len(mutants))
    for name in mutants:
        if campaign.is_killed(name):
            counts["killed"] += 1
            continue
        state = "undecided" if campaign.untried(name) else "survived"
        counts[state] += 1
        print(f"{state} (line {lines[name]}, {len(campaign.candidates[name])} tests) {name}")
    for name in sorted(equivalent - lines.keys()):
        print(f"equivalent.toml lists what is no mutant now: {name}")
    print(f"{len(wanted)} mutants:", ", ".join(f"{n} {state}" for state, n in counts.items()))
    return counts["killed"] < len(mutants)


if __name__ == "__main__":
    sys.exit(main())
