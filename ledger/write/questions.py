"""No question is put to the user while a lock is held, since others would wait for the answer.

A question that comes up under a lock unwinds the work, as a lost race does. It is asked once the
locks are free, and the work is done again with the answer at hand.
"""

import threading
from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from idkmesh_ledger.store.forks import delaying_forks

P = ParamSpec("P")
T = TypeVar("T")


class _Thread(threading.local):
    answers: dict[Hashable, Any] | None = None  # None outside all locks


_thread = _Thread()


class _Unanswered(BaseException):
    """Carries a question out to `takes_locks`. Not an Exception, so it passes for no failure."""


def ask(subject: Hashable, question: Callable[[], T]) -> T:
    """Ask the user, once no lock is held. `subject` tells one commit's questions apart."""
    if _thread.answers is None:
        return question()
    if subject not in _thread.answers:
        raise _Unanswered(subject, question)
    answer: T = _thread.answers[subject]
    return answer


def takes_locks(work: Callable[P, T]) -> Callable[P, T]:
    """Marks work that holds locks. It is run again after each question, so must be repeatable."""

    @wraps(work)
    def asking_outside(*args: P.args, **kwargs: P.kwargs) -> T:
        if _thread.answers is not None:
            return work(*args, **kwargs)
        answers: dict[Hashable, Any] = {}
        while True:
            try:
                _thread.answers = answers
                with delaying_forks():
                    return work(*args, **kwargs)
            except _Unanswered as unanswered:
                subject, question = unanswered.args
            finally:
                _thread.answers = None
            answers[subject] = question()

    return asking_outside
