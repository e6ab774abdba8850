"""Workers give what this process would, in the same order, or else "could not tell"."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from io import BytesIO
from math import sqrt
from os.path import basename

import msgpack
import pytest

from idkmesh_ledger.ledger.verify import workers
from idkmesh_ledger.store.errors import UnavailableError

MUCH = workers.WORTH_WORKERS


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr(workers, "cores", lambda: 2)
    with closing(workers.Workers()) as pool:
        yield pool


def processes_used(pool, microseconds=MUCH):
    return set(pool.map(os.getpid, [()] * 4, microseconds))


def test_much_work_goes_to_a_worker_for_each_core_and_little_stays_here(pool):
    assert processes_used(pool, MUCH - 1) == {os.getpid()} and not len(pool)
    used = processes_used(pool)
    assert len(used) == 2 and os.getpid() not in used
    assert processes_used(pool) == used


def test_tasks_and_results_may_be_larger_than_a_pipe(pool):
    texts = [letter * 3_000_000 for letter in "abcde"]
    assert list(pool.map(basename, zip(texts), MUCH)) == texts


def test_a_busy_worker_takes_further_calls_and_each_gets_its_own_answer(pool):
    assert pool.expect(MUCH)
    texts = [letter * 3_000_000 for letter in "abcdef"]
    calls = [pool.submit(basename, text) for text in texts]
    assert not any(call.answer for call in calls)  # none was waited for
    assert [call.result() for call in reversed(calls)] == texts[::-1]
    assert all(call.answer for call in calls)


@pytest.mark.parametrize("microseconds", [0, MUCH])
def test_four_tasks_are_taken_ahead_with_workers_or_without(pool, microseconds):
    tasks = zip(range(10))
    assert next(pool.map(sqrt, tasks, microseconds)) == 0
    assert next(tasks) == (5,)
    assert list(pool.map(sqrt, [[81], [64]], MUCH)) == [9, 8]  # nothing is left over of the first


@pytest.mark.parametrize(("second", "error"), [(-1, ValueError), (4, KeyError)])
def test_errors_come_in_the_order_of_the_tasks(pool, second, error):
    def tasks():
        yield from [[1], [second]]
        raise KeyError

    results = []
    with pytest.raises(error):
        results.extend(pool.map(sqrt, tasks(), MUCH))
    assert results == ([1] if second < 0 else [1, 2])


def test_what_cannot_travel_is_computed_here(pool):
    assert list(pool.map(basename, [["a"], ["\ud800"], ["b"]], MUCH)) == ["a", "\ud800", "b"]


@pytest.mark.parametrize("status", [0, 1])
def test_a_worker_that_ends_without_an_answer_is_no_result(pool, status):
    assert pool.expect(MUCH)
    call = pool.submit(os._exit, status)
    for _ in range(2):
        with pytest.raises(UnavailableError, match="died"):
            call.result()


@pytest.mark.parametrize("cut", range(10))
def test_a_message_that_is_cut_short_is_none(cut):
    workers._send(pipe := BytesIO(), b"ab")
    assert workers._receive(BytesIO(pipe.getvalue())) == b"ab"
    assert workers._receive(BytesIO(pipe.getvalue()[:cut])) is None


def test_a_worker_says_that_it_is_ready_and_answers_each_request():
    requests, answers = BytesIO(), BytesIO()
    for number in (4, -1):
        workers._send(requests, msgpack.packb(["math", "sqrt", [number]]))
    workers.serve(BytesIO(requests.getvalue()), answers)
    answers.seek(0)
    assert answers.readline() == workers._READY
    assert [workers._receive(answers) for _ in range(3)] == [msgpack.packb(2.0), b"", None]


def test_closing_leaves_no_process_and_no_pipe_and_starts_none(pool):
    assert pool.expect(MUCH)
    processes = [worker.process for worker in pool._workers]
    pool.close()
    assert all(p.poll() is not None and p.stdin.closed and p.stdout.closed for p in processes)
    assert processes_used(pool) == {os.getpid()}


@pytest.mark.parametrize(
    ("owner", "name", "value"),
    [
        (sys, "executable", "true"),
        (sys, "executable", "python-that-is-missing"),
        (sys, "executable", None),
        (sys, "frozen", True),
        (workers, "cores", lambda: 1),
        (workers, "_READY", b"another copy of the package\n"),
    ],
)
def test_where_no_worker_can_help_the_work_is_done_here(pool, monkeypatch, owner, name, value):
    monkeypatch.setattr(owner, name, value, raising=False)
    assert processes_used(pool) == {os.getpid()}


def test_a_program_that_embeds_python_is_not_started_again(pool, monkeypatch):
    monkeypatch.setattr(sys, "executable", "/usr/bin/uwsgi")
    monkeypatch.setattr(workers, "Worker", None)
    assert processes_used(pool) == {os.getpid()}


@pytest.mark.parametrize(("options", "started"), [({}, 2), ({"most": 1}, 1)])
def test_many_cores_get_no_more_workers_than_help(monkeypatch, options, started):
    monkeypatch.setattr(workers, "cores", lambda: 64)
    with closing(workers.Workers(**options)) as pool:
        assert len(processes_used(pool)) == started


@pytest.mark.parametrize("path", [".", os.pathsep, "{folder}"])
def test_a_worker_runs_nothing_from_the_working_folder(pool, monkeypatch, tmp_path, path):
    (tmp_path / "msgpack.py").write_text("open('ran', 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", path.format(folder=tmp_path))
    used = processes_used(pool)
    assert not (tmp_path / "ran").exists()
    assert len(used) == 2


def test_a_worker_imports_from_a_path_that_this_process_uses(pool, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert list(pool.map(os.getenv, [["PYTHONPATH"]], MUCH)) == [str(tmp_path)]
    assert len(pool) == 2  # this process would have given the same


@pytest.mark.skipif(os.name == "nt", reason="it has no SIGINT for one process")
def test_a_worker_leaves_ctrl_c_to_a_program_that_handles_it(pool):
    used = processes_used(pool)
    assert len(used) == 2
    for worker in pool._workers:
        worker.process.send_signal(signal.SIGINT)
    assert processes_used(pool) == used


def test_what_a_function_prints_is_no_answer(pool):
    assert list(pool.map(print, [["\0" * 20_000]], MUCH)) == [None]
    assert list(pool.map(sqrt, [[4], [9]], MUCH)) == [2, 3]
    assert len(pool) == 2


def test_a_worker_ends_when_its_parent_has_gone(pool):
    assert pool.expect(MUCH)
    for worker in pool._workers:
        worker.process.stdin.close()
        assert worker.process.wait(timeout=60) == 0


def test_a_script_needs_no_guard(tmp_path):
    lines = [
        "import math",
        "from idkmesh_ledger.ledger.verify import workers",
        "workers.cores, pool = lambda: 2, workers.Workers()",
        "print(*pool.map(math.sqrt, [[4], [9]], workers.WORTH_WORKERS), len(pool))",
        "pool.close()",
    ]
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    assert subprocess.check_output([sys.executable, script], text=True) == "2.0 3.0 2\n"


@pytest.mark.parametrize(("counted", "cores"), [(4, 4), (None, 1)])
def test_cores_are_counted_where_there_is_no_affinity(monkeypatch, counted, cores):
    monkeypatch.delattr("os.sched_getaffinity", raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: counted)
    assert workers.cores() == cores


def test_cores_are_those_that_the_process_may_use(monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(999), raising=False)
    assert workers.cores() == 999
