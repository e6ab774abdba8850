"""What every verb on an open ledger shares: the log, the key, and the warnings to the user."""

import os
import threading
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from idkmesh_ledger import __version__
from idkmesh_ledger.advice.leak_check import LeakCheck
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.public_keys import Signer
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.ledger.write.index import Index
from idkmesh_ledger.ledger.write.log import Log
from idkmesh_ledger.ledger.write.questions import ask
from idkmesh_ledger.ledger.write.signers import load_signer
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.places import open_store
from idkmesh_ledger.user.console import Console, StoppedError
from idkmesh_ledger.user.places import StrPath, folder_of, require_outside
from idkmesh_ledger.write import home
from idkmesh_ledger.write.affording import require_affordable
from idkmesh_ledger.write.git import require_no_conflict
from idkmesh_ledger.write.receipts import Receipt

T = TypeVar("T")
R = TypeVar("R", bound=Receipt)

_INDEX_LAYOUT = 22  # raise it whenever the rules keep other pages


def default_key() -> Path:
    """The key file that is used when the user names none."""
    return home.config_folder() / "key"


def named_key(key: StrPath | None) -> str | None:
    """The key that the caller or IDKMESH_KEY names, if any: a file's path, or a key's own text."""
    if key is None:
        return os.environ.get("IDKMESH_KEY") or None
    if not os.fspath(key):
        raise InputError("the key's name is empty; name an OpenSSH Ed25519 key file")
    return os.fspath(key)


def open_signer(key: StrPath | None, console: Console) -> Signer:
    """Load the named key, or else the default one."""
    source = named_key(key)
    if source is None and not default_key().exists():
        raise InputError(
            f"you have no key at {default_key()}. Name one with --key or IDKMESH_KEY, or make one "
            "with `idkmesh-ledger key new` and have an admin add it"
        )
    return load_signer(source or default_key(), console.passphrase)


@dataclass
class _Shared:
    """What the verbs of one open ledger have in common."""

    key: StrPath | None
    signer: Signer | None = None
    thread: threading.local = field(default_factory=threading.local)  # each thread's latest verb
    logs: dict[int, Log] = field(default_factory=dict)  # by process


class Session:
    """One verb's use of an open ledger. `begin` gives the next verb's."""

    def __init__(self, place: str, key: StrPath | None, dry_run: bool, console: Console) -> None:
        self.dry_run, self.console = dry_run, console
        source = named_key(key)
        # The key is read at the first write, and the working folder may have changed by then.
        if source and os.path.isfile(source):
            source = os.path.abspath(source)
        self._shared = _Shared(source)
        self._warnings: list[str] = []
        self._accepted: set[str] = set()
        self.leaks = LeakCheck()
        self._shared.logs[os.getpid()] = self._open_log(place)
        self.address = place if "://" in place else os.path.abspath(place)  # with any login
        self.place = self.log.store.place if "://" in place else place
        self.folder = folder_of(place)

    def _open_log(self, place: str) -> Log:
        def warn(message: str) -> None:
            getattr(self._shared.thread, "verb", self).warn(message)

        index = Index(home.index_path(place), f"{__version__}/{_INDEX_LAYOUT}")
        return Log(open_store(place), KINDS, index, warn, self.console.progress)

    @property
    def log(self) -> Log:
        """This process's log. A forked child can share no lock, connection or half-made commit."""
        logs = self._shared.logs
        process = os.getpid()
        return logs.get(process) or logs.setdefault(process, self._open_log(self.address))

    def close(self) -> None:
        """Close this process's log, if it has opened one."""
        if log := self._shared.logs.get(os.getpid()):
            log.close()

    @property
    def key(self) -> StrPath | None:
        """The key that the user named: a file's path, or a key's own text."""
        return self._shared.key

    def use_key(self, key: StrPath, signer: Signer | None = None) -> None:
        """Sign with another key from now on. Give its `signer` if it is loaded already."""
        self._shared.key, self._shared.signer = key, signer

    def load_signer(self) -> Signer:
        """Read the user's key. Refuses a key file that lies inside the ledger."""
        signer = open_signer(self.key, self.console)
        source = named_key(self.key) or str(default_key())
        if "\n" not in source and os.path.exists(source):
            require_outside(source, str(self.folder or self.place), "your key")
        return signer

    @property
    def signer(self) -> Signer:
        """The user's key, loaded at the first write. That write is refused amid a git conflict."""
        if self._shared.signer is None:
            signer = self.load_signer()
            if self.folder:
                require_no_conflict(self.folder)
            self._shared.signer = signer
        return self._shared.signer

    def begin(self) -> "Session":
        """Start a verb, with warnings and answers of its own."""
        verb = copy(self)
        verb._warnings = []
        verb._accepted = set()
        verb.leaks = LeakCheck()
        self._shared.thread.verb = verb
        return verb

    def warn(self, message: str) -> None:
        """Warn the user once, and list the warning on the receipt."""
        if message not in self._warnings:
            self._warnings.append(message)
            self.console.warn(message)

    def caution(self, messages: list[str]) -> None:
        """Warn of what cannot be taken back, and let the user stop. Only a yes is remembered."""
        new = [message for message in messages if message not in self._accepted]
        for message in new:
            self.warn(message)

        def confirm() -> None:
            if not self.console.confirm("Record it anyway?"):
                raise StoppedError("stopped; nothing was written")
            self._accepted.update(new)

        if not new or self.dry_run:
            return
        if self.console._asks():
            ask(tuple(new), confirm)
        else:
            confirm()

    def read(self, query: Callable[[Chain], T]) -> T:
        """What `query` returns for the chain as it now stands."""
        return self.log.read(query)

    def commit(self, build: Callable[[Batch], R]) -> R:
        """Write all that `build` adds to a batch, or nothing. `build` may be called again."""

        def build_and_check(batch: Batch) -> R:
            receipt = build(batch)
            require_affordable(batch, self.warn)
            self.check_for_leaks(batch)
            return self.sum_up(batch, receipt)

        return self.log.commit(self.signer, build_and_check, self.dry_run)

    def check_for_leaks(self, batch: Batch) -> None:
        """Warn of secrets in anything that a finished batch would store."""
        if batch.count:
            self.caution(self.leaks.in_commit(batch.segment(), batch.blobs(), batch.chain.map))

    def rehearse(self, build: Callable[[Batch], object]) -> None:
        """Build a batch and drop it, so that slow work is done before other writers must wait."""
        self.log.commit(self.signer, build, dry_run=True)

    def sum_up(self, batch: Batch, receipt: R) -> R:
        """Fill in the fields that every receipt has."""
        receipt.written, receipt.dry_run = batch.count, self.dry_run
        receipt.size, receipt.head = batch.chain.size, batch.chain.head
        receipt.warnings = self._warnings
        return receipt


def naming(receipt: R, entry: Entry | None) -> R:
    """The receipt, made to name this entry as its main one. None leaves it as it is."""
    if entry is not None:
        receipt.entry, receipt.seq = entry.id, entry.seq
    return receipt


def required_text(text: str, what: str) -> str:
    """The text, unless it is blank. `what` names it in the error."""
    if not text.strip():
        raise InputError(f"{what} is empty; it goes on the record, so say it in a few words")
    return text
