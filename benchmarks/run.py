"""Measures the ledger beside its peers. Name sections to run only those: peers, scale, ..."""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import arms
import packed
import peers
import siblings
import workload
from workload import PROGRAM, measure, show

import idkmesh_ledger

OUTCOMES, MILLION, SINGLES, GIT_COMMITS = 100_000, 1_000_000, 2000, 200
ROUNDS = 3  # of which the median counts
_EMPTY_TYPER = "import typer\ntyper.run(lambda: None)"


def median(rates: list[peers.Rates]) -> peers.Rates:
    columns = zip(*rates, strict=True)
    return peers.Rates(*(None if None in each else statistics.median(each) for each in columns))


def ours(folder: Path) -> peers.Rates:
    workload.frozen(folder, SINGLES)
    single = SINGLES / workload.single_appends(folder, SINGLES)
    workload.frozen(folder, OUTCOMES)
    bulk = OUTCOMES / workload.bulk_append(folder, OUTCOMES).seconds
    return peers.Rates(single, bulk, OUTCOMES / workload.verify(folder).seconds)


def against_peers(scratch: Path) -> None:
    contenders: dict[str, Callable[[Path], peers.Rates]] = {
        "idkmesh-ledger": ours,
        "bare PyNaCl": lambda folder: peers.bare(OUTCOMES),
        "pymerkle": lambda folder: peers.pymerkle(folder, SINGLES, OUTCOMES),
        "hypercore": lambda folder: peers.hypercore(folder, SINGLES, OUTCOMES),
        "git": lambda folder: peers.git(folder, GIT_COMMITS),
    }
    rounds: dict[str, list[peers.Rates]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):  # interleaved, so that a slow minute is shared
        for name, contender in contenders.items():
            rounds[name].append(contender(Path(tempfile.mkdtemp(dir=scratch))))
            os.sync()
    rates = {name: median(each) for name, each in rounds.items()}
    print(
        f"  {'a second (and ours over it)':28}{'single appends':>20}{'bulk':>20}{'cold verify':>20}"
    )
    for name, theirs in rates.items():
        pairs = zip(rates["idkmesh-ledger"], theirs, strict=True)
        cells = [f"{rate:,.0f} ({our / rate:.2f})" if our and rate else "" for our, rate in pairs]
        print(f"  {name:28}" + "".join(cell.rjust(20) for cell in cells))
    print(
        "  targets: verify 0.7 of bare and ahead of all; bulk 0.5 of bare; single 1.0 of pymerkle"
    )


def short_commands(sizes: dict[int, Path], scratch: Path) -> None:
    (scratch / "empty.py").write_text(_EMPTY_TYPER)
    times: dict[tuple[str, int], list[float]] = {}
    for extra in range(15):
        times.setdefault(("typer", 0), []).append(measure(sys.executable, scratch / "empty.py")[0])
        for size, folder in sizes.items():
            one = workload.write_results(folder / "one.csv", range(size + extra, size + extra + 1))
            for command in (["append", "outcome", "bench", one], ["status"]):
                seconds = measure(PROGRAM, *command, cwd=folder).seconds
                times.setdefault((str(command[0]), size), []).append(seconds)
    took = {key: statistics.median(each) for key, each in times.items()}
    show("an empty typer program", took["typer", 0] * 1000, "ms")
    for name in ("append", "status"):
        show(f"{name} at 100 entries", took[name, 100] * 1000, "ms")
        show("  over the empty program", took[name, 100] / took["typer", 0], "x", "2")
        show("  at 1,000,000 entries over 100", took[name, MILLION] / took[name, 100], "x", "1.2")


