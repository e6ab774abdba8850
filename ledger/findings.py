"""What is wrong with an entry or a ledger, under a stable code."""

from collections.abc import Iterable
from typing import NamedTuple

from idkmesh_ledger.store.errors import LedgerError

UNSUPPORTED = "unsupported-version"


class Finding(NamedTuple):
    """One fault. `seq` is the entry at fault, where there is one."""

    code: str
    seq: int | None
    detail: str


class RefusedError(LedgerError):
    """A rule refused an entry, or a ledger failed a check. Nothing was written."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n".join(f"{finding.code}: {finding.detail}" for finding in self.findings)

    @property
    def code(self) -> str:
        """The code of the first finding."""
        return self.findings[0].code


def refuse(code: str, detail: str, seq: int | None = None) -> RefusedError:
    return RefusedError([Finding(code, seq, detail)])


def needs_newer_release(what: str) -> RefusedError:
    return refuse(UNSUPPORTED, f"{what} needs a newer release of idkmesh-ledger; upgrade it")


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, for a message."""
    listed = list(names)
    shown = ", ".join(listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"
