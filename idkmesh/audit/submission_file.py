"""The file that `submit` writes: a `submission` entry's body in JSON, with its rows inline.

For a contest the body has a line to itself, and the box follows in base64. So a server can judge
the first line before it takes the rest, and never parses much of a stranger's JSON.
"""

import binascii
import json
import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, cast

from idkmesh_ledger import schemas
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.json_text import parse_json
from idkmesh_ledger.core.model.bodies import SubmissionBody
from idkmesh_ledger.core.model.cohort import Cohort, find_cohort
from idkmesh_ledger.core.model.manifests import SubmittedRow
from idkmesh_ledger.core.model.track import Track, find_later_track
from idkmesh_ledger.core.rules.submission import submitter_of
from idkmesh_ledger.ledger.format.encoding import encode
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.roster import public_key
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.objects import digest_of
from idkmesh_ledger.store.text import decode
from idkmesh_ledger.user.outputs import OutputKind
from idkmesh_ledger.user.places import StrPath

MAX_BYTES = 64 * 2**20
MAX_HEAD_BYTES = 8192  # of the first line of a file with a box
MAX_PARTS = 500_000  # lists, objects and texts in a stranger's JSON. Five numbers count as one
PARTS_FOR_A_SLOT = 30  # further parts allowed for each slot. A plain row has 7
PARTS_FOR_A_SCRIPTS_SLOT = 2000  # in their place, since a script may score a long list
_PART = re.compile(r'[\[{]|"(?:[^"\\]++|\\.)*+"?|,(?:[^,"\[{]*+,){4}', re.DOTALL)
_STEM = "idkmesh-ledger/submission/"
_FORMAT, _BOXED_FORMAT = f"{_STEM}v1", f"{_STEM}v2"
_START_BYTES = 64
SUBMISSION = OutputKind("a submission", lambda file: _STEM.encode() in file.read(_START_BYTES))


class SubmissionFile(NamedTuple):
    """An outsider's signed answers, for one ledger."""

    ledger: str  # the id of its genesis entry
    body: SubmissionBody
    rows: list[SubmittedRow]  # empty if they are in a box
    box: bytes | None = None

    @property
    def submitter(self) -> bytes:
        """The key that signed it."""
        return public_key(self.body["key"])

    def encode(self) -> bytes:
        """The file's bytes. Refuses a submission that is over the size limit."""
        if self.box is not None:
            head = {"format": _BOXED_FORMAT, "ledger": self.ledger, **self.body}
            line = json.dumps(head, ensure_ascii=False).encode()
            return line + b"\n" + binascii.b2a_base64(self.box)
        fields = {name: value for name, value in self.body.items() if name != "answers"}
        whole = {"format": _FORMAT, "ledger": self.ledger, **fields, "rows": self.rows}
        data = (json.dumps(whole, ensure_ascii=False) + "\n").encode()
        _require_size(len(data), "this submission")
        return data

    def with_box(self, text: bytes | memoryview, name: str) -> "SubmissionFile":
        """This submission with its box, from the rest of its file. Refuses a box not signed."""
        try:
            box = binascii.a2b_base64(text)
        except binascii.Error:
            box = b""
        if digest_of(box) != self.body["box"]:
            raise _damaged(name, "its box is not the one that was signed")
        return self._replace(box=box)

    def require_for(self, chain: Chain) -> None:
        """Refuse a ledger other than the one that it was signed for."""
        if self.ledger != chain.id:
            raise refuse("not-frozen", f"the submission is for another ledger than {chain.origin}")

    def arm_in(self, chain: Chain) -> Track | None:
        """The track that this very submission made in the ledger, if it is there."""
        cohort = find_cohort(chain, self.body["cohort"])
        track = find_later_track(cohort, self.body["arm"]) if cohort else None
        if track and track.joining and track.submitter and track.joining.body == self.body:
            return track
        return None

    def seq_in(self, chain: Chain) -> int:
        """The seq of its entry. Refuses a ledger that lacks it."""
        self.require_for(chain)
        track = self.arm_in(chain)
        if track is None or track.joining is None:
            detail = f"the submission is not among the {chain.size:,} entries of this copy"
            raise refuse("not-included", f"{detail}. Get a newer copy, or ask the keeper")
        return track.joining.seq


