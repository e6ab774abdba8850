"""One line of a script's output, read without keeping any variable that the script was given."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple

from idkmesh_ledger.advice.variables import hide
from idkmesh_ledger.core.criteria.shape import NUMBER
from idkmesh_ledger.core.json_text import STRICT
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.readers.declared_values import MAX_TEXT
from idkmesh_ledger.scripts.script import Script

MAX_NOTE_CHARACTERS = 4000
MAX_VALUES_BYTES = 16_384  # they share an entry with the note and the candidate
_MAX_ERROR_CHARACTERS = 300
PROTOCOL = (
    'It must print one line such as {"score": 1} for each line that it reads, with a score from '
    "0 to 1, true or false. Anything else belongs on stderr."
)


class Answer(NamedTuple):
    """What a script said of one candidate."""

    score: float
    note: str
    values: dict[str, float | str]

    def fields(self) -> dict[str, Any]:
        """The answer as an outcome's fields, without an empty note or empty values."""
        return {name: value for name, value in self._asdict().items() if value or name == "score"}


class Failure(NamedTuple):
    """The script said that it could not score one candidate. That is never an outcome."""

    why: str


Reply = Answer | Failure


def read_answer(line: bytes, script: Script) -> Reply:
    """Parse a line that the script printed. Raises ValueError, saying what it did wrong."""
    answer: Any
    try:
        answer = STRICT.decode(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        answer = None
    if script.may_decline and isinstance(answer, dict) and answer.get("error") is not None:
        return _failure(answer, script.variables)
    score = answer.get("score") if isinstance(answer, dict) else None
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        printed = shown(hide(line.decode(errors="replace"), script.variables))
        raise ValueError(f"printed {printed}. {PROTOCOL}")
    score = abs(float(score))  # so that -0.0 is not a second way to write 0
    if script.values is None:
        return Answer(score, "", {})
    values = _values(answer.get("values", {}), script.values, script.variables)
    for name, limits in script.ranges.items():
        if not float(limits["min"]) <= float(values[name]) <= float(limits["max"]):
            allowed = f"outside its range of {limits['min']} to {limits['max']}"
            raise ValueError(f"printed {values[name]} for the value {shown(name)}, {allowed}.")
    return Answer(score, _note(answer.get("note"), script.variables), values)


def _failure(answer: Mapping[str, object], variables: Mapping[str, str]) -> Failure:
    why = answer["error"]
    if not isinstance(why, str) or answer.get("score") is not None:
        raise ValueError(
            'printed an error that is not text, or beside a score. {"error": "why"} says that the '
            'script itself failed. For a candidate that failed, print {"score": 0, "note": "why"}.'
        )
    return Failure(shown(hide(why, variables), _MAX_ERROR_CHARACTERS))


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON can spell half a surrogate pair


def _note(note: object, variables: Mapping[str, str]) -> str:
    if not isinstance(note, str | None):
        raise ValueError('printed a note that is not text. Write {"score": 1, "note": "why"}.')
    # Hidden before it is cut, or the cut could leave the start of a secret.
    note = _storable(hide(note or "", variables))
    return note if len(note) <= MAX_NOTE_CHARACTERS else note[: MAX_NOTE_CHARACTERS - 3] + "..."


def _values(
    given: object, declared: Mapping[str, str], variables: Mapping[str, str]
) -> dict[str, float | str]:
    if not isinstance(given, dict) or given.keys() != declared.keys():
        wanted = some(sorted(declared), 10) or "none"
        raise ValueError(f'did not print, under "values", just those of [values]: {wanted}.')
    values: dict[str, float | str] = {}
    for name, value in sorted(given.items()):
        if declared[name] == NUMBER:
            if not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
                raise ValueError(f"printed no finite number for the value {shown(name)}.")
            values[name] = value + 0.0  # which also turns -0.0 into 0.0
        elif not isinstance(value, str) or len(value) > MAX_TEXT:
            raise ValueError(f"printed no text of up to {MAX_TEXT:,} characters for {shown(name)}.")
        elif (hidden := hide(value, variables)) != value:  # the criterion would read another text
            raise ValueError(f"printed a variable of `env` in {shown(name)}: {shown(hidden)}.")
        else:
            values[name] = _storable(value)
    if len(pack(values)) > MAX_VALUES_BYTES:
        raise ValueError(f"printed values of over {MAX_VALUES_BYTES:,} bytes together.")
    return values
