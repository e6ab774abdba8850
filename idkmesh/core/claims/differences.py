"""How one version of a protocol or a runner differs from another, line by line."""

from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.bodies import NamedFile
from idkmesh_ledger.ledger.verify.allowance import Allowance
from idkmesh_ledger.ledger.verify.holdings import Holdings

MAX_COMPARED_BYTES = 2**20
MAX_COMPARED_LINES = 2000  # from the first that differs to the last. Matching them is not linear
MAX_DIFF_LINES = 500
_CONTEXT = 2


def line_diff(holdings: Holdings, old: NamedFile | None, new: NamedFile | None) -> list[str]:
    """A unified diff. A line that starts with a backslash says what it cannot show."""
    header = [f"--- {_label(old)}", f"+++ {_label(new)}"]
    before, after = _lines(holdings, old), _lines(holdings, new)
    if before is None or after is None:
        return [
            *header,
            f"\\ not compared: a version is no text, or has over {MAX_COMPARED_BYTES:,} bytes",
        ]
    if before == after:
        return [*header, "\\ the lines are the same"]
    return [*header, *_cut(_hunks(before, after, holdings.allowance))]


def says_the_same(holdings: Holdings, old: NamedFile, new: NamedFile | None) -> bool:
    """Whether two versions differ at most in blank lines, and in how their lines end."""
    if new and new["object"] == old["object"]:
        return True
    before, after = _lines(holdings, old), _lines(holdings, new)
    return before is not None and after is not None and _written(before) == _written(after)


def _written(lines: list[bytes]) -> list[bytes]:
    return list(filter(None, map(bytes.rstrip, lines)))


def _label(file: NamedFile | None) -> str:
    return f"{file['path']} {file['object']}" if file else "none"


def _lines(holdings: Holdings, file: NamedFile | None) -> list[bytes] | None:
    """The file's lines, or [] for no file. None if the file is too long, or is no text."""
    data = b""
    for chunk in holdings.source.stream(file["object"]) if file else ():
        data += chunk
        if len(data) > MAX_COMPARED_BYTES:
            return None
    holdings.allowance.spend(charges.LINE_PAIR * data.count(b"\n"))
    return None if b"\0" in data else data.splitlines()


def _shared_start(one: list[bytes], other: list[bytes]) -> int:
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def _hunks(before: list[bytes], after: list[bytes], allowance: Allowance) -> list[str]:
    from difflib import SequenceMatcher  # few ledgers need it

    # Leave out the lines at either end that did not change, so that a long log costs little.
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    start, end = max(start - _CONTEXT, 0), max(end - _CONTEXT, 0)
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    if min(len(before), len(after)) > MAX_COMPARED_LINES:
        return [f"\\ not compared: the changes span over {MAX_COMPARED_LINES:,} lines"]

    allowance.spend(charges.LINE_PAIR * len(before) * len(after))
    diff = []
    for hunk in SequenceMatcher(None, before, after).get_grouped_opcodes(_CONTEXT):
        old, new = range(hunk[0][1], hunk[-1][2]), range(hunk[0][3], hunk[-1][4])
        diff.append(f"@@ -{_place(old, start)} +{_place(new, start)} @@")
        for action, old_start, old_end, new_start, new_end in hunk:
            diff += _marked(" " if action == "equal" else "-", before[old_start:old_end])
            diff += [] if action == "equal" else _marked("+", after[new_start:new_end])
    return diff


def _place(lines: range, skipped: int) -> str:
    """A hunk header's "first line,count". An empty range takes the number of the line before."""
    return f"{skipped + lines.start + bool(lines)},{len(lines)}"


def _marked(mark: str, lines: list[bytes]) -> list[str]:
    return [mark + line.decode(errors="backslashreplace") for line in lines]


def _cut(diff: list[str]) -> list[str]:
    left_out = len(diff) - MAX_DIFF_LINES
    return diff if left_out <= 0 else [*diff[:MAX_DIFF_LINES], f"\\ and {left_out:,} more lines"]