def _require_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} has {size:,} bytes, and a submission may have {MAX_BYTES:,}")


def largest_file(largest_box: int) -> int:
    """The most bytes of a file whose box has `largest_box`, even if a mailer broke its lines."""
    return MAX_HEAD_BYTES + largest_box * 7 // 5


def has_box(file: StrPath) -> bool:
    """Whether a file starts as a submission to a contest does."""
    if not os.path.isfile(file):
        return False
    with suppress(OSError), open(file, "rb") as opened:
        return _BOXED_FORMAT.encode() in opened.read(_START_BYTES)
    return False


def parts_of_rows(cohort: Cohort) -> int:
    """How many lists, objects and texts the rows of a submission to this cohort may have."""
    definition = cohort.definition
    in_a_row = PARTS_FOR_A_SCRIPTS_SLOT if evaluator_of(cohort).runs_script else PARTS_FOR_A_SLOT
    in_a_row += 2 * (len(definition.metrics) + len(definition.values))  # a name and its value
    return in_a_row * cohort.items.count * definition.repeats


def read_submission(
    file: StrPath, *, only_boxed: bool = False, parts: int | None = None
) -> SubmissionFile:
    """Read a submission file, and check its form and its signature.

    For a stranger's file, `parts` is the most that `parts_of_rows` gives for any cohort.
    """
    path, name = Path(file), str(file)
    _require_size(path.stat().st_size if path.is_file() else 0, name)
    data = read_bytes(path)
    if only_boxed or _BOXED_FORMAT.encode() in data[:_START_BYTES]:
        line = data[: MAX_HEAD_BYTES + 1].partition(b"\n")[0]
        return parse_head(line, name).with_box(memoryview(data)[len(line) :], name)
    if parts is not None:
        _require_few_parts(decode(data, name), name, MAX_PARTS + parts)
    fields = _fields_in(data, name, _FORMAT)
    rows = fields.pop("rows", None)
    if not isinstance(rows, list):
        raise _damaged(name, "it has no list of rows")
    try:
        fields["answers"] = digest_of(encode(rows))
    except ValueError as error:
        raise _damaged(name, str(error)) from None
    return _signed(fields, name)._replace(rows=cast(list[SubmittedRow], rows))


def _require_few_parts(text: str, name: str, most: int) -> None:
    """Refuse JSON with over `most` parts, unparsed: a parsed list takes 30 times its size."""
    if next(islice(_PART.finditer(text), most, None), None):
        raise InputError(
            f"{name} has over {most:,} lists, objects and texts, which is too many for a "
            "submission to this ledger. `idkmesh-ledger submit` writes one"
        )


def parse_head(line: bytes, name: str) -> SubmissionFile:
    """A submission to a contest, without its box, from the first line of its file."""
    if len(line) > MAX_HEAD_BYTES or _BOXED_FORMAT.encode() not in line[:_START_BYTES]:
        raise InputError(f"{name} is no entry to a contest. `idkmesh-ledger submit` writes one")
    submission = _signed(_fields_in(line, name, _BOXED_FORMAT), name)
    if "box" not in submission.body:
        raise _damaged(name, "it names no box")
    return submission


def _fields_in(data: bytes, name: str, format_name: str) -> dict[str, object]:
    fields = parse_json(data, name)
    if not isinstance(fields, dict) or fields.pop("format", None) != format_name:
        raise InputError(f"{name} is not a submission. `idkmesh-ledger submit` writes one")
    return fields


def _signed(fields: dict[str, object], name: str) -> SubmissionFile:
    ledger, body = fields.pop("ledger", None), cast(SubmissionBody, fields)
    try:
        problem = schemas.problem("entries#submission", body)
    except ValueError as error:
        problem = str(error)
    if problem or type(ledger) is not str:
        raise _damaged(name, problem or "it names no ledger")
    submitter_of(ledger, body)  # refuses a bad signature
    return SubmissionFile(ledger, body, [])


def _damaged(name: str, cause: str) -> InputError:
    return InputError(f"{name} is damaged: {cause}. Ask for it again, as `submit` wrote it")
