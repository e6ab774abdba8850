"""Which S3 failures are worth another try, and how to word the rest.

obstore gives a reply's status and error code only inside its message.
"""

import random
import re
import time
from collections.abc import Callable
from typing import TypeVar

from idkmesh_ledger.store import waiting

RETRY_SECONDS = 20.0  # from the first failure; long enough for a server to restart
MAX_PAUSE_SECONDS = 1.0
MAX_STALL_SECONDS = 10
TIDY_SECONDS = 1  # for a request whose failure only leaves litter
# An upload shows no progress, so a stall looks like a slow line. A first try gives up early.
FIRST_BYTES_PER_SECOND = 256 << 10
MIN_BYTES_PER_SECOND = 16 << 10

_Result = TypeVar("_Result")


def seconds_for(size: int, first_upload: bool = False) -> float:
    """How long one request that moves so many bytes may take."""
    rate = FIRST_BYTES_PER_SECOND if first_upload else MIN_BYTES_PER_SECOND
    return MAX_STALL_SECONDS + size // rate


def retry(
    attempt: Callable[[], _Result], failures: tuple[type[Exception], ...], what: str
) -> _Result:
    """Repeat `attempt` while it fails in a way that may pass."""
    failed, deadline, notice = 0, 0.0, time.monotonic() + waiting.NOTICE_SECONDS
    while True:
        try:
            return attempt()
        except failures as error:
            deadline = deadline or time.monotonic() + RETRY_SECONDS
            if not _may_pass(error) or time.monotonic() >= deadline:
                raise
        if time.monotonic() >= notice:
            waiting.announce(f"{what} to recover", deadline - time.monotonic())
            notice = float("inf")
        pause(failed)
        failed += 1


def pause(doublings: int) -> None:
    """Sleep, twice as long for each doubling, with jitter so that rivals do not collide again."""
    time.sleep(random.uniform(0.5, 1) * min(0.005 * 2 ** min(doublings, 20), MAX_PAUSE_SECONDS))


def lacks_bucket(error: Exception) -> bool:
    return _code(error) == "NoSuchBucket"


def explain(error: Exception, anonymous: bool) -> str:
    """The cause and the remedy. The server's free text is left out."""
    status = _status(error)
    answer = f"status {status} {_code(error)}".strip()
    if lacks_bucket(error):
        return "there is no such bucket. Check its name, or create it."
    if status in (401, 403) and anonymous:
        return (
            "access is denied without credentials. Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"
            " (profiles are not read), or AWS_EC2_METADATA_DISABLED=false for a machine's own role."
        )
    if status in (401, 403):
        return f"access is denied ({answer}). Check the keys, and that they may list the bucket."
    if status == 501:
        return f"the server lacks a feature ({answer}). Use a store with conditional writes."
    if _wrong_region(error):
        return "the bucket is in another region. Set AWS_REGION."
    if _bad_certificate(error):
        return "the server's certificate is not trusted. Name its authority in AWS_CA_BUNDLE."
    if status:
        return f"the server answered with {answer}. Check AWS_REGION, or try again later."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return "the server gave no usable answer. Check AWS_ENDPOINT_URL and the network, then retry."


def _may_pass(error: Exception) -> bool:
    status = _status(error)
    if status is None:
        local = isinstance(error, OSError) and error.errno is not None
        return not (local or _wrong_region(error) or _bad_certificate(error))
    if status >= 500:
        return status != 501
    return status in (408, 409, 412, 429) or _code(error) == "RequestTimeout"


def _status(error: Exception) -> int | None:
    match = re.search(r"status code: (\d{3})", str(error))
    return int(match[1]) if match else None


def _code(error: Exception) -> str:
    match = re.search(r"<Code>([A-Za-z0-9]{1,60})</Code>", str(error))
    return match[1] if match else ""


def _wrong_region(error: Exception) -> bool:
    return "BareRedirect" in str(error)


def _bad_certificate(error: Exception) -> bool:
    return "InvalidCertificate" in str(error)
