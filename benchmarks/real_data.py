"""Whole commands on real replies: this code, release 2 and a plain script, in the same run.

It prints the tables of docs/performance.md. A run fails unless all three find as many right
replies in each arm as GSM8K's own labels give.
"""

import json
import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from measuring import PROGRAM, REPOSITORY, Measured, Settings, measure, median_of
from workload import MODELS, Row, Workload, problems, write_json_lines

RELEASE_2 = str(REPOSITORY / ".tools" / "bin" / "idkmesh-ledger-2")
PLAIN_SCRIPT = Path(__file__).with_name("plain_script.py")


class Round(NamedTuple):
    """One program's way from an empty ledger to its export."""

    commands: dict[str, Measured]
    sizes: dict[str, int]  # in bytes
    right: dict[str, int]  # replies of each arm, by its leaderboard


def _sizes_in(folder: Path) -> dict[str, int]:
    stored = (path for path in (folder / "idkmesh.ledger").rglob("*") if path.is_file())
    return {
        "the ledger": sum(path.stat().st_size for path in stored),
        "its export": (folder / "claim.zip").stat().st_size,
    }


def _run_program(program: str, workload: Workload, results: Path, folder: Path) -> Round:
    took = {"freeze": workload.freeze(folder, program)}
    results.touch()  # a file that is older than the freeze would make the cohort retrospective
    commands = {
        "append outcome": [workload.id, results],
        "verdict": [workload.id],
        "verify-chain": ["--require", "chain-order"],
        "leaderboard": ["--json"],
        "export": ["claim.zip"],
    }
    for name, arguments in commands.items():
        output = folder / f"{name}.out"
        took[name] = measure(program, *name.split(), *arguments, cwd=folder, output=output)
    board = json.loads((folder / "leaderboard.out").read_bytes())
    right = {row["arm"]: round(row["score"] * workload.items) for row in board["arms"]}
    sizes = _sizes_in(folder)
    shutil.rmtree(folder)
    return Round(took, sizes, right)


def _run_plain_script(items: Path, results: Path) -> tuple[Measured, dict[str, int]]:
    """What it took, and the right replies of each arm."""
    output = results.with_name("plain.out")
    took = measure(sys.executable, PLAIN_SCRIPT, items, results, output=output)
    totals = json.loads(output.read_bytes())
    return took, {arm: total["right"] for arm, total in totals.items()}


def _require_published(who: str, right: dict[str, int], published: dict[str, int]) -> None:
    if right != published:
        raise SystemExit(f"{who} finds these right: {right}. GSM8K's labels give {published}")


def _print_table(heading: list[str], rows: list[list[str]]) -> None:
    print("\n| " + " | ".join(heading) + " |")
    print("|" + "---|" * len(heading))
    for cells in rows:
        print("| " + " | ".join(cells) + " |")


def _print_commands(ours: list[Round], released: list[Round], plain: Measured) -> None:
    rows = [["the plain script", f"{plain.seconds:.1f}", "", "", f"{plain.cpu_seconds:.1f}", ""]]
    for name in ours[0].commands:
        now = median_of(run.commands[name] for run in ours)
        before = median_of(run.commands[name] for run in released)
        rows.append(
            [
                f"`{name}`",
                f"{now.seconds:.1f} ({before.seconds:.1f})",
                f"{now.seconds / before.seconds:.2f}",
                f"{now.seconds / plain.seconds:.1f}",
                f"{now.cpu_seconds:.1f} ({before.cpu_seconds:.1f})",
                f"{now.megabytes:.0f} ({before.megabytes:.0f})",
            ]
        )
    ratios = ["Over release 2", "Over the plain script"]
    _print_table(["Command", "Seconds", *ratios, "CPU seconds", "Peak MB"], rows)


