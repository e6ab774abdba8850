"""One line of a script's output, read without keeping any variable that the script was given."""

from typing import Any, NamedTuple

from idkmesh_ledger.advice.variables import hide
from idkmesh_ledger.audit.scripts.script import Script
from idkmesh_ledger.core.json_text import STRICT
from idkmesh_ledger.store.text import shown

MAX_NOTE_CHARACTERS = 4000
PROTOCOL = (
    'It must print one line such as {"score": 1} for each line that it reads, with a score from '
    "0 to 1, true or false. Anything else belongs on stderr."
)


class Answer(NamedTuple):
    score: float
    note: str = ""

    def fields(self) -> dict[str, Any]:
        """As an outcome holds it."""
        return {"score": self.score, **({"note": self.note} if self.note else {})}


def read_answer(line: bytes, script: Script) -> Answer:
    """ValueError, with what the script did wrong."""
    answer: Any
    try:
        answer = STRICT.decode(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        answer = None
    score = answer.get("score") if isinstance(answer, dict) else None
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        printed = shown(hide(line.decode(errors="replace"), script.variables))
        raise ValueError(f"printed {printed}. {PROTOCOL}")
    note = answer.get("note") if script.takes_notes else None
    if not isinstance(note, str | None):
        raise ValueError(
            'printed a note that is not text. Write it as {"score": 1, "note": "why"}.'
        )
    # Hidden before it is cut, or the cut could leave the start of a secret.
    note = hide(note or "", script.variables).encode(errors="replace").decode()
    if len(note) > MAX_NOTE_CHARACTERS:
        note = note[: MAX_NOTE_CHARACTERS - 3] + "..."
    return Answer(abs(float(score)), note)  # abs, so that -0.0 is not a second way to write 0
