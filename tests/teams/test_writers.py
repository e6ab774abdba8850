"""Many writers at once, and writers or servers that die. `pytest -s` prints the figures."""

import json
import os
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

import pytest

from idkmesh_ledger import Ledger, RefusedError, init, verify_chain
from idkmesh_ledger.store import s3_queue
from idkmesh_ledger.store.directory import DirectoryStore
from idkmesh_ledger.store.places import open_store

WRITER = Path(__file__).with_name("writer.py")
# Runs a command, and dies at the given write: just before it, or just after.
DYING = """
import os, signal, sys
from idkmesh_ledger.cli import main
from idkmesh_ledger.store.places import open_store
place, fatal, when, *arguments = sys.argv[1:]
store = type(open_store(place))
def mortal(write):
    def wrapped(self, name, content):
        if when == "after" or not name.startswith(fatal):
            result = write(self, name, content)
        if name.startswith(fatal):
            os.kill(os.getpid(), signal.SIGKILL)
        return result
    return wrapped
store.create, store.update = mortal(store.create), mortal(store.update)
main(arguments)
"""


def freeze(lab, count):
    answers = {f"q{n}": "yes" if n % 2 else "no" for n in range(count)}
    lab.freeze(answers=answers, arms=["main"], criterion={"pass_if": 'correct("main") >= 1'})


