"""Runs a script over JSON lines, in a temporary folder of its files."""

import json
import tempfile
from collections.abc import Callable, Mapping, Sequence

from idkmesh_ledger.scripts.answers import Reply
from idkmesh_ledger.scripts.conversation import Conversation, TooManyAtOnceError
from idkmesh_ledger.scripts.script import Script, ScriptError
from idkmesh_ledger.scripts.workspace import Files, Workspace, workspace_of

Request = Mapping[str, object]  # one line of a script's input, as JSON
Keep = Callable[[range, list[Reply]], None]


def score_all(
    script: Script, files: Files, requests: Sequence[Request], keep: Keep | None = None
) -> list[Reply]:
    """One reply for each request. `keep` is given each batch as soon as its process has ended."""
    if not requests:
        return []
    with workspace_of(script, files) as workspace:
        return _in_batches(workspace, requests, keep)


def _in_batches(
    workspace: Workspace, requests: Sequence[Request], keep: Keep | None
) -> list[Reply]:
    replies: list[Reply] = []
    size = workspace.script.batch or len(requests)
    while len(replies) < len(requests):
        batch = range(len(replies), min(len(replies) + size, len(requests)))
        try:
            replies += _ask(workspace, requests, batch)
        except TooManyAtOnceError as retry:
            size = retry.size
            if retry.suspect is not None:  # a true hang ends here
                _ask(workspace, requests, range(retry.suspect, retry.suspect + 1))
        else:
            if keep:
                keep(batch, replies[batch.start :])
    return replies


def _ask(workspace: Workspace, requests: Sequence[Request], batch: range) -> list[Reply]:
    """Start the script once, and return its replies to the requests in `batch`."""
    # A file, not a pipe: no script can block us by reading late, or not at all.
    with tempfile.TemporaryFile(dir=workspace.root) as lines:
        lines.writelines(line_of(requests[index], index) for index in batch)
        lines.seek(0)
        process = workspace.start(lines)
        return Conversation(process, workspace.family, workspace.script, batch).answers()


def line_of(request: Request, index: int) -> bytes:
    """A request as the script reads it. `index` is its position, for an error."""
    try:
        # Sorted, so that a script sees the same bytes when its scores are reproduced.
        return json.dumps(request, sort_keys=True, allow_nan=False).encode() + b"\n"
    except (TypeError, ValueError, RecursionError):
        raise ScriptError("the item or candidate holds a value that JSON cannot.", index) from None
