"""Facts that IDKMesh keeps in `extensions`, where neither spelling nor depth is fixed."""

import re
from collections.abc import Iterator
from typing import Any

from idkmesh_ledger.core.mesh.shapes import Json

_PREDECESSOR_KEYS = (
    "predecessor_burned_definition_digest",
    "supersedes_definition_digest",
    "burned_v1_definition_digest",
)
_DIGEST = re.compile("sha256:[0-9a-f]{64}")


def predecessors(cohort: Json) -> list[str]:
    """The definition digests of the cohorts that this one says it replaces, sorted."""
    named = {
        digest
        for value in _values(cohort, *_PREDECESSOR_KEYS)
        for digest in (value if isinstance(value, list) else [value])
        if isinstance(digest, str) and _DIGEST.fullmatch(digest)
    }
    return sorted(named - {cohort.get("definition_digest")})


def burn_reason(cohort: Json) -> str:
    """The cohort's own reason; failing that, its first reason for excluding a task."""
    reasons: list[Any] = [
        *(burn.get("reason") for burn in _values(cohort, "burn") if isinstance(burn, dict)),
        *_values(cohort, "burn_reason"),
        *(task["evidence"].get("exclusion_reason") for task in cohort["tasks"]),
    ]
    return next(filter(_is_text, reasons), "The cohort file gives no reason.")


def signature_of(manifest: Json) -> str | None:
    """The worker set-up that a manifest names, if it names exactly one."""
    named: set[str] = set(filter(_is_text, _values(manifest, "structural_signature")))
    return named.pop() if len(named) == 1 else None


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip())


def _values(document: Json, *names: str) -> Iterator[Any]:
    """Values under `name` or `some.namespace.name`, in an order that key order cannot change."""
    pending = [document.get("extensions")]
    for value in pending:
        if isinstance(value, list):
            pending.extend(value)
        elif isinstance(value, dict):
            for key in sorted(value):
                if key.rpartition(".")[2] in names:
                    yield value[key]
                pending.append(value[key])