def scale(scratch: Path) -> None:
    folders, took = {size: scratch / f"scale-{size}" for size in (100, OUTCOMES, MILLION)}, {}
    for size, folder in folders.items():
        freeze, append = workload.frozen(folder, size), workload.bulk_append(folder, size)
        took[size] = {"freeze": freeze, "append": append, "verify": workload.verify(folder)}
    for name, large in took[MILLION].items():
        show(f"{name}, 1,000,000 outcomes", large.seconds, "s")
        show("  over 100,000", large.seconds / took[OUTCOMES][name].seconds, "x", "11")
        show("  peak memory", large.megabytes, "MB", "300")
    reproduce = measure(PROGRAM, "reproduce", cwd=folders[MILLION])
    show("reproduce, 1,000,000 outcomes", reproduce.seconds, "s")
    show("  peak memory", reproduce.megabytes, "MB", "300")
    with idkmesh_ledger.Ledger(folders[OUTCOMES]) as ledger:
        pin = ledger.status()["head"]
    again = workload.verify(folders.pop(OUTCOMES), "--pin", pin, "--skip-verified").seconds
    show("verify 100,000 again with --skip-verified", again, "s")
    show("  over the full audit", again / took[OUTCOMES]["verify"].seconds, "x")
    short_commands(folders, scratch)


def packed_rates(scratch: Path) -> None:
    for count in (2, 20):
        ratios = []
        for _ in range(ROUNDS):
            run, bare = (
                packed.run(Path(tempfile.mkdtemp(dir=scratch)), MILLION, count, again=False),
                peers.bare(OUTCOMES),
            )
            hypercore = peers.hypercore(Path(tempfile.mkdtemp(dir=scratch)), 1, OUTCOMES)
            assert bare.bulk and hypercore.bulk
            verify, bulk = (MILLION / run.commands[name].seconds for name in ("verify", "import"))
            ratios.append(
                (verify, verify / bare.verify, bulk, bulk / bare.bulk, bulk / hypercore.bulk)
            )
        verify, over_checks, bulk, over_signing, over_hypercore = map(
            statistics.median, zip(*ratios, strict=True)
        )
        show(f"1,000,000 packed outcomes of {count} arms: verify", verify, "/s")
        show("  over bare PyNaCl's checks", over_checks, "x", "8")
        show("  import from CSV", bulk, "/s")
        show("  over bare signing", over_signing, "x", "3")
        show("  over hypercore", over_hypercore, "x", "1")
        show("  an outcome's size, the result file aside", run.added_bytes / MILLION, "B", "60")


