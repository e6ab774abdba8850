"""What the program of a run inherits from us."""

import os

from idkmesh_ledger.messages import without_logins


def inherited_environment() -> dict[str, str]:
    """Our environment, less the key and the ledger's login: the work must write no entries."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("IDKMESH_KEY")}
    if kept.get("IDKMESH_LEDGER", "").startswith("git+"):
        kept["IDKMESH_LEDGER"] = without_logins(kept["IDKMESH_LEDGER"])
    return kept
