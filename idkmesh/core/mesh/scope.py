"""Which paths a WorkUnit lets a patch change."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from idkmesh_ledger.core.mesh.shapes import Json
from idkmesh_ledger.store.errors import InputError

# A match takes at most path length times pattern length in steps, since fnmatch never backtracks
# past a star. Counting steps, not seconds, gives every machine the same answer.
MAX_MATCH_STEPS = 1_000_000_000
_CALL_COST = 16  # added to each length, so that many short strings count too


def too_costly(work_unit: Json, paths: Sequence[str]) -> bool:
    patterns = [pattern for group in _patterns(work_unit) for pattern in group]
    return _weight(paths) * _weight(patterns) > MAX_MATCH_STEPS


def scope_misses(work_unit: Json, paths: Sequence[str]) -> list[tuple[str, str]]:
    """A path and a reason for each test that it fails. Wildcards match "/" too."""
    if too_costly(work_unit, paths):
        raise InputError(
            f"the patch's {len(paths)} paths are too many or too long to match against the "
            f"patterns of WorkUnit {work_unit['id']}. Change fewer files, or use fewer patterns."
        )
    forbidden, allowed, writable = _patterns(work_unit)
    misses = []
    for path in paths:
        if _matches(path, forbidden):
            misses.append((path, "matches forbidden_paths"))
        if not _matches(path, allowed):
            misses.append((path, "is outside allowed_paths"))
        if not _matches(path, writable):
            misses.append((path, "is outside filesystem_write"))
    return misses


def _patterns(work_unit: Json) -> tuple[list[str], list[str], list[str]]:
    constraints, permissions = work_unit["constraints"], work_unit["permissions"]
    return (
        constraints["forbidden_paths"],
        constraints["allowed_paths"],
        permissions["filesystem_write"],
    )


def _matches(path: str, patterns: list[str]) -> bool:
    return any(fnmatchcase(path, pattern) for pattern in patterns)


def _weight(strings: Sequence[str]) -> int:
    return sum(len(string) + _CALL_COST for string in strings)
