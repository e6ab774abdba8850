"""A long answer is scored by its end. The whole of it stays beside that, as another field."""

from idkmesh_ledger.core.evaluators.final.traces import without_trace
from idkmesh_ledger.core.model.bodies import Candidate, Plan

MAX_ANSWER_CHARACTERS = 12_000  # so that an answer always fits in its entry
_ONLY_A_TRACE = "<think>"


def whole_field(field: str) -> str:
    """The name of the field that has all of a long answer."""
    return f"{field} (whole)"


def _end_of(answer: str, plan: Plan) -> str:
    """The end of a long answer, which is what is scored.

    Under `final` the reasoning trace is removed first: cut from its opening tag, it would pass for
    the reply.
    """
    ways = plan.get("extract")
    if ways == "final" or (isinstance(ways, list) and "final" in ways):
        answer = without_trace(answer).strip(" \n") or _ONLY_A_TRACE
    return answer[-MAX_ANSWER_CHARACTERS:]


def shorten_answer(candidate: Candidate, field: str, plan: Plan) -> None:
    """Leave only the end of a long answer in its field, and add the field with all of it."""
    answer = candidate.get(field)
    if isinstance(answer, str) and len(answer) > MAX_ANSWER_CHARACTERS:
        candidate[whole_field(field)] = answer
        candidate[field] = _end_of(answer, plan)


def take_whole_answer(candidate: Candidate, field: str, scored: object, plan: Plan) -> object:
    """Remove and return the answer that was shortened to `scored`. With none, return `scored`."""
    whole = candidate.get(whole_field(field))
    if isinstance(whole, str) and _end_of(whole, plan) == scored:
        return candidate.pop(whole_field(field))
    return scored
