"""Who is given which task, with stand-ins for the processes. test_workers.py has real ones."""

from contextlib import nullcontext
from io import BufferedWriter, BytesIO
from unittest.mock import Mock, call

import msgpack
import pytest

from idkmesh_ledger.ledger.verify import workers
from support.sketch import Sketch

MUCH = workers.WORTH_WORKERS


def process_that_answers(answer, first_line=workers._READY):
    message = msgpack.packb(answer)
    framed = len(message).to_bytes(8) + message
    return Mock(stdin=BytesIO(), stdout=BytesIO(first_line + framed * 4))


@pytest.fixture
def processes(monkeypatch):
    """The two that will be started. There is no third."""
    ready = [process_that_answers("first"), process_that_answers("second")]
    monkeypatch.setattr(workers, "cores", lambda: 2)
    monkeypatch.setattr(workers.subprocess, "Popen", Mock(side_effect=ready))
    return ready


def who_answers(pool, microseconds=MUCH):
    return list(pool.map(str, [["here"]] * 2, microseconds))


def test_workers_start_once_take_turns_and_get_no_small_job(processes):
    pool = workers.Workers()
    assert who_answers(pool) == who_answers(pool) == ["first", "second"]
    assert who_answers(pool, MUCH - 1) == ["here", "here"]


@pytest.mark.parametrize("odd_one", [0, 1])
def test_one_worker_of_another_copy_leaves_all_the_work_here(processes, odd_one):
    processes[odd_one] = process_that_answers("wrong", first_line=b"another copy\n")
    assert who_answers(workers.Workers()) == ["here", "here"]


def test_none_starts_after_closing(processes):
    pool = workers.Workers()
    pool.close()
    assert who_answers(pool) == ["here", "here"]


def test_a_chain_ends_the_workers_that_it_lent(processes):
    chain = Sketch().chain
    with chain.with_workers():
        assert who_answers(chain) == ["first", "second"]
    for process in processes:
        assert process.method_calls == [call.kill(), call.wait()]
        assert process.stdin.closed and process.stdout.closed


@pytest.mark.parametrize(("on_a_branch", "following"), [(False, 5), (True, 1)])
def test_a_chain_reads_ahead_only_with_workers_and_never_on_a_branch(on_a_branch, following):
    def task_after_one_result():
        tasks = zip(range(10))
        next(chain.map(str, tasks, 0))
        return next(tasks)[0]

    chain = Sketch().chain
    with chain.with_workers(), chain.under_rules(1) if on_a_branch else nullcontext():
        assert task_after_one_result() == following
    assert task_after_one_result() == 1


def test_nothing_that_the_other_side_waits_for_stays_in_a_buffer():
    pipe = BufferedWriter(arrived := BytesIO())
    workers.serve(BytesIO(), pipe)
    assert arrived.getvalue() == workers._READY
    workers._send(pipe, b"an answer")
    assert arrived.getvalue().endswith(b"an answer")
