"""What is wrong with an entry or a ledger, under a stable code."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from idkmesh_ledger.store.errors import InputError, LedgerError

UNSUPPORTED = "unsupported-version"
NOT_COMPARABLE = "not-comparable"  # a script could not be run again as it first ran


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


def require_known(what: str, version: object, newest: int) -> None:
    """Refuse a version above `newest`. Call before the schema, which would reject new fields."""
    if isinstance(version, int | float) and version > newest and version == int(version):
        raise needs_newer_release(f"{what} version {int(version)}")


def needs_upgrade(what: str, rules: int) -> RefusedError:
    return refuse(
        "needs-upgrade",
        f"{what} is not part of rules {rules}. `idkmesh-ledger append upgrade` moves a ledger to "
        "the newest rules; a cohort that is frozen already keeps those of its freeze",
    )


@contextmanager
def well_formed() -> Iterator[None]:
    """Turn an InputError inside into a `malformed` refusal, since the input is a ledger's."""
    try:
        yield
    except InputError as error:
        raise refuse("malformed", str(error)) from None
