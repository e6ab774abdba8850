"""How the cost grows with more outcomes, more cohorts, more arms and larger files."""

import logging
import os
import statistics
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measuring import PROGRAM, Measured, Settings, measure, median_of, show, verify
from workload import Workload, write_json_lines

import idkmesh_ledger

_EMPTY_TYPER = "import typer\ntyper.run(lambda: None)"
_RECOMMENDED_GATE = 'diff_low("new", "base", 0.9) > -0.1'
_SHORT_ROUNDS = 15  # of a command that takes a fraction of a second


def _freeze_and_import(folder: Path, workload: Workload) -> dict[str, Measured]:
    """Leaves one slot open for each round of the short commands."""
    took = {"freeze": workload.freeze(folder)}
    rows = workload.rows(workload.order()[_SHORT_ROUNDS:])
    results = write_json_lines(folder / "results.jsonl", rows)
    took["append outcome"] = measure(PROGRAM, "append", "outcome", workload.id, results, cwd=folder)
    return took


def _short_commands(folder: Path, workload: Workload) -> dict[str, Measured]:
    appends, statuses = [], []
    for row in workload.rows(workload.order()[:_SHORT_ROUNDS]):
        one = write_json_lines(folder / "one.jsonl", [row])
        appends.append(measure(PROGRAM, "append", "outcome", workload.id, one, cwd=folder))
        statuses.append(measure(PROGRAM, "status", cwd=folder))
    return {"one more outcome": median_of(appends), "status": median_of(statuses)}


def scale(settings: Settings) -> None:
    """Every command on a packed cohort, and on one with ten times the items."""

    def all_commands(workload: Workload) -> dict[str, Measured]:
        folder = settings.new_folder()
        took = _freeze_and_import(folder, workload) | _short_commands(folder, workload)
        took["verdict"] = measure(PROGRAM, "verdict", workload.id, cwd=folder)
        for name in ("verify-chain", "reproduce", "leaderboard"):
            took[name] = measure(PROGRAM, name, cwd=folder)
        took["export"] = measure(PROGRAM, "export", "claim.zip", cwd=folder)
        return took

    small, large = Workload(settings.items), Workload(10 * settings.items)
    took_small = all_commands(small)
    for name, took in all_commands(large).items():
        show(f"{name}, at {large.outcomes:,} outcomes", took.seconds, "s")
        show(f"  over {small.outcomes:,}", took.seconds / took_small[name].seconds, "x")
        show("  peak memory", took.megabytes, "MB")
    empty = settings.scratch / "empty.py"
    empty.write_text(_EMPTY_TYPER)
    starts = [measure(sys.executable, empty) for _ in range(_SHORT_ROUNDS)]
    show("an empty typer program", median_of(starts).seconds, "s")


def cohorts(settings: Settings) -> None:
    """Many concluded cohorts, each with items of its own."""
    folder, count = settings.new_folder(), 200
    idkmesh_ledger.init(folder / "idkmesh.ledger")
    with idkmesh_ledger.Ledger(folder) as ledger:
        for number in range(count):
            first_item = number * settings.items
            workload = Workload(
                settings.items, arms=2, packed=False, id=f"c{number}", first_item=first_item
            )
            ledger.freeze(workload.write_cohort(folder / workload.id))
            ledger.record(workload.id, workload.rows())
            ledger.verdict(workload.id)
    name = f"{count:,} concluded cohorts of {workload.outcomes} outcomes"
    show(f"{name}: verify", verify(folder).seconds, "s")
    show("  status", measure(PROGRAM, "status", cwd=folder).seconds, "s")
    disclosure = ("append", "disclosure", workload.id, "--text", "one more entry")
    show("  one append", measure(PROGRAM, *disclosure, cwd=folder).seconds, "s")


