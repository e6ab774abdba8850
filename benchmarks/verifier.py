"""The page: its size, its start, the GSM8K claim of four arms, and the answers of a large claim.

Run by `make bench-web`, in Chromium. Each time is the median of its rounds. Those of the start and
of GSM8K are each in a new browser with an empty profile.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measuring import PROGRAM, measure, median_of, show, verify
from workload import Workload, write_json_lines

from support.corpus import corpus
from support.lab import Lab
from support.verifier_page import BUILT, VerifierPage, opened_in

ARMS = ("6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification")
PUBLISHED = (286, 515, 458, 742)
_COHORT = """\
id = "gsm8k"
title = "Does a verifier beat fine-tuning on GSM8K?"
items = "test.jsonl"
arms = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"]
[plan]
evaluator = "answer-key@2"
key = "test.jsonl"
match = "number"
extract = "last-number"
key_extract = { after = "####" }
[criterion]
let = { gain = 'mean(arm("175b_verification").score - arm("175b_finetuning").score)' }
pass_if = "low(gain) > 0"
"""


def gsm8k_claim(lab: Lab) -> Path:
    """5,276 outcomes, each scored again by the verifier, and a bootstrap interval."""
    lab.write("test.jsonl", corpus("gsm8k/test.jsonl").read_bytes())
    lab.ok("freeze", lab.write("cohort.toml", _COHORT), "--retrospective")
    solutions = corpus("gsm8k/example_model_solutions.jsonl")
    for arm in ARMS:
        answer = f'answer="{arm}".solution'
        lab.ok("append", "outcome", "gsm8k", solutions, "--arm", arm, "--map", answer)
    lab.ok("verdict", "gsm8k")
    lab.ok("export", "claim.zip")
    return lab.folder / "claim.zip"


def large_claim(folder: Path, items: int) -> tuple[Path, int]:
    """The claim of `make bench ONLY=real-data`, and how many items m1 lost to m0."""
    workload = Workload(items, bootstrap=True)
    workload.freeze(folder)
    results = write_json_lines(folder / "results.jsonl", workload.rows())
    measure(PROGRAM, "append", "outcome", workload.id, results, cwd=folder)
    measure(PROGRAM, "verdict", workload.id, cwd=folder)
    measure(PROGRAM, "export", "claim.zip", cwd=folder)
    lost = sum(workload.is_right(item, 0) > workload.is_right(item, 1) for item in range(items))
    return folder / "claim.zip", lost


def seconds(step: Callable[[], object]) -> float:
    started = time.perf_counter()
    step()
    return time.perf_counter() - started


def checking(page: VerifierPage, zipped: Path) -> tuple[float, float]:
    """The seconds until the claim, and the browser's CPU seconds."""
    before = page.do("cpuSeconds")
    taken = seconds(lambda: page.check(zipped))
    return taken, page.do("cpuSeconds") - before


def start_and_gsm8k(zipped: Path) -> tuple[float, ...]:
    """Both clocks until ready, and both from then until the claim."""
    with opened_in("chrome") as page:
        ready = page.seconds_to_start, page.do("cpuSeconds")
        shown = checking(page, zipped)
        answer = page.answer()
    if answer.status != "verified" or not all(str(right) in answer.claim for right in PUBLISHED):
        raise SystemExit(f"not the published result:\n{answer.text}\n{answer.claim}")
    return *ready, *shown


def explore(page: VerifierPage, lost: int) -> dict[str, float]:
    """The seconds from each action until its result is on the page."""
    taken = {
        "choose one arm": seconds(lambda: page.select("#filter-arm", "m1")),
        "keep what it lost to another": seconds(
            lambda: page.select("#filter-condition", "It lost to…")
        ),
    }
    if not page.text("#found").startswith(f"{lost:,} of"):
        raise SystemExit(f"m1 lost {lost:,} items, and the page says {page.text('#found')}")
    taken["turn the page"] = seconds(lambda: page.click("#lines .pager button"))
    taken["open an item"] = seconds(lambda: page.click("#lines summary"))
    if len(page.texts("#lines .reply")) != 10 or not page.text("#lines .the-key dd"):
        raise SystemExit(f"not the key and ten answers:\n{page.text('#lines [open]')}")
    taken["go back to all arms"] = seconds(lambda: page.select("#filter-arm", "All arms"))
    taken["keep those on which any arms differ"] = seconds(
        lambda: page.select("#filter-condition", "The arms' scores differ")
    )
    taken["search every answer"] = seconds(lambda: page.set("#filter-search", "the total"))
    page.set("#filter-search", "")
    return taken


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=14_000, help="of the large claim")
    parser.add_argument("--rounds", type=int, default=3)
    settings = parser.parse_args()
    items, rounds = settings.items, settings.rounds
    with tempfile.TemporaryDirectory() as folder:
        os.environ["HOME"] = folder  # for the keys and the index
        gsm8k = gsm8k_claim(Lab(Path(folder, "gsm8k")))
        times = [start_and_gsm8k(gsm8k) for _ in range(rounds)]
        ready, ready_cpu, shown, shown_cpu = map(statistics.median, zip(*times, strict=True))
        show("the page", BUILT.stat().st_size / 1e6, "MB", "20")
        show("ready", ready, "s", "10")
        show("  CPU time of all the browser's processes, with their start", ready_cpu, "s")
        show("the GSM8K claim, after that", shown, "s", "15")
        show("  CPU time", shown_cpu, "s")

        large, lost = large_claim(Path(folder, "large"), items)
        command = median_of(
            verify(large.parent, large.name, "--trust", "public") for _ in range(rounds)
        )
        show(f"verify-chain on the zip of 10 arms of {items:,} items", command.seconds, "s")
        show("  CPU time", command.cpu_seconds, "s")
        with opened_in("chrome") as page:
            page.patience = 900
            shown, shown_cpu = checking(page, large)
            if page.answer().status != "verified":
                raise SystemExit(f"the page says:\n{page.answer().text}")
            waited = seconds(lambda: page.click("#explorer-tab"))
            show("the page on that zip, once", shown, "s")
            show("  over the command", shown / command.seconds, "x", "3")
            show("  CPU time", shown_cpu, "s")
            show("  over the command's", shown_cpu / command.cpu_seconds, "x")
            show("  open the answers at once, which waits for their index", waited, "s")
            explored = [explore(page, lost) for _ in range(rounds)]
            for step in explored[0]:
                show(f"  {step}", statistics.median(each[step] for each in explored), "s", "1")
            page.click("#frozen-files-tab")
            items_file = "#frozen-files details:nth-of-type(2) summary"
            show("  open the items' file, once", seconds(lambda: page.click(items_file)), "s", "1")


if __name__ == "__main__":
    main()
