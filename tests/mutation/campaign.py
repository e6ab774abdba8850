"""Runs the tests against the mutants: each against its likeliest killers, then in groups."""

import gc
import json
import os
import resource
import shutil
import signal
import time
import traceback
from collections import Counter, defaultdict
from functools import cache
from hashlib import sha256
from importlib import import_module
from itertools import accumulate, product
from os import _exit  # bound now, since a test may replace it
from pathlib import Path

import pytest
from _pytest.runner import runtestprotocol
from mutants import RAISED

QUICK = 1.0  # CPU seconds; a test that takes longer is left out
DEADLOCK = 20  # seconds on the clock for one test: ample, even on a busy machine
WARM_UP = 40  # tests run before any mutant, so that no child pays for imports and schemas
GUESSES = 2  # tests that a mutant meets alone, before it joins a group
SELDOM = 20  # a mutant that has passed fewer tests gets a second chance where another hid it
OFTEN = 60  # one that has passed so many meets only its likeliest killers from then on
LIKELY = 30  # how many those are
LANES = len(os.sched_getaffinity(0))


def digest_of(paths):
    return sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def _too_slow(*_):
    pytest.skip("too slow")


def _cpu_seconds():
    return sum(os.times()[:4])


def _answer_caches():
    """Where answer-key@3 remembers its readings. No mutant acts on a remembered one."""
    package = "idkmesh_ledger.core.evaluators"
    import_module(f"{package}.answer_key_3")
    cache_type = type(cache(len))
    caches = [it for it in gc.get_objects() if type(it) is cache_type]
    return [it for it in caches if it.__module__.startswith(f"{package}.final")]


