"""Stand-ins for the compiled libraries that have no WebAssembly wheel. None holds a rule.

Each has only the names that a verifier uses. A call for another is an error, never an answer.
"""

import sys

from page.stand_ins import bls, hashing, sodium, timestamps, validation, zstd


def install() -> None:
    """Call it before anything imports the package."""
    sys.modules.update(
        {
            "blake3": hashing,
            "idkmesh_ledger.ledger.anchors.bls": bls,
            "idkmesh_ledger.ledger.anchors.primitives": timestamps,
            "jsonschema_rs": validation,
            "nacl.bindings": sodium,
            "nacl.exceptions": sodium,
            "zstandard": zstd,
        }
    )
