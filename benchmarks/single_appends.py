"""Commits each row by itself, through whichever release of the library this Python has.

    python benchmarks/single_appends.py COHORT results.jsonl

Run it beside the ledger. It prints the seconds that the commits took.
"""

import json
import sys
import time

import idkmesh_ledger


def main(cohort: str, results_path: str) -> None:
    with open(results_path, encoding="utf-8") as results:
        rows = list(map(json.loads, results))
    started = time.perf_counter()
    with idkmesh_ledger.Ledger(".") as ledger:
        for row in rows:
            ledger.record(cohort, [row])
    print(time.perf_counter() - started)


if __name__ == "__main__":
    main(*sys.argv[1:])