@pytest.fixture
def start(tmp_path):
    """Starts writers together, as on many machines: only the first three share a cache."""

    def launch(place, shares):
        writers = []
        for number, share in enumerate(shares):
            cache = tmp_path / f"cache{max(number, 2)}"
            writer = subprocess.Popen(
                [sys.executable, WRITER, place, "quiz", *map(str, share)],
                env={**os.environ, "XDG_CACHE_HOME": str(cache)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
            stack.enter_context(writer)
            stack.callback(writer.kill)
            writers.append(writer)
        for writer in writers:
            writer.stdout.readline()
        for writer in writers:
            writer.stdin.close()
        return writers

    with ExitStack() as stack:
        yield launch


def commits_of(writers):
    with ThreadPoolExecutor(len(writers)) as pool:
        return list(pool.map(lambda writer: list(map(json.loads, writer.stdout)), writers))


def recorded(place):
    result = verify_chain(place)
    assert result.findings == []
    with Ledger(place) as ledger:
        return Counter(entry["body"]["item"] for entry in ledger.log(kind="outcome"))


def test_eight_writers_record_every_outcome_once_and_none_starves(lab, shared, start):
    freeze(lab, 2000)
    writers = start(shared, [(250 * n, 250, 5) for n in range(8)])
    began = time.monotonic()
    commits = commits_of(writers)
    took = time.monotonic() - began

    assert [writer.wait() for writer in writers] == [0] * 8
    assert recorded(shared) == Counter(f"q{n}" for n in range(2000))
    assert verify_chain(shared).warnings == []
    # Nobody is left waiting until another is done.
    assert max(each[0]["size"] for each in commits) < min(each[-1]["size"] for each in commits)
    waits = sorted(commit["seconds"] for each in commits for commit in each)
    first_done = min(each[-1]["size"] for each in commits)
    least = min(sum(commit["size"] <= first_done for commit in each) for each in commits)
    print(
        f"\n{400 / took:.0f} commits/s, median {waits[200]:.3f} s, longest {waits[-1]:.2f} s; "
        f"the last writer had {least} of 50 commits when the first was done"
    )


def test_a_large_commit_gets_through_while_small_writers_stay_busy(lab, shared, start):
    freeze(lab, 17_000)
    shares = [(0, 5000, 5000), *((5000 + 3000 * n, 3000, 1) for n in range(4))]
    large, *small = start(shared, shares)
    with ThreadPoolExecutor() as pool:
        others = pool.submit(commits_of, small)
        [[commit]] = commits_of([large])
        assert [writer.poll() for writer in small] == [None] * 4
        for writer in small:
            writer.kill()

    acknowledged = [item for each in others.result() for c in each for item in c["items"]]
    assert commit["size"] < 5000 + 3000  # ahead of most small commits
    found = recorded(shared)
    assert set(found.values()) == {1}
    assert found.keys() >= {*acknowledged, *commit["items"]}
    print(f"\n5,000 outcomes in {commit['seconds']:.1f} s beside four busy writers")


@pytest.mark.parametrize("queueing", [True, False], ids=["queueing", "racing"])
def test_two_writers_racing_for_one_slot_leave_one_winner(lab, shared, queueing, monkeypatch):
    freeze(lab, 10)
    if not queueing:
        with closing(open_store(shared)) as store:
            monkeypatch.setattr(type(store), "turn", lambda self: nullcontext())
    together = threading.Barrier(2)

    def race(answer):
        results = []
        with Ledger(shared) as ledger:
            for n in range(10):
                together.wait(60)
                try:
                    ledger.record("quiz", [{"item": f"q{n}", "answer": answer}])
                    results.append(answer)
                except RefusedError as error:
                    results.append(error.code)
        return results

    with ThreadPoolExecutor(2) as pool:
        rounds = list(zip(*pool.map(race, ["x", "y"]), strict=True))

    with Ledger(shared) as ledger:
        stored = [entry["body"]["candidate"]["answer"] for entry in ledger.log(kind="outcome")]
    assert [sorted(each) for each in rounds] == [["duplicate-outcome", won] for won in stored]
    assert verify_chain(shared).ok


def test_a_writer_that_loses_a_race_is_judged_again(lab, monkeypatch):
    freeze(lab, 4)
    create = DirectoryStore.create

    def rival_first(store, name, content):
        monkeypatch.setattr(DirectoryStore, "create", create)
        lab.ok("append", "burn", "quiz", "--cause", "other", "--reason", "a rival")
        return create(store, name, content)

    monkeypatch.setattr(DirectoryStore, "turn", lambda self: nullcontext())
    monkeypatch.setattr(DirectoryStore, "create", rival_first)
    with lab.open() as ledger, pytest.raises(RefusedError, match="closed"):
        ledger.record("quiz", [{"item": "q0", "answer": "no"}])
    assert recorded(lab.place) == {}


@pytest.mark.parametrize(
    ("fatal", "when", "landed"),
    [("objects", "after", 0), ("log", "before", 0), ("log", "after", 3)],
)
@pytest.mark.parametrize("again", ["all.jsonl", "all.csv"])
def test_an_import_killed_in_mid_commit_is_completed_without_duplicates(
    lab, shared, monkeypatch, fatal, when, landed, again
):
    monkeypatch.setattr(s3_queue, "ABANDONED_SECONDS", 0.2)
    freeze(lab, 4)
    rows = [{"item": f"q{n}", "answer": n, "note": "a, b"} for n in range(4)]
    lab.record(rows[:1])
    lab.write("all.jsonl", rows)
    lab.write("all.csv", "item,answer,note\r\n" + "".join(f'q{n},{n},"a, b"\r\n' for n in range(4)))
    command = [sys.executable, "-c", DYING, shared, fatal, when]
    died = subprocess.run([*command, "append", "outcome", "quiz", "all.jsonl"], cwd=lab.folder)
    assert (died.returncode, recorded(shared).total()) == (-9, 1 + landed)

    receipt = lab.ok("append", "outcome", "quiz", again)

    assert (receipt["recorded"], receipt["repeated"]) == (3 - landed, 1 + landed)
    assert recorded(shared) == Counter(row["item"] for row in rows)
    assert verify_chain(shared).warnings == []


@pytest.mark.interop
def test_restarting_the_server_under_busy_writers_loses_nothing(lab, minio, start, monkeypatch):
    init(place := minio.new_place())
    monkeypatch.setenv("IDKMESH_LEDGER", place)
    freeze(lab, 240)
    writers = start(place, [(60 * n, 60, 2) for n in range(4)])
    for _ in range(2):
        for _ in range(5):
            assert writers[0].stdout.readline()
        minio.kill()
        minio.start()
    commits_of(writers)

    assert [writer.wait() for writer in writers] == [0] * 4
    assert recorded(place) == Counter(f"q{n}" for n in range(240))
    again = lab.record([{"item": f"q{n}", "answer": "yes"} for n in range(240)])
    assert (again["recorded"], again["repeated"]) == (0, 240)


@pytest.mark.interop
def test_a_slow_writer_keeps_its_turn_and_leaves_no_ticket(minio, monkeypatch):
    monkeypatch.setattr(s3_queue, "RENEW_SECONDS", 0.02)
    monkeypatch.setattr(s3_queue, "ABANDONED_SECONDS", 1)
    place, order = minio.new_place(), []
    first, second = open_store(place), open_store(place)

    def follow():
        with second.turn():
            order.append("second")

    with ThreadPoolExecutor() as pool, first.turn():
        pool.submit(follow)
        time.sleep(2)
        order.append("first")
        assert first.names("") == []
    assert order == ["first", "second"]
    assert s3_queue._tickets(first._client()) == {}


@pytest.mark.interop
def test_a_key_that_may_not_delete_commits_without_a_ticket(lab, minio, monkeypatch):
    def denied(*arguments):
        raise PermissionError(13, "denied")

    monkeypatch.setattr("obstore.delete", denied)
    init(place := minio.new_place())
    monkeypatch.setenv("IDKMESH_LEDGER", place)
    assert lab.conclude()["verdict"] == lab.claim()["verdict"] == "PASS"
    assert s3_queue._tickets(open_store(place)._client()) == {}
