"""Our side of a worker, against a stand-in for its process."""

from io import BytesIO
from unittest.mock import MagicMock

import pytest

from idkmesh_ledger.ledger.verify.workers import Worker
from idkmesh_ledger.store.errors import UnavailableError


@pytest.fixture
def process(monkeypatch):
    process = MagicMock(stdin=BytesIO(), stdout=BytesIO(b"\7"))
    monkeypatch.setattr("subprocess.Popen", lambda *_, **__: process)
    return process


def test_answers_from_a_worker_that_then_fails_do_not_count(process):
    worker, process.wait.return_value = Worker("any"), 1
    worker.send(5)
    assert process.stdin.getvalue() == b"\5"
    answers = worker.answers()
    assert (next(answers), process.stdin.closed) == (7, True)
    with pytest.raises(UnavailableError):
        next(answers)


def test_a_stopped_worker_leaves_no_process_and_no_pipe(process):
    Worker("any").stop()
    assert [call[0] for call in process.method_calls] == ["kill", "wait"]
    assert process.stdin.closed and process.stdout.closed
