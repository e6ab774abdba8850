"""What a mutation run has found. Each fact is written at once, so a run can stop anywhere."""

import json
import os
import sys
from collections import defaultdict


class Journal:
    """Lines of JSON. Forked processes share the file, and each reads what the others add."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.costs, self.reached = {}, {}  # by test
        self.passed, self.killers = defaultdict(set), defaultdict(set)  # tests, by mutant
        self._path, self._read = path, 0
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self.catch_up()

    def note(self, event, test, mutants, cost=None):
        line = json.dumps([event, test, sorted(mutants), cost]) + "\n"
        os.write(self._file, line.encode())

    def catch_up(self):
        with self._path.open("rb") as file:
            file.seek(self._read)
            for line in file:
                if not line.endswith(b"\n"):  # it is still being written
                    break
                self._read += len(line)
                self._take(*json.loads(line))

    def _take(self, event, test, mutants, cost):
        test, mutants = sys.intern(test), list(map(sys.intern, mutants))
        if event == "recorded":
            self.costs[test], self.reached[test] = cost, mutants
            return
        tests_of = self.killers if event == "killed" else self.passed
        for mutant in mutants:
            tests_of[mutant].add(test)
