"""A signed, hash-chained ledger of benchmark definitions and outcomes.

The names in `__all__`, and the fields of what they return, are the public API. Each is imported
when first used, so that a command loads only what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from idkmesh_ledger.api.console import Console
    from idkmesh_ledger.api.keys import new_key
    from idkmesh_ledger.api.ledger import Ledger, init
    from idkmesh_ledger.api.reader import (
        clone,
        cosign,
        export,
        prove,
        reproduce,
        verify_chain,
        verify_proof,
    )
    from idkmesh_ledger.api.receipts import Receipt
    from idkmesh_ledger.api.reproducing import Reproduction
    from idkmesh_ledger.api.running import Run
    from idkmesh_ledger.api.starter import new_cohort_file
    from idkmesh_ledger.api.verifying import Verification
    from idkmesh_ledger.ledger.findings import Finding, RefusedError
    from idkmesh_ledger.reports.writing import report
    from idkmesh_ledger.rules.claim_types import Claim
    from idkmesh_ledger.store.errors import InputError, LedgerError, UnavailableError

__version__ = "0.1.0"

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
    "UnavailableError",
    "Verification",
    "clone",
    "cosign",
    "export",
    "init",
    "new_cohort_file",
    "new_key",
    "prove",
    "report",
    "reproduce",
    "verify_chain",
    "verify_proof",
]

_HOMES = {
    "api.console": ("Console",),
    "api.keys": ("new_key",),
    "api.ledger": ("Ledger", "init"),
    "api.reader": (
        "clone",
        "cosign",
        "export",
        "prove",
        "reproduce",
        "verify_chain",
        "verify_proof",
    ),
    "api.receipts": ("Receipt",),
    "api.reproducing": ("Reproduction",),
    "api.running": ("Run",),
    "api.starter": ("new_cohort_file",),
    "api.verifying": ("Verification",),
    "ledger.findings": ("Finding", "RefusedError"),
    "reports.writing": ("report",),
    "rules.claim_types": ("Claim",),
    "store.errors": ("InputError", "LedgerError", "UnavailableError"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
