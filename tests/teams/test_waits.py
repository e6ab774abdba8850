"""Every wait ends, heeds Ctrl-C, and says what it is for. Limits are shortened here."""

import os
import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from idkmesh_ledger import Ledger, UnavailableError, init, verify_chain
from idkmesh_ledger.store import s3_failures, s3_queue, waiting
from idkmesh_ledger.store.places import open_store
from idkmesh_ledger.store.reading import read_file
from support.bucket import serve_bucket
from support.flaky import FAULTS, flaky_proxy
from support.lab import rows

PLACE = "s3://bucket"
TALKATIVE = """
import signal, sys
from idkmesh_ledger.cli import main
from idkmesh_ledger.store import s3_failures, waiting
signal.signal(signal.SIGINT, signal.default_int_handler)
waiting.NOTICE_SECONDS, s3_failures.MAX_STALL_SECONDS = 0.2, 3600
sys.exit(main(sys.argv[1:]))
"""
posix = pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")


@pytest.fixture
def bucket(monkeypatch):
    with serve_bucket(monkeypatch) as bucket:
        bucket.woken = threading.Event()
        yield bucket
        bucket.woken.set()


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr(s3_failures, "MAX_STALL_SECONDS", 0.3)
    monkeypatch.setattr(waiting, "NOTICE_SECONDS", 0.05)


@contextmanager
def held(place):
    """As by a writer that was suspended in its turn."""
    with open_store(place).turn():
        yield


def interrupted(lab, *arguments, once):
    """Presses Ctrl-C once the command says that it waits for that. Gives what it then says."""
    command = [sys.executable, "-c", TALKATIVE, *map(str, arguments)]
    with subprocess.Popen(command, cwd=lab.folder, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert any("waiting up to" in line and once in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
            return process.stderr.read()
        finally:
            process.kill()


def test_the_time_for_a_request_fits_its_size():
    assert s3_failures.seconds_for(0) == 10
    assert s3_failures.seconds_for(461_000, first_upload=True) == 11
    assert s3_failures.seconds_for(461_000) == 38


@pytest.mark.parametrize("lands", [False, True])
def test_a_stalled_upload_is_named_and_sent_again(bucket, hasty, caplog, lands):
    def stall(request):
        if lands:
            request.perform()
        bucket.woken.wait()

    bucket.faults.append(("PUT", "a", stall))
    assert open_store(PLACE).create("a", bytes(200_000))
    assert bucket.files == {"a": bytes(200_000)}
    assert f"for {PLACE}: a" in caplog.text


@pytest.mark.parametrize("key", ["a", ""], ids=["file", "listing"])
def test_an_answer_that_drips_for_ever_is_given_up(bucket, hasty, monkeypatch, key):
    def drip(request):
        request.answer(
            200,
            b"",
            {**request.get()[2], "Content-Length": 9999} if key else {"Content-Length": 9999},
        )
        while not bucket.woken.wait(0.02):
            request.wfile.write(b" ")

    monkeypatch.setattr(s3_failures, "RETRY_SECONDS", 0)
    monkeypatch.setattr(s3_failures, "MIN_BYTES_PER_SECOND", 1 << 30)
    bucket.files["a"], store = b"x", open_store(PLACE)
    bucket.faults.append(("GET", key, drip))
    with pytest.raises(UnavailableError, match="no usable answer"):
        read_file(store, "a", 9999) if key else store.names("")


@posix
@pytest.mark.parametrize("name", ["objects/", "log/", "checkpoint"])
def test_ctrl_c_ends_an_import_whose_server_has_gone_silent(lab, bucket, monkeypatch, name):
    init(PLACE)
    monkeypatch.setenv("IDKMESH_LEDGER", PLACE)
    lab.freeze()
    silent = threading.Event()

    def fall_silent(request):
        if request.command == "PUT" and request.key.startswith(name):
            silent.set()
        return silent.is_set() and bucket.woken.wait()

    bucket.intercept = fall_silent
    file = lab.write("results.jsonl", rows("A"))
    said = interrupted(lab, "append", "outcome", "quiz", file, once=f"{PLACE}: {name}")
    assert ("whole or not at all" in said, "Traceback" in said) == (name == "log/", False)

    bucket.intercept = lambda request: False
    monkeypatch.setattr(s3_queue, "ABANDONED_SECONDS", 0)
    assert lab.record(rows("A"))["recorded"] == (0 if name == "checkpoint" else 4)


@posix
@pytest.mark.parametrize("place", ["idkmesh.ledger", PLACE])
def test_ctrl_c_ends_the_wait_for_another_writer(lab, bucket, monkeypatch, place):
    monkeypatch.chdir(lab.folder)
    init(PLACE)
    with held(place):
        arguments = ("freeze", lab.cohort_file(), "--ledger", place)
        assert interrupted(lab, *arguments, once="another writer") == ""
    assert verify_chain(place).size == 1


def test_the_wait_for_a_suspended_writer_ends_and_leaves_the_lock_free(
    lab, hasty, monkeypatch, caplog
):
    lab.freeze()
    file = lab.write("results.jsonl", rows("A"))
    with held(lab.place), monkeypatch.context() as patch:
        patch.setattr(waiting, "MAX_TURN_SECONDS", 0.1)
        assert "suspended" in lab.refused("append", "outcome", "quiz", file, exit_code=3)["detail"]
    assert f"another writer to finish with {lab.place}" in caplog.text
    assert lab.record(rows("A"))["recorded"] == 4


@pytest.mark.interop
def test_behind_a_flaky_proxy_each_acknowledged_outcome_is_there_once(
    lab, minio, hasty, monkeypatch
):
    items, place = [f"q{n}" for n in range(60)], minio.new_place()
    monkeypatch.setenv("IDKMESH_LEDGER", place)
    monkeypatch.setattr(s3_failures, "TIDY_SECONDS", 0.3)
    monkeypatch.setattr(s3_failures, "MIN_BYTES_PER_SECOND", 1 << 30)
    monkeypatch.setattr(s3_queue, "ABANDONED_SECONDS", 0.3)
    monkeypatch.setattr(s3_queue, "RENEW_SECONDS", 0.1)

    def write(share):
        with Ledger(place) as ledger:
            for item in share:
                file = lab.write(f"{item}.jsonl", [{"item": item, "answer": "yes"}])
                ledger.append_outcome("quiz", file)

    with (
        flaky_proxy(os.environ["AWS_ENDPOINT_URL"], 0.1, 0.5) as (address, made),
        monkeypatch.context() as patch,
    ):
        patch.setenv("AWS_ENDPOINT_URL", address)
        lab.ok("init")
        answers = {item: "yes" if n % 2 else "no" for n, item in enumerate(items)}
        lab.freeze(answers=answers, arms=["A"], criterion={"pass_if": 'correct("A") == 30'})
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(write, [items[n::3] for n in range(3)]))
        assert lab.ok("verdict", "quiz")["verdict"] == lab.claim()["verdict"] == "PASS"
        lab.ok("clone", place, "copy")

    assert made.keys() >= set(FAULTS)
    assert verify_chain(place).head == verify_chain(lab.folder / "copy").head
    with Ledger(place) as ledger:
        assert Counter(e["body"]["item"] for e in ledger.log(kind="outcome")) == Counter(items)
