"""How long a small ledger can keep a verifier busy, for each kind that we could think of."""

import os
import sys
from contextlib import suppress

from measuring import REPOSITORY, Settings, show

import idkmesh_ledger
from idkmesh_ledger.ledger.verify.allowance import OutOfPatienceError, allowed_for


def ledgers(settings: Settings) -> None:
    """Each is built at `--items` kB, and verified until it is done or the allowance is spent."""
    sys.path.append(str(REPOSITORY / "tests"))
    from support import costly
    from support.lab import Lab

    size = 1000 * settings.items
    show(f"units of work for {size:,} bytes", allowed_for(size) / 1e9, "10^9")
    for kind in costly.KINDS:
        lab = Lab(settings.new_folder())
        costly.build(kind, lab, size=size)
        started, ending = _cpu_seconds(), "could not tell"
        with suppress(OutOfPatienceError):
            ending = "verified" if idkmesh_ledger.verify_chain(lab.place) else "FAILED"
        show(f"{kind}: {ending}, after CPU time of", _cpu_seconds() - started, "s", "60")


def _cpu_seconds() -> float:
    """Of this process, and of its workers that have ended."""
    return sum(os.times()[:4])
