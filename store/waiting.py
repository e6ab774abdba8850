"""Waits that end, that Ctrl-C interrupts, and that say what they are for."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from idkmesh_ledger.messages import visible

NOTICE_SECONDS = 3.0
MAX_TURN_SECONDS = 300.0  # behind other writers, whose commits may be large
_SLICE_SECONDS = 0.1  # Windows delivers Ctrl-C only between waits

_Result = TypeVar("_Result")


def announce(what: str, seconds: float) -> None:
    """Log what we wait for. It goes to standard error unless the program has set up logging."""
    import logging

    logging.getLogger("idkmesh_ledger").warning(
        "waiting up to %.0f s for %s", seconds, visible(what)
    )


class Background(Generic[_Result]):
    """Work on a thread of its own, so that the caller can stop waiting for it, and even exit."""

    def __init__(self, work: Callable[[], _Result]) -> None:
        self._ended = threading.Event()
        self._error: BaseException | None = None
        threading.Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], _Result]) -> None:
        try:
            self._result = work()
        except BaseException as error:
            self._error = error
        self._ended.set()

    def ends_within(self, seconds: float = float("inf")) -> bool:
        deadline = time.monotonic() + seconds
        while not self._ended.wait(min(deadline - time.monotonic(), _SLICE_SECONDS)):
            if time.monotonic() >= deadline:
                return False
        return True

    def result(self) -> _Result:
        self.ends_within()
        if self._error is not None:
            raise self._error
        return self._result

    def result_within(self, seconds: float, what: str) -> _Result:
        """The work's result, or TimeoutError after `seconds`. The work itself goes on."""
        if not self.ends_within(min(seconds, NOTICE_SECONDS)):
            if seconds > NOTICE_SECONDS:
                announce(what, seconds)
            if not self.ends_within(seconds - NOTICE_SECONDS):
                raise TimeoutError(f"waited {seconds:.0f} s for {what}")
        return self.result()
