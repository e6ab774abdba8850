"""A paired bootstrap interval, beside scipy.stats.bootstrap on the same numbers.

    python benchmarks/bootstrap.py [ITEMS]

Each figure is the least CPU time of three runs, and each side has a process of its own.
"""

import json
import random
import resource
import subprocess
import sys
import time

from idkmesh_ledger.core.criteria.evaluation import Evaluation
from idkmesh_ledger.core.criteria.language.criterion import compile_criterion
from idkmesh_ledger.core.criteria.language.frozen_form import normalize
from idkmesh_ledger.core.criteria.shape import Shape
from idkmesh_ledger.core.criteria.statistics import draws
from idkmesh_ledger.core.criteria.verdict import reported

RUNS = 3
SCORES = {"0 or 1": lambda draw: float(draw < 0.7), "17 digits, all different": float}


class Scores:
    def __init__(self, by_arm):
        self._by_arm, self.count = by_arm, len(by_arm["A"])

    def outcomes(self, arm, name):
        return [(score,) for score in self._by_arm[arm]]


def ours(by_arm):
    draws._tally.cache_clear()  # or a later run of few items would use the draws of the first
    let = {"d": "mean(B.score - A.score)", "a": "low(d)", "b": "high(d)"}
    criterion = compile_criterion(normalize({"let": let}), Shape(("A", "B"), (), (), 1))
    evaluation = Evaluation(criterion.program, Scores(by_arm))
    return reported(evaluation, criterion.lets["a"], criterion.lets["b"])


def scipy(by_arm):
    import numpy as np
    from scipy.stats import bootstrap

    # Its quickest form: one sample of differences. Without batches it takes 2 GB.
    differences = np.array(by_arm["B"]) - np.array(by_arm["A"])
    found = bootstrap((differences,), np.mean, n_resamples=10_000, method="percentile", batch=100)
    return list(found.confidence_interval)


def measure(side, scores, items):
    chance = random.Random(1)
    by_arm = {arm: [SCORES[scores](chance.random()) for _ in range(items)] for arm in "AB"}
    seconds = []
    for _ in range(RUNS):
        start = time.process_time()
        interval = {"ours": ours, "scipy": scipy}[side](by_arm)
        seconds.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return min(seconds), peak / (2**20 if sys.platform == "darwin" else 2**10), interval


def main(items="14000", side=None, scores=None):
    if side:
        print(json.dumps(measure(side, scores, int(items))))
        return
    for scores in SCORES:
        print(f"{int(items):,} pairs, scores {scores}")
        seconds = {}
        for side in ("ours", "scipy"):
            printed = subprocess.check_output([sys.executable, __file__, items, side, scores])
            seconds[side], peak, (low, high) = json.loads(printed)
            print(f"  {side:6}{seconds[side]:6.2f} s {peak:5.0f} MB  {low:.5f} to {high:.5f}")
        print(f"  ratio {seconds['ours'] / seconds['scipy']:6.2f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
