"""Runs one arm on every item: python solve.py concrete|poison OUT.jsonl

concrete  executes both functions as a processor would, which ignores nsw, nuw and exact
poison    follows those flags, under which a broken promise gives poison
"""

import argparse
import json
import time
from pathlib import Path

import checker


def solve(item, arm):
    checker.outcomes.cache_clear()  # so that no item's time depends on those before it
    started = time.perf_counter()
    witness = next(iter(checker.failures(item, keep_flags=arm == "poison")), None)
    x, y = witness or (None, None)
    return {
        "item": item["id"],
        "verdict": "INVALID" if witness else "VALID",
        "x": x,
        "y": y,
        "seconds": round(time.perf_counter() - started, 4),
    }


def main():
    parser = argparse.ArgumentParser(description="Judge every rewrite in items.jsonl.")
    parser.add_argument("arm", choices=("concrete", "poison"))
    parser.add_argument("out", type=Path, help="the JSON Lines file to write")
    arguments = parser.parse_args()
    items = Path(__file__).with_name("items.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [solve(json.loads(line), arguments.arm) for line in items]
    arguments.out.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    main()
