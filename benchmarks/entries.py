"""One entry for each outcome: beside other signed logs and release 1, and one commit at a time."""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from unittest import mock

import peers
from measuring import PROGRAM, REPOSITORY, Settings, measure, show, verify
from workload import Row, Workload, write_json_lines

import idkmesh_ledger

SINGLES, GIT_COMMITS = 2000, 200
RELEASE_1 = REPOSITORY / ".tools" / "release-1" / "bin"
SINGLE_APPENDS = Path(__file__).with_name("single_appends.py")


def _single_appends(folder: Path, workload: Workload, count: int) -> float:
    """Seconds for so many durable commits of one outcome each, through the library."""
    workload.freeze(folder)
    rows = list(workload.rows(workload.order()[:count]))
    os.sync()
    started = time.perf_counter()
    with idkmesh_ledger.Ledger(folder) as ledger:
        for row in rows:
            ledger.record(workload.id, [row])
    return time.perf_counter() - started


def _log_bytes(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.glob("idkmesh.ledger/log/*/*"))


def _our_rates(folder: Path, workload: Workload, singles: int) -> tuple[peers.Rates, int]:
    """Also gives the mean size of an entry."""
    single = singles / _single_appends(folder / "single", workload, singles)
    workload.freeze(folder)
    results = write_json_lines(folder / "results.jsonl", workload.rows())
    bulk = measure(PROGRAM, "append", "outcome", workload.id, results, cwd=folder)
    count = workload.outcomes
    rates = peers.Rates(single, count / bulk.seconds, count / verify(folder).seconds)
    return rates, _log_bytes(folder) // count


def _median_rates(rounds: list[peers.Rates]) -> peers.Rates:
    columns = zip(*rounds, strict=True)
    return peers.Rates(*(None if None in rates else statistics.median(rates) for rates in columns))


def against_peers(settings: Settings) -> None:
    workload = Workload(settings.items, packed=False)
    count, singles = workload.outcomes, min(SINGLES, workload.outcomes)
    contenders: dict[str, Callable[[Path, int], peers.Rates]] = {
        "bare PyNaCl": lambda folder, size: peers.bare(count, size),
        "pymerkle": lambda folder, size: peers.pymerkle(folder, singles, count, size),
        "hypercore": lambda folder, size: peers.hypercore(folder, singles, count, size),
        "git": lambda folder, size: peers.git(folder, min(GIT_COMMITS, count), size),
    }
    rounds: dict[str, list[peers.Rates]] = {name: [] for name in ("idkmesh-ledger", *contenders)}
    for _ in range(settings.rounds):  # interleaved, so that a slow minute is shared
        our_round, entry_size = _our_rates(settings.new_folder(), workload, singles)
        rounds["idkmesh-ledger"].append(our_round)
        for name, contender in contenders.items():
            rounds[name].append(
                contender(settings.new_folder(), entry_size - peers.SIGNATURE_BYTES)
            )
    _print_rates(rounds)


def _print_rates(rounds: dict[str, list[peers.Rates]]) -> None:
    rates = {name: _median_rates(measured) for name, measured in rounds.items()}
    heading = ("single appends", "bulk", "cold verify")
    print(f"  {'a second (and ours over it)':28}" + "".join(cell.rjust(20) for cell in heading))
    for name, theirs in rates.items():
        pairs = zip(rates["idkmesh-ledger"], theirs, strict=True)
        cells = [f"{rate:,.0f} ({our / rate:.2f})" if our and rate else "" for our, rate in pairs]
        print(f"  {name:28}" + "".join(cell.rjust(20) for cell in cells))


def _with_bare_answers(rows: Iterable[Row]) -> Iterator[Row]:
    """Release 1 has only answer-key@1, which finds no answer within a reply."""
    for row in rows:
        yield {**row, "answer": str(row["answer"]).rpartition("A: ")[2]}


def _freeze_as_release_1_can(folder: Path, workload: Workload, program: Path) -> None:
    workload.write_cohort(folder)
    cohort = {
        "id": workload.id,
        "items": "items.jsonl",
        "arms": workload.arm_names,
        "metrics": ["tokens", "seconds"],
        "plan": {"evaluator": "answer-key@1", "key": "items.jsonl"},
        "criterion": {"pass_if": "wins('m1', 'm0') > wins('m0', 'm1')"},
    }
    unpacked = {} if program.parent == RELEASE_1 else {"packed": False}
    (folder / "cohort.json").write_text(json.dumps(cohort | unpacked))
    measure(program, "init", cwd=folder)
    measure(program, "freeze", "cohort.json", cwd=folder)


def _rates_of_release(programs: Path, folder: Path, workload: Workload) -> peers.Rates:
    """`programs` is the folder with a release's command and its Python."""
    program, count = programs / "idkmesh-ledger", workload.outcomes
    singles, printed = workload.order()[:SINGLES], folder / "seconds"
    for name, numbers in [("single", singles), ("bulk", None)]:
        _freeze_as_release_1_can(folder / name, workload, program)
        rows = _with_bare_answers(workload.rows(numbers))
        write_json_lines(folder / name / "results.jsonl", rows)
    arguments = workload.id, "results.jsonl"
    measure(programs / "python", SINGLE_APPENDS, *arguments, cwd=folder / "single", output=printed)
    bulk = measure(program, "append", "outcome", *arguments, cwd=folder / "bulk")
    audit = measure(program, "verify-chain", cwd=folder / "bulk")
    single = len(singles) / float(printed.read_text())
    return peers.Rates(single, count / bulk.seconds, count / audit.seconds)


def against_release_1(settings: Settings) -> None:
    if not RELEASE_1.is_dir():
        raise SystemExit(f"{RELEASE_1} is absent. `make bench` installs it")
    workload = Workload(settings.items)
    releases = [("idkmesh-ledger", Path(sys.executable).parent), ("release 1", RELEASE_1)]
    rounds: dict[str, list[peers.Rates]] = {name: [] for name, _ in releases}
    for _ in range(settings.rounds):
        for name, programs in releases:
            rounds[name].append(_rates_of_release(programs, settings.new_folder(), workload))
        releases.reverse()  # so that neither always goes first
    _print_rates(rounds)


def commits(settings: Settings) -> None:
    """A ledger of many small commits: where the time of one goes, and how they verify."""
    workload, folder = Workload(settings.items, packed=False), settings.new_folder()
    count, syncs, real_fsync = workload.outcomes, [], os.fsync

    def timed_fsync(descriptor: int) -> None:
        started = time.perf_counter()
        real_fsync(descriptor)
        syncs.append(time.perf_counter() - started)

    with mock.patch.object(os, "fsync", timed_fsync):
        seconds = _single_appends(folder, workload, count)
    show(f"one of {count:,} commits of one outcome", seconds / count * 1000, "ms")
    show(f"  of which {len(syncs) / count:.1f} fsyncs", sum(syncs) / count * 1000, "ms")
    whole = verify(folder).seconds
    show("verify them", count / whole, "/s")
    with idkmesh_ledger.Ledger(folder) as ledger:
        pin = ledger.status()["head"]
    again = verify(folder, "--pin", pin, "--skip-verified").seconds
    show("  again with --skip-verified, over the full audit", again / whole, "x")