def _print_final(final: list[Round], ours: list[Round], plain: Measured) -> None:
    rows = []
    for name in final[0].commands:
        now = median_of(run.commands[name] for run in final)
        other = median_of(run.commands[name] for run in ours)
        ratios = f"{now.seconds / other.seconds:.2f}", f"{now.seconds / plain.seconds:.1f}"
        usage = f"{now.cpu_seconds:.1f}", f"{now.megabytes:.0f}"
        rows.append([f"`{name}`", f"{now.seconds:.1f}", *ratios, *usage])
    over = ["Over `answer-key@2`", "Over the plain script"]
    _print_table(["Under `answer-key@3`", "Seconds", *over, "CPU seconds", "Peak MB"], rows)


def _print_sizes(ours: Round, released: Round, results_size: int) -> None:
    rows = [["the result file", f"{results_size / 1e6:.1f}", ""]]
    for name, size in ours.sizes.items():
        megabytes = f"{size / 1e6:.1f} ({released.sizes[name] / 1e6:.1f})"
        rows.append([name, megabytes, f"{size / results_size:.2f}"])
    _print_table(["Size of", "MB", "Over the result file"], rows)


def _print_sizes_with_no_repeats(settings: Settings, packed: bool) -> None:
    """A workload repeats its solutions, which could flatter compression. These rows do not."""
    workload = Workload(len(problems()), arms=len(MODELS), packed=packed)
    shapes: dict[str, Callable[[Row], Row]] = {
        "a reply": lambda row: row,
        "a reply, and its prompt in a field that nothing reads": workload.with_prompt,
    }
    table = []
    for name, shaped in shapes.items():
        folder = settings.new_folder()
        workload.freeze(folder)
        results = write_json_lines(folder / "results.jsonl", map(shaped, workload.distinct_rows()))
        measure(PROGRAM, "append", "outcome", workload.id, results, cwd=folder)
        measure(PROGRAM, "export", "claim.zip", cwd=folder)
        size = results.stat().st_size
        ratios = (f"{stored / size:.2f}" for stored in _sizes_in(folder).values())
        table.append([name, f"{size / 1e6:.1f}", *ratios])
    over = ["The ledger over it", "Its export over it"]
    _print_table([f"Each of {workload.outcomes:,} distinct rows has", "File's MB", *over], table)


def compare(settings: Settings, *, packed: bool) -> None:
    if not os.access(RELEASE_2, os.X_OK):
        raise SystemExit(f"{RELEASE_2} is absent. `make bench` installs it")
    workload = Workload(settings.items, packed=packed, bootstrap=True)
    published = workload.published_right()
    items = workload.write_cohort(settings.scratch).with_name("items.jsonl")
    results = write_json_lines(settings.scratch / "results.jsonl", workload.rows())

    programs, plain_runs = [PROGRAM, RELEASE_2], []
    rounds: dict[str, list[Round]] = {program: [] for program in programs}
    final, final_rounds = replace(workload, final=True), []  # which release 2 lacks
    for _ in range(settings.rounds):
        for program in programs:
            took, right = _run_plain_script(items, results)
            _require_published("the plain script", right, published)
            plain_runs.append(took)
            rounds[program].append(_run_program(program, workload, results, settings.new_folder()))
            _require_published(program, rounds[program][-1].right, published)
        final_rounds.append(_run_program(PROGRAM, final, results, settings.new_folder()))
        _require_published("answer-key@3", final_rounds[-1].right, published)
        programs.reverse()  # so that neither always goes first

    ours, released = rounds[PROGRAM], rounds[RELEASE_2]
    print(f"{workload.arms} arms on {workload.items:,} items; rounds: {settings.rounds}.")
    print("Release 2's figures are in brackets.")
    _print_commands(ours, released, median_of(plain_runs))
    _print_final(final_rounds, ours, median_of(plain_runs))
    _print_sizes(ours[0], released[0], results.stat().st_size)
    _print_sizes_with_no_repeats(settings, packed)
    print()
    for name in ("append outcome", "verify-chain"):
        seconds = median_of(run.commands[name] for run in ours).seconds
        print(f"`{name}`: {workload.outcomes / seconds:,.0f} outcomes a second")
