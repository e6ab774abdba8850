"""What a claim says of amendments and of a due date."""

from typing import cast

from idkmesh_ledger.core.claims.differences import line_diff
from idkmesh_ledger.core.claims.fields import AmendmentClaim, ChangedTerms
from idkmesh_ledger.core.model.bodies import AmendedTerms
from idkmesh_ledger.core.model.cohort import Amendment, Cohort
from idkmesh_ledger.core.model.definition import AMENDABLE_FILES, amendable_files
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.verdicts.deciding import decision_of

_SHOWN_TERMS = ("title", "confounds", "due", "results", "criterion", "key", *AMENDABLE_FILES)


def changed_terms(old: AmendedTerms, new: AmendedTerms) -> list[str]:
    """The names of the terms that differ."""
    return [name for name in _SHOWN_TERMS if old.get(name) != new.get(name)]


def amendments_of(track: Track) -> list[AmendmentClaim]:
    """Each amendment, with what it changed from the one before. None applies to a later arm."""
    amendments = [] if track.joining else track.cohort.amendments.read()
    listed: list[AmendmentClaim] = []
    amended = track  # under the late terms so far. A protocol decides nothing, so it is passed over
    for number, amendment in enumerate(amendments):
        if not amendment.governs and not amendment.is_of_protocol:
            amended = track.under(amendment.terms)
        previous = amendments[number - 1].terms if number else amendment.replaced
        changed = changed_terms(previous, amendment.terms)
        verdict, hypotheses = _labels_under(amended, amendments, number)
        old, new = _only(changed, previous), _only(changed, amendment.terms)
        if rounds := _change_of_round(track.cohort, amendment, number):
            changed.append("round")
            old["round"], new["round"] = rounds
        listed.append(
            AmendmentClaim(
                seq=amendment.seq,
                reason=amendment.reason,
                before_outcomes=amendment.governs,
                changed=changed,
                old=old,
                new=new,
                diffs=_diffs(track.cohort, previous, amendment.terms),
                verdict=verdict,
                hypotheses=hypotheses,
            )
        )
    return listed


def _only(names: list[str], terms: AmendedTerms) -> ChangedTerms:
    return cast(ChangedTerms, {name: value for name, value in terms.items() if name in names})


def _change_of_round(cohort: Cohort, amendment: Amendment, number: int) -> tuple[int, int] | None:
    """The round that an amendment replaced and the one that it named, if those differ."""
    if cohort.round is None or not amendment.governs:
        return None
    replaced = (each.round for each in cohort.other_rounds.read() if each.replaced_at is not None)
    rounds = [*replaced, cohort.round]  # the freeze's, and one for each amendment that governed
    old, new = rounds[number : number + 2]  # those that govern come before any late one
    return None if old == new else (old, new)


def _diffs(cohort: Cohort, old: AmendedTerms, new: AmendedTerms) -> dict[str, list[str]]:
    before, after = amendable_files(old), amendable_files(new)
    return {
        name: line_diff(cohort.chain.holdings, before.get(name), after.get(name))
        for name in AMENDABLE_FILES
        if before.get(name) != after.get(name)
    }


def _labels_under(
    track: Track, amendments: list[Amendment], number: int
) -> tuple[str | None, dict[str, str]]:
    """The verdict and hypotheses' labels under one amendment's terms, if there are any.

    A late amendment gets what its terms would give. The one that governs gets the cohort's own.
    """
    if track.verdict is None:
        return None, {}
    if not amendments[number].governs:
        decision = decision_of(track)
        return decision.verdict, decision.hypotheses
    was_replaced = any(later.governs for later in amendments[number + 1 :])
    return (None, {}) if was_replaced else (track.verdict, track.hypotheses)


def late_amendments(cohort: Cohort) -> list[Amendment]:
    """The amendments that came after a result, and so do not govern."""
    return [amendment for amendment in cohort.amendments.read() if not amendment.governs]


def due_date(cohort: Cohort) -> str | None:
    """The day by which the cohort should have a verdict. Even a late amendment can move it."""
    amendments = cohort.amendments.read()
    return (amendments[-1].terms if amendments else cohort.definition.terms).get("due")


def confounds_of(cohort: Cohort) -> list[str]:
    """The cohort's declared confounds. A late amendment can add one, but remove none."""
    confounds = list(cohort.definition.body.get("confounds", ()))
    for amendment in late_amendments(cohort):
        for confound in amendment.terms["confounds"]:
            if confound not in confounds:
                confounds.append(confound)
    return confounds
