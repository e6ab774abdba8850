"""A runner as a process. It prints a line for each commit, once that is acknowledged.

Arguments: place, cohort, first item, number of items, items a commit.
"""

import json
import sys
import time

from idkmesh_ledger import Ledger

place, cohort, *numbers = sys.argv[1:]
first, count, step = map(int, numbers)
with Ledger(place) as ledger:
    ledger.status()
    print(flush=True)
    sys.stdin.readline()
    for start in range(first, first + count, step):
        items = [f"q{n}" for n in range(start, min(start + step, first + count))]
        began = time.monotonic()
        receipt = ledger.record(cohort, [{"item": item, "answer": "yes"} for item in items])
        said = {"items": items, "size": receipt.size, "seconds": time.monotonic() - began}
        print(json.dumps(said), flush=True)
