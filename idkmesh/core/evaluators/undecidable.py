"""Scores that turn on the version of Unicode, which answer-key@1 and @2 leave open.

Such a score is neither right nor wrong. The rules note it and go on, so that a fault elsewhere is
still found and a writer can still catch up. A reader who asks for the cohort's claim is told "could
not tell". A writer adds no such score.
"""

from itertools import islice

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.answers import version_dependent_text
from idkmesh_ledger.core.model.bodies import Candidate
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.store.errors import UnavailableError


def note_answer(cohort: Cohort, position: int, answer: bytes, text: str, remedy: str) -> bool:
    """Whether this answer's score is undecidable. If so, the cohort's state records why.

    `text` is the answer's `version_dependent_text`. A writer is stopped, and is told `remedy`.
    """
    characters = evaluator_of(cohort).score_turns_on(cohort, position, answer, text)
    if not characters:
        return False
    chain = cohort.chain
    # What a branch holds was recorded before, and a writer only keeps it.
    if chain.unwritten_from is not None and not chain.is_on_a_branch:
        cause = _cause(cohort, position, characters)
        raise UnavailableError(f"{cause}, so nobody could verify it. Nothing was written. {remedy}")
    # Under a seal, stopping a writer keeps the reveal decidable. A reader waits for the key.
    if cohort.definition.key is None:
        return False
    if cohort.state.undecidable is None:
        cohort.edit().undecidable = _cause(cohort, position, characters)
    return True


def note_example(cohort: Cohort, position: int, candidate: Candidate) -> bool:
    """`note_answer`, for a calibration example of any evaluator."""
    evaluator = evaluator_of(cohort)
    if not evaluator.has_key:
        return False
    answer = evaluator.answer_in(cohort.plan, candidate)
    text = version_dependent_text(candidate.get(cohort.plan["field"]))
    return note_answer(cohort, position, answer, text, "Leave out or retract that item's example")


def _cause(cohort: Cohort, position: int, characters: list[str]) -> str:
    item = next(islice(cohort.item_ids(), position, None))
    codes = some(f"U+{ord(character):04X}" for character in dict.fromkeys(characters))
    turns = "may turn" if cohort.definition.key is None else "turns"
    return (
        f"a score of {cohort.id}, item {shown(item)}, {turns} on {codes}, which "
        f"{cohort.plan['evaluator']} reads differently from one version of Unicode to another"
    )
