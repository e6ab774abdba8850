"""A forked child can record, whatever its parent's other threads were doing."""

import os
import subprocess
import sys

import pytest

from support.bucket import serve_bucket

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")

START = """
import os, signal, threading
from idkmesh_ledger import Console, Ledger, UnavailableError

def fork(work):
    if child := os.fork():
        return child
    signal.alarm(60)
    work()
    os._exit(0)

def row(number):
    return {"item": f"q{number}", "answer": "yes"}
"""
# The first fork meets the thread's first call, and so its imports.
BUSY = """
with Ledger() as ledger, ledger.run("quiz") as run:
    thread = threading.Thread(target=lambda: [run.record(row(n)) for n in range(4, 40)])
    thread.start()
    children = [fork(lambda: run.record(row(n))) for n in range(4)]
    thread.join()
    assert [os.waitpid(child, 0)[1] for child in children] == [0] * 4
"""
# The thread stays in its commit for longer than a fork waits.
STUCK = """
from idkmesh_ledger.store import forks
from idkmesh_ledger.store.directory import DirectoryStore
forks.MAX_FORK_DELAY_SECONDS = 0
inside, forked, create = threading.Event(), threading.Event(), DirectoryStore.create
def held_up(*given):
    if threading.current_thread() is not threading.main_thread():
        inside.set()
        forked.wait()
    return create(*given)
DirectoryStore.create = held_up

with Ledger() as ledger:
    thread = threading.Thread(target=ledger.record, args=("quiz", list(map(row, range(1, 40)))))
    thread.start()
    assert inside.wait(60)
    child = fork(lambda: (ledger.record("quiz", row(0)), ledger.close()))
    forked.set()
    thread.join()
    assert os.waitpid(child, 0)[1] == 0
"""
ON_S3 = """
from idkmesh_ledger import init
init("s3://bucket")
def look():
    try:
        ledger.status()
    except UnavailableError as error:
        print(error, flush=True)
with Ledger("s3://bucket") as ledger:
    assert os.waitpid(fork(look), 0)[1] == 0
    assert ledger.status()["size"] == 1
"""


def run(lab, program):
    command = [sys.executable, "-c", START + program]
    done = subprocess.run(command, cwd=lab.folder, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("program", [BUSY, STUCK], ids=["busy", "stuck"])
def test_a_child_forked_while_another_thread_records_can_record(lab, program):
    answers = {f"q{n}": "yes" if n % 2 else "no" for n in range(40)}
    lab.freeze(answers=answers, arms=["A"], criterion={"pass_if": 'correct("A") >= 1'})
    run(lab, program)
    assert lab.claim()["outcomes"] == 40


def test_a_forked_child_is_told_at_once_that_it_cannot_use_s3(lab, monkeypatch):
    with serve_bucket(monkeypatch):
        assert '"spawn"' in run(lab, ON_S3)
