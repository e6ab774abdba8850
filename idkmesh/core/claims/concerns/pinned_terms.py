"""The caution for terms that were changed after the reader's pin or anchor."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from idkmesh_ledger.core.claims.concerns.statistics import interval_unreliable
from idkmesh_ledger.core.claims.concerns.verdict import errors_decide, many_tries, unanswered_decide
from idkmesh_ledger.core.claims.differences import says_the_same
from idkmesh_ledger.core.claims.order import covered_in_time
from idkmesh_ledger.core.claims.ranks import is_ranked
from idkmesh_ledger.core.claims.subject import Note, Subject
from idkmesh_ledger.core.evaluators.command import frozen_commands
from idkmesh_ledger.core.history import lineage
from idkmesh_ledger.core.model.bodies import AmendedTerms
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import has_run
from idkmesh_ledger.core.verdicts.deciding import (
    as_recorded,
    decision_of,
    labels_of,
    labels_under,
)
from idkmesh_ledger.core.verdicts.scenarios import Scenario
from idkmesh_ledger.messages import shown, some
from idkmesh_ledger.store.errors import InputError

# An amendment must not be a way to get rid of one of these cautions.
_DOUBTS = (errors_decide, unanswered_decide, many_tries, interval_unreliable)


class _EarlierTerms(NamedTuple):
    cohort: Cohort  # this one, or a predecessor that never ran
    terms: AmendedTerms
    name: str  # for a message


def terms_not_pinned(subject: Subject) -> Iterator[str]:
    """The reader's evidence covers only earlier terms, and the change could have been for gain."""
    # Evidence from after the results vouches for nothing that was chosen with them in view.
    covered = max(covered_in_time(subject.track, subject.reader), default=None)
    if covered is None or covered >= subject.cohort.freeze.seq:
        return
    for earlier in _terms_at(subject.cohort, covered):
        if difference := _difference(subject, earlier):
            yield f"your pin or anchor covers only {earlier.name}. Those {difference}"


def _terms_at(cohort: Cohort, seq: int) -> list[_EarlierTerms]:
    """The cohort's terms as of this seq. If it had none, those of predecessors that never ran."""
    if cohort.freeze.first_seq <= seq:
        return [_EarlierTerms(cohort, _governing_at(cohort, seq), "terms that were since amended")]
    return [
        _EarlierTerms(old, _governing_at(old, seq), f"the terms of {old.id}, superseded unrun")
        for old in lineage.ancestors(cohort).values()
        if old.freeze.first_seq <= seq and not has_run(old)
    ]


def _governing_at(cohort: Cohort, seq: int) -> AmendedTerms:
    amendments = (each for each in cohort.amendments.read() if each.governs and each.seq > seq)
    next_amendment = next(amendments, None)
    return next_amendment.replaced if next_amendment else cohort.definition.terms


def _difference(subject: Subject, earlier: _EarlierTerms) -> str | None:
    """How the earlier terms differ in a way that matters to a reader, in words. Else None."""
    track, terms = subject.track, earlier.terms
    if gone := [each for each in terms.get("confounds", ()) if each not in subject.claim.confounds]:
        return f"declared a confound that is gone: {some(map(shown, gone))}"
    if changed_file := _changed_file(subject.cohort, terms):
        return changed_file
    cannot_be_applied = "cannot be applied to these outcomes"
    if not _ask_the_same(earlier, subject.cohort):
        return cannot_be_applied
    scenario = as_recorded(track)
    if scenario.without and not terms["criterion"]["voids"]:
        scenario = Scenario()
    try:
        labels = labels_under(track.under(terms), scenario)
    except InputError:
        return cannot_be_applied
    now = labels_of(decision_of(track))
    if changed := [
        f"{name} {label}".strip() for name, label in labels.items() if now.get(name) != label
    ]:
        return f"give {some(changed)}"
    if added := [name for name in now if name not in labels]:
        return f"have no hypothesis {some(added)}"
    then = replace(subject, track=track.under(terms))
    for find in _DOUBTS:
        if (doubt := _grave(find(then))) and not _grave(find(subject)):
            return f"leave a doubt: {doubt}"
    if is_ranked(track) and _ranks_differ(subject, terms, scenario.without):
        return "rank the arms otherwise"
    return None


def _changed_file(cohort: Cohort, earlier: AmendedTerms) -> str | None:
    """A phrase if the protocol, the runner or an analysis's key file changed. Else None.

    Any such change counts, since no program can tell what it does.
    """
    holdings, now = cohort.chain.holdings, cohort.definition.terms
    protocol = earlier.get("protocol")
    if protocol and not says_the_same(holdings, protocol, now.get("protocol")):
        return f"had another protocol: lines of {protocol['path']} were added, changed or removed"
    runner = now["runner"]["object"] if "runner" in now else None
    if "runner" in earlier and earlier["runner"]["object"] != runner:
        return f"had another runner: {earlier['runner']['path']} was changed or is gone"
    if cohort.definition.analysis and earlier.get("key_file") != now.get("key_file"):
        return "had another key file, of which the analysis may read any column"
    return None


def _grave(details: Iterator[str]) -> str | None:
    return next((detail for detail in details if not isinstance(detail, Note)), None)


def _ranks_differ(subject: Subject, terms: AmendedTerms, without: frozenset[int]) -> bool:
    """Whether these terms change the later arm's own rank or, for the frozen arms, any rank."""
    cohort, track, rankings = subject.cohort, subject.track, subject.ledger.rankings
    then = rankings.under(cohort, terms, without)
    now = rankings.under(cohort, cohort.definition.terms, as_recorded(track).without)
    if track.later_arm is None:
        return then != now
    return then.get(track.later_arm) != now.get(track.later_arm)


def _ask_the_same(earlier: _EarlierTerms, cohort: Cohort) -> bool:
    """Whether outcomes that were recorded for this cohort are outcomes under those terms too."""
    then, now = earlier.cohort.definition, cohort.definition
    if earlier.terms.get("results") != now.body.get("results"):
        return False
    if earlier.cohort.id == cohort.id:
        return True
    if cohort.is_mesh or then.has_seal or now.has_seal:  # nothing shows what the other one sealed
        return False
    same_slots = (then.item_set, then.arms, then.repeats) == (now.item_set, now.arms, now.repeats)
    same_slots &= then.body.get("draw") == now.body.get("draw")
    same_outcomes = (then.metrics, then.values, then.retries) == (
        now.metrics,
        now.values,
        now.retries,
    )
    same_scoring = then.plans == now.plans and (then.key is None) == (now.key is None)
    same_numbers = (then.ranges, then.analysis) == (now.ranges, now.analysis)
    return (
        same_slots
        and same_outcomes
        and same_numbers
        and same_scoring
        and _other_files(earlier.cohort) == _other_files(cohort)
    )


def _other_files(cohort: Cohort) -> set[tuple[str, str]]:
    """The cohort's frozen files, apart from the items and the key, which are compared as tables."""
    definition, inputs = cohort.definition, cohort.definition.inputs
    tables = {listed["path"] for listed in inputs["items"]}
    if definition.key is not None:
        tables.add(inputs["key"])
    do_paths_matter = bool(frozen_commands(cohort))  # a script opens each file by its path
    return {
        (path if do_paths_matter else "", digest)
        for path, digest in definition.files.items()
        if path not in tables
    }