def memory(scratch: Path) -> None:
    loads = {
        "1,000,000 packed outcomes of 2 arms": (MILLION, 2, 0),
        "1,000,000 packed outcomes of 1 arm": (MILLION, 1, 0),
        "a result file of 1 GiB": (OUTCOMES, 2, 2**30 // OUTCOMES - 18),
    }
    for name, load in loads.items():
        run = packed.run(Path(tempfile.mkdtemp(dir=scratch)), *load, again=True)
        for command, took in run.commands.items():
            show(f"{name}: {command}", took.seconds, "s")
            show("  peak memory", took.megabytes, "MB", "300")


def commits(scratch: Path) -> None:
    folder = scratch / "commits"
    workload.frozen(folder, OUTCOMES)
    show("100,000 one-entry commits", OUTCOMES / workload.single_appends(folder, OUTCOMES), "/s")
    show("  verify them", OUTCOMES / workload.verify(folder).seconds, "/s")


def one_commit(scratch: Path) -> None:
    """Where the time of a single append goes."""
    syncs, real = [], os.fsync

    def timed(descriptor: int) -> None:
        started = time.perf_counter()
        real(descriptor)
        syncs.append(time.perf_counter() - started)

    workload.frozen(scratch / "ours", SINGLES)
    with mock.patch.object(os, "fsync", timed):
        seconds = workload.single_appends(scratch / "ours", SINGLES)
    show("a single append", seconds / SINGLES * 1000, "ms")
    show(f"  of which {len(syncs) / SINGLES:.1f} fsyncs", sum(syncs) / SINGLES * 1000, "ms")
    show("pymerkle's whole append", 1000 / peers.pymerkle_single(scratch, SINGLES), "ms")


def cohorts(scratch: Path) -> None:
    folder = scratch / "cohorts"
    workload.frozen(folder, 2)
    with idkmesh_ledger.Ledger(folder) as ledger:
        for number in range(1000):
            name = f"cohort-{number}"
            ledger.freeze(workload.write_cohort(folder / name, 100, name))
            ledger.record(name, map(workload.row, range(100)))
            ledger.verdict(name, incomplete="spare items")
    show("1,000 concluded cohorts of 100 outcomes: verify", workload.verify(folder).seconds, "s")
    show("  status", measure(PROGRAM, "status", cwd=folder).seconds * 1000, "ms")
    one = workload.write_results(folder / "one.csv", range(1))
    show(
        "  one append",
        measure(PROGRAM, "append", "outcome", "bench", one, cwd=folder)[0] * 1000,
        "ms",
    )


def objects(scratch: Path) -> None:
    folder, gibibytes = scratch / "objects", 8
    cohort = workload.write_cohort(folder, 2)
    with (folder / "weights.bin").open("wb") as file:
        file.writelines(os.urandom(2**20) for _ in range(1024 * gibibytes))
    cohort.write_text('files = ["weights.bin"]\n' + cohort.read_text())
    idkmesh_ledger.init(folder / "idkmesh.ledger")
    measure(PROGRAM, "freeze", cohort, cwd=folder)
    stored = max(folder.glob("idkmesh.ledger/objects/*/*"), key=lambda path: path.stat().st_size)
    os.sync()
    workload.frozen(scratch / "without", 2)
    rounds = [
        (workload.verify(folder), workload.verify(scratch / "without"), measure("b3sum", stored))
        for _ in range(7)
    ]
    whole, without, b3sum = (
        statistics.median(each.seconds for each in side) for side in zip(*rounds, strict=True)
    )
    show(f"verify a ledger with one {gibibytes} GiB object", gibibytes * 1024 / whole, "MB/s")
    show("  over b3sum", b3sum / whole, "x", "0.8")
    show("  the same, less the time without that object", b3sum / (whole - without), "x")
    show("  peak memory", max(each[0].megabytes for each in rounds), "MB")


def sibling_search(scratch: Path) -> None:
    def seconds(cohorts: int, items: int) -> float:
        return siblings.search_seconds(Path(tempfile.mkdtemp(dir=scratch)), cohorts, items)

    base = seconds(20, 500)
    show("search 20 cohorts of the same 500 texts for siblings", base * 1000, "ms")
    show("  ten times the cohorts", seconds(200, 500) / base, "x", "12")
    show("  ten times the items", seconds(20, 5000) / base, "x", "12")


def same_items(scratch: Path) -> None:
    def seconds(cohorts: int) -> float:
        workload_folder = Path(tempfile.mkdtemp(dir=scratch))
        siblings.run_again_and_again(workload_folder, cohorts)
        return statistics.median(workload.verify(workload_folder).seconds for _ in range(ROUNDS))

    base = seconds(100)
    show("verify 100 cohorts over the same 50 items", base, "s")
    show("  ten times the cohorts", seconds(1000) / base, "x", "12")


def later_arms(scratch: Path) -> None:
    folders = [arms.with_later_arms(scratch / f"arms-{count}", count) for count in (7, 97)]
    # Interleaved, so that a slow minute is shared. The middle rounds add the 10th and the 100th.
    rounds = [[arms.add_arm(each, f"new{n}") for each in folders] for n in range(5)]
    tenth, hundredth = map(statistics.median, zip(*rounds, strict=True))
    show("add the 10th later arm of 1,000 outcomes, in three commands", tenth, "s")
    show("  the 100th", hundredth / tenth, "x", "1.5")


SECTIONS = {
    "peers": against_peers,
    "one-commit": one_commit,
    "scale": scale,
    "packed": packed_rates,
    "memory": memory,
    "objects": objects,
    "commits": commits,
    "cohorts": cohorts,
    "siblings": sibling_search,
    "same-items": same_items,
    "arms": later_arms,
}


def main() -> None:
    # As pip does for an installed package, even where Python is told to write no bytecode.
    for layer in ("idkmesh", "ledger", "schemas", "store"):
        compileall.compile_dir(Path(__file__).parents[1] / layer, quiet=1)
    if len(names := sys.argv[1:] or list(SECTIONS)) > 1:
        for name in names:  # apart, since a child's peak memory starts at its parent's
            subprocess.run([sys.executable, __file__, name], check=True)
        return
    print(names[0], flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for variable in [each for each in os.environ if each.startswith(("IDKMESH_", "XDG_"))]:
            del os.environ[variable]
        os.environ["HOME"] = folder
        SECTIONS[names[0]](Path(folder))


if __name__ == "__main__":
    main()
