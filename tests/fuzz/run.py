"""Fuzz the parsers: python tests/fuzz/run.py SECONDS [TARGET...]. Needs `pip install atheris`.

Each target runs for SECONDS, in a process of its own. An input that fails is saved, and named in
the output; add it to test_targets.py with the fix.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

_OPTIONS = ["-max_len=4096", "-timeout=20", "-rss_limit_mb=1024", "-print_final_stats=1"]


def _try(target, data):
    target(data)  # libFuzzer would take a result for an instruction


def fuzz(name, seconds):
    import atheris

    with atheris.instrument_imports(include=["idkmesh_ledger", "targets"]):
        import targets
    target = targets.TARGETS[name]
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(targets.SEEDS[target]):
            Path(corpus, str(number)).write_bytes(seed)
        found = Path(tempfile.gettempdir(), f"fuzz-{name}-")
        limits = [f"-max_total_time={seconds}", f"-artifact_prefix={found}"]
        atheris.Setup([name, corpus, *limits, *_OPTIONS], lambda data: _try(target, data))
        atheris.Fuzz()


def run(name, seconds):
    command = [sys.executable, __file__, str(seconds), name, "--here"]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        print(f"{name}: FAILED\n{done.stdout[-4000:]}{done.stderr[-2000:]}", flush=True)
        return False
    executions = int(re.findall(r"executed_units: (\d+)", done.stderr)[-1])
    edges = re.findall(r"cov: (\d+)", done.stderr)[-1]
    print(f"{name}: {executions:,} executions, {edges} edges, no finding", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int)
    parser.add_argument("names", nargs="*", metavar="target")
    parser.add_argument("--here", action="store_true", help="run one target in this process")
    given = parser.parse_args()
    if given.seconds < 1:
        parser.error("give at least 1 second")
    if given.here:
        return fuzz(given.names[0], given.seconds)
    from targets import TARGETS

    if not set(given.names) <= set(TARGETS):
        parser.error(f"the targets are {', '.join(TARGETS)}")
    return [run(name, given.seconds) for name in given.names or TARGETS].count(False)


if __name__ == "__main__":
    sys.exit(main())
