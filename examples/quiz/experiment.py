"""Stands for your experiment. Arm A adds without carrying, and arm B adds properly."""

import csv
import re
from itertools import zip_longest


def without_carrying(first: int, second: int) -> int:
    pairs = zip_longest(str(first)[::-1], str(second)[::-1], fillvalue="0")
    return sum((int(a) + int(b)) % 10 * 10**place for place, (a, b) in enumerate(pairs))


with open("items.csv", newline="") as items, open("results.csv", "w", newline="") as results:
    table = csv.writer(results)
    table.writerow(["item", "arm", "answer"])
    for item in csv.DictReader(items):
        first, second = map(int, re.findall(r"\d+", item["question"]))
        table.writerow([item["id"], "A", without_carrying(first, second)])
        table.writerow([item["id"], "B", first + second])
