"""A signed, hash-chained ledger of benchmark definitions and outcomes.

The names in `__all__`, and the fields of what they return, are the public API. Each is imported
when first used, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from idkmesh_ledger.api.ledger import Ledger, init
    from idkmesh_ledger.api.reviewer import (
        clone,
        cosign,
        export,
        outcomes,
        prove,
        prove_submission,
        reproduce,
        send_submission,
        submit,
        verify_chain,
        verify_proof,
    )
    from idkmesh_ledger.audit.reproduction import Reproduction
    from idkmesh_ledger.audit.verification import Verification
    from idkmesh_ledger.core.claims.fields import Claim
    from idkmesh_ledger.ledger.format.findings import Finding, RefusedError
    from idkmesh_ledger.reports.leaderboard.writing import leaderboard
    from idkmesh_ledger.reports.writing import report
    from idkmesh_ledger.server.serving import Server, serve
    from idkmesh_ledger.store.errors import InputError, LedgerError, UnavailableError
    from idkmesh_ledger.user.console import Console
    from idkmesh_ledger.write.define.starter import new_cohort_file
    from idkmesh_ledger.write.keys import new_key
    from idkmesh_ledger.write.receipts import Receipt
    from idkmesh_ledger.write.record.running import Run

__version__ = "0.3.0"

__all__ = [
    "Claim",
    "Console",
    "Finding",
    "InputError",
    "Ledger",
    "LedgerError",
    "Receipt",
    "RefusedError",
    "Reproduction",
    "Run",
    "Server",
    "UnavailableError",
    "Verification",
    "clone",
    "cosign",
    "export",
    "init",
    "leaderboard",
    "new_cohort_file",
    "new_key",
    "outcomes",
    "prove",
    "prove_submission",
    "report",
    "reproduce",
    "send_submission",
    "serve",
    "submit",
    "verify_chain",
    "verify_proof",
]

_HOMES = {
    "user.console": ("Console",),
    "write.keys": ("new_key",),
    "api.ledger": ("Ledger", "init"),
    "api.reviewer": (
        "clone",
        "cosign",
        "export",
        "outcomes",
        "prove",
        "prove_submission",
        "reproduce",
        "send_submission",
        "submit",
        "verify_chain",
        "verify_proof",
    ),
    "reports.leaderboard.writing": ("leaderboard",),
    "server.serving": ("Server", "serve"),
    "write.receipts": ("Receipt",),
    "audit.reproduction": ("Reproduction",),
    "write.record.running": ("Run",),
    "write.define.starter": ("new_cohort_file",),
    "audit.verification": ("Verification",),
    "ledger.format.findings": ("Finding", "RefusedError"),
    "reports.writing": ("report",),
    "core.claims.fields": ("Claim",),
    "store.errors": ("InputError", "LedgerError", "UnavailableError"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