class Campaign:
    """A pytest plugin that takes over once the tests are collected."""

    def __init__(self, switch, mutants, sources, journal, scratch):
        self.switch, self.mutants, self.sources = switch, mutants, sources
        self.journal, self.scratch = journal, scratch
        self.shared_costs, self.items, self.candidates = {}, {}, defaultdict(list)
        self.rarity = Counter()  # by test and file
        self._likely = {}  # tests, by mutant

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
        if self.switch.active and (call.excinfo or call.when == "call"):
            # Wording a failure, or tidying up, would cost more than the test.
            acted = sorted(self.switch.differing & self.switch.active)
            self._answer.write_text(json.dumps([not call.excinfo, acted]))
            _exit(0)

    def pytest_runtestloop(self, session):
        if session.testsfailed:
            raise session.Interrupted("the tests could not be collected")
        self._folders = session.config._tmp_path_factory
        self._caches = _answer_caches()
        digests = {path: digest_of([path]) for path in {item.path for item in session.items}}
        # What the journal knows of a test holds for one version of its file and of the sources.
        self.items = {f"{it.nodeid} {digests[it.path]}{self.sources}": it for it in session.items}
        by_file = defaultdict(list)
        for test, item in self.items.items():
            if test not in self.journal.costs:
                by_file[item.path].append(test)
        self._in_lanes(self._record, list(by_file.values()))
        tests = sorted(self.items.keys() & self.journal.costs, key=self.journal.costs.get)
        self._find_candidates(tests)
        self._warm_up([test for test in tests if self.journal.reached[test]])
        self._in_lanes(self._guess, list(self.mutants))
        self._in_lanes(self._try_in_groups, tests)
        return True

    def _in_lanes(self, work, jobs):
        """Share the jobs among the cores."""
        gc.collect()
        gc.freeze()
        lanes = []
        for lane in range(LANES):
            if not (child := os.fork()):
                self._be_lane(lane, work, jobs[lane::LANES])
            lanes.append(child)
        if any([os.waitpid(child, 0)[1] for child in lanes]):  # noqa: C419, to wait for all
            raise RuntimeError("a lane died. Run again to go on")
        self.journal.catch_up()

    def _be_lane(self, lane, work, jobs):
        try:
            self._folder = self._folders._basetemp = self.scratch / str(lane)
            self._folder.mkdir(exist_ok=True)
            self._answer = self.scratch / f"{lane}.json"  # from each child to its lane
            for job in jobs:
                work(job)
        except BaseException:
            traceback.print_exc()
            _exit(1)
        _exit(0)

    def _forget_answers(self):
        for each in self._caches:
            each.cache_clear()

    def _tidy(self):
        for left in self._folder.iterdir():
            shutil.rmtree(left, ignore_errors=True)

    # First, which mutants each test reaches.

    def _record(self, tests):
        signal.signal(signal.SIGPROF, _too_slow)
        for test, following in zip(tests, [*tests[1:], None], strict=True):
            item, started = self.items[test], _cpu_seconds()
            self._forget_answers()
            self.switch.differing.clear()
            signal.setitimer(signal.ITIMER_PROF, QUICK)
            reports = runtestprotocol(item, False, self.items.get(following))
            signal.setitimer(signal.ITIMER_PROF, 0)
            cost = _cpu_seconds() - started
            cost += sum(self.shared_costs.get(name, 0) for name in item.fixturenames)
            counts = all(report.passed for report in reports) and cost < 2 * QUICK
            self.journal.note("recorded", test, self.switch.differing if counts else [], cost)

    def _find_candidates(self, tests):
        for test in tests:
            for mutant in self.journal.reached[test]:
                self.candidates[mutant].append(test)
        for mutant, reaching in self.candidates.items():
            for place in product(reaching, [mutant.partition(" ")[0], None]):
                self.rarity[place] += 1 / len(reaching)

    def _warm_up(self, tests):
        for test in tests[:: 1 + len(tests) // WARM_UP]:
            runtestprotocol(self.items[test], log=False)
        self._forget_answers()

    # Second, each mutant alone.

    def is_killed(self, mutant):
        return any(test in self.items for test in self.journal.killers[mutant])

    def _is_open(self, mutant, test):
        return test not in self.journal.passed[mutant] and not self.is_killed(mutant)

    def _guess(self, mutant):
        if not self.is_killed(mutant) and self._passes(mutant) < GUESSES:
            for test in self._likeliest(mutant)[:GUESSES]:
                if self._is_open(mutant, test):
                    self._sift(test, [mutant])

    def _likeliest(self, mutant):
        """The cheapest for their promise: a test that takes rare paths nearby was aimed here."""
        file, function = mutant.partition(" ")[0], mutant.partition(":")[0] + ":"
        near = [tests for name, tests in self.journal.killers.items() if name.startswith(function)]
        proven, alike = set().union(*near), Counter()
        earlier = {test.rpartition(" ")[0] for test in self.journal.killers[mutant]}
        raising = set(self.candidates[mutant + RAISED])
        named_after_it = f"test_{Path(file).name}"

        def rank(test):
            item = self.items[test]
            if item.nodeid in earlier or test in raising:
                return 0
            rarity = self.rarity[test, file] + self.rarity[test, None] / 10
            rarity += 10 * (item.path.name == named_after_it) + (test in proven)
            alike[case_of := test.partition("[")[0]] += 1
            return (self.journal.costs[test] + 0.02) * alike[case_of] ** 0.5 / rarity

        return sorted(self.candidates[mutant], key=rank)

    # Third, each test against all that it reaches and that still live.

    def _try_in_groups(self, test):
        self.journal.catch_up()
        reached = [it for it in self.journal.reached[test] if it in self.mutants]
        living = [it for it in reached if self._is_open(it, test)]
        self._sift(test, [it for it in living if self._is_worth_a_run(it, test)])

    def _is_worth_a_run(self, mutant, test):
        if self._passes(mutant) < OFTEN:
            return True
        if mutant not in self._likely:
            self._likely[mutant] = self._likeliest(mutant)[:LIKELY]
        return test in self._likely[mutant]

    def _sift(self, test, group):
        """Find which of these mutants the test kills. Says whether it failed on the group."""
        if not group:
            return False
        passed, acted = self._run(test, group)
        acted = acted or group
        if passed or len(group) == 1:
            self.journal.note("passed" if passed else "killed", test, acted)
            self.journal.catch_up()
        else:
            self._split(test, acted)
        # One mutant may have led the test away from another.
        hidden = sorted(set(group) - set(acted))
        self._sift(test, [it for it in hidden if not passed or self._passes(it) < SELDOM])
        return not passed

    def _passes(self, mutant):
        return len(self.journal.passed[mutant])

    def _split(self, test, suspects):
        """For a group that fails. A mutant is the less suspect, the more tests it has passed."""
        if len(suspects) == 1:
            self._sift(test, suspects)  # only a failure by itself is a kill
            return
        suspects = sorted(suspects, key=self._passes)
        odds = list(accumulate(1 / (1 + self._passes(it)) for it in suspects))
        middle = max(1, sum(so_far <= odds[-1] / 2 for so_far in odds))
        if self._sift(test, suspects[:middle]):
            self._sift(test, suspects[middle:])
        else:
            self._split(test, suspects[middle:])

    def _run(self, test, group):
        """Whether the test passes with these mutants on, and which of them acted."""
        self._answer.write_text("")
        if not (child := os.fork()):
            self._be_mutated(test, group)
        os.waitid(os.P_PID, child, os.WEXITED | os.WNOWAIT)
        os.killpg(child, signal.SIGKILL)  # a test that was cut short leaves its workers behind
        os.waitpid(child, 0)
        self._tidy()
        answer = self._answer.read_text()
        return json.loads(answer) if answer else (False, group)

    def _be_mutated(self, test, group):
        """A loop or a deadlock dies of a limit."""
        try:
            os.setsid()
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))
            self.switch.active = frozenset(group)
            self.switch.differing.clear()
            signal.alarm(DEADLOCK)
            signal.setitimer(signal.ITIMER_PROF, 1.5 * QUICK + 3 * self.journal.costs[test])
            runtestprotocol(self.items[test], log=False)
        finally:
            _exit(0)
