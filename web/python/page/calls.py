"""What the worker calls, once the stand-ins are installed. Arguments and replies are JSON."""

import json
import os
import shutil
from pathlib import Path

import host

from idkmesh_ledger import __version__
from idkmesh_ledger.ledger.anchors import public
from idkmesh_ledger.ledger.anchors.certificates import load_roots
from idkmesh_ledger.store.errors import LedgerError
from idkmesh_ledger.user.console import Console
from page.confirming import CHOICES
from page.review import Review
from page.wording import for_reader

_UNPACKED = Path("/unpacked")


class _Console(Console):
    def progress(self, activity: str, done: int, total: int) -> None:
        host.progress(activity, float(done), float(total))  # a large int would become a bigint


_review = Review(_Console(), _UNPACKED)


def about() -> str:
    roots = [
        {"authority": authority, "name": root.name, "fingerprint": root.fingerprint().hex()}
        for authority in public.FINGERPRINTS
        for root in load_roots(public.shipped_root(authority))
    ]
    return json.dumps({"version": __version__, "requirements": CHOICES, "roots": roots})


def forget(*folders: str) -> None:
    """Drop all that the last check left, and these folders with it."""
    _review.close()
    os.chdir("/")
    for folder in filter(os.path.exists, (*folders, str(_UNPACKED))):
        shutil.rmtree(folder)


def check(given: str) -> str:
    """An error that is not the package's own ends the worker, and is shown as "could not tell"."""
    return json.dumps(_review.check(json.loads(given)))


def prepare() -> bool:
    return _review.prepare()


def ask(question: str, given: str) -> str:
    asked = json.loads(given)
    cohort = asked["cohort"]
    try:
        reply: object
        match question:
            case "overview":
                reply = _review.explorer(cohort).overview()
            case "items":
                reply = _review.explorer(cohort).items(asked["filter"], asked["start"])
            case "item":
                explorer = _review.explorer(cohort)
                reply = explorer.item(asked["position"], asked["first"], asked["start"])
            case "files":
                reply = _review.files(cohort).listing()
            case "text":
                reply = _review.files(cohort).text(asked["number"])
            case _:
                raise ValueError(f"no such question: {question}")
    except LedgerError as error:
        return json.dumps({"refusal": for_reader(str(error))})
    return json.dumps({"reply": reply})


def content(given: str) -> bytes:
    asked = json.loads(given)
    return _review.files(asked["cohort"]).content(asked["number"])