def same_items(settings: Settings) -> None:
    """Cohorts on the same items, each in its own order. A tenth of the items have no outcome."""

    def verify_seconds(count: int) -> float:
        folder = settings.new_folder()
        workloads = [
            Workload(settings.items, arms=2, packed=False, id=f"c{n}", seed=n) for n in range(count)
        ]
        idkmesh_ledger.init(folder / "idkmesh.ledger")
        with idkmesh_ledger.Ledger(folder) as ledger:
            for workload in workloads:  # all are frozen before the first runs
                ledger.freeze(workload.write_cohort(folder))
            for workload in workloads:
                given = (number for number in workload.order() if number // workload.arms % 10)
                ledger.record(workload.id, workload.rows(given))
        return median_of(verify(folder) for _ in range(settings.rounds)).seconds

    base = verify_seconds(10)
    show(f"verify 10 cohorts over the same {settings.items} items", base, "s")
    show("  ten times the cohorts", verify_seconds(100) / base, "x")


def later_arms(settings: Settings) -> None:
    """A cohort that model after model joins."""
    workload = Workload(settings.items, arms=1, packed=False)

    def with_later_arms(count: int) -> Path:
        folder = settings.new_folder()
        workload.freeze(folder)
        with idkmesh_ledger.Ledger(folder) as ledger:
            ledger.record(workload.id, workload.rows())
            for number in range(1, count + 1):
                arm = f"later{number}"
                ledger.append_arm(workload.id, arm)
                ledger.record(workload.id, workload.rows_of_later_arm(arm))
                ledger.verdict(workload.id, arm=arm)
        return folder

    folders = [with_later_arms(count) for count in (7, 97)]
    # Interleaved, so that a slow minute is shared. The middle rounds add the 10th and the 100th.
    rounds = [[_add_arm(folder, workload, f"new{n}") for folder in folders] for n in range(5)]
    tenth, hundredth = map(statistics.median, zip(*rounds, strict=True))
    show(f"add the 10th later arm of {workload.items:,} outcomes, in three commands", tenth, "s")
    show("  the 100th, over that", hundredth / tenth, "x")


def gate(settings: Settings) -> None:
    """As many later arms as items: under no rule, the rule of docs/guides/gate.md, a bootstrap."""
    rules = [None, _RECOMMENDED_GATE, "low(mean(new.score - base.score)) > -0.1"]
    folders = [settings.new_folder() for _ in rules]
    workloads = [Workload(settings.items, arms=1, gate=rule) for rule in rules]
    with ProcessPoolExecutor(len(rules)) as pool:  # only the set-up, which is not timed
        list(pool.map(_pass_through_gate, folders, workloads))
    # Interleaved, so that a slow minute is shared.
    rounds = [[verify(folder) for folder in folders] for _ in range(settings.rounds)]
    unruled, recommended, bootstrap = (median_of(own).seconds for own in zip(*rounds, strict=True))
    show(f"verify {settings.items} later arms on as many items, with no rule", unruled, "s")
    show("  under diff_low, over that", recommended / unruled, "x", "1.5")
    show("  under a bootstrap, over that", bootstrap / unruled, "x")


def _pass_through_gate(folder: Path, workload: Workload) -> None:
    logging.disable(logging.WARNING)  # as in run.py, which a spawned process has not run
    workload.freeze(folder)
    with idkmesh_ledger.Ledger(folder) as ledger:
        ledger.record(workload.id, workload.rows())
        for number in range(1, workload.items + 1):
            arm = f"later{number}"
            ledger.append_arm(workload.id, arm)
            ledger.record(workload.id, workload.rows_of_later_arm(arm))
            ledger.verdict(workload.id, arm=arm)


def _add_arm(folder: Path, workload: Workload, arm: str) -> float:
    """Seconds to announce an arm, import its replies and give its verdict."""
    announced = measure(PROGRAM, "append", "arm", workload.id, arm, cwd=folder)
    results = write_json_lines(folder / "results.jsonl", workload.rows_of_later_arm(arm))
    imported = measure(PROGRAM, "append", "outcome", workload.id, results, cwd=folder)
    decided = measure(PROGRAM, "verdict", workload.id, "--arm", arm, cwd=folder)
    return announced.seconds + imported.seconds + decided.seconds


def objects(settings: Settings) -> None:
    """One very large frozen file, beside b3sum."""
    workload, gibibytes = Workload(settings.items), 8
    folder, without = settings.new_folder(), settings.new_folder()
    workload.freeze(without)
    cohort = workload.write_cohort(folder)
    with (folder / "weights.bin").open("wb") as file:
        file.writelines(os.urandom(2**20) for _ in range(1024 * gibibytes))
    cohort.write_text('files = ["weights.bin"]\n' + cohort.read_text())
    idkmesh_ledger.init(folder / "idkmesh.ledger")
    measure(PROGRAM, "freeze", cohort, cwd=folder)
    stored = max(folder.glob("idkmesh.ledger/objects/*/*"), key=lambda path: path.stat().st_size)
    rounds = [(verify(folder), verify(without), measure("b3sum", stored)) for _ in range(7)]
    whole, rest, b3sum = map(median_of, zip(*rounds, strict=True))
    rate = gibibytes * 1024 / whole.seconds
    show(f"verify a ledger with one {gibibytes} GiB object", rate, "MiB/s")
    show("  over b3sum", b3sum.seconds / whole.seconds, "x", "0.8")
    show("  the same without start-up", b3sum.seconds / (whole.seconds - rest.seconds), "x")
    show("  peak memory", whole.megabytes, "MB")
