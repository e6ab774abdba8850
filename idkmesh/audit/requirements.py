"""`--require`: what a reader demands of every cohort, beyond a ledger that verifies."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from idkmesh_ledger.core.claims.analysis import RECOMPUTED
from idkmesh_ledger.core.claims.cautions import CODES, CONCERNS, CONFOUND
from idkmesh_ledger.core.claims.fields import ArmClaim, Claim, ClaimCaution
from idkmesh_ledger.core.model.versions import version_of
from idkmesh_ledger.ledger.format.findings import Finding
from idkmesh_ledger.messages import count, shown, some
from idkmesh_ledger.store.errors import InputError

_VERDICT = "verdict="
_STILL_SEALED = "still-sealed"  # a note, but it leaves a ranking on the keeper's word
# The other requirements were released as being about a cohort's frozen arms alone.
_MET_BY_RANKED_ARMS = ("sound", "preregistered", "signed")


def ranked_arms(claim: Claim) -> list[ArmClaim]:
    """The claim's later arms, if the cohort is a contest or froze no arm. Otherwise none."""
    return claim.later_arms if claim.contest or not claim.coverage.expected else []


def _order(claim: Claim | ArmClaim, *enough: str) -> str | None:
    note = f" ({claim.order_note})" if claim.order_note else ""
    return None if claim.order in enough else f"its order is {claim.order}{note}"


def _fresh(claim: Claim) -> str | None:
    status = claim.exposure.status
    return None if status == "fresh" else f"its exposure is {status}"


def _concluded(claim: Claim) -> str | None:
    if claim.burns or claim.conflicts:
        return "it is burned" if claim.burns else "a forked branch contests it"
    return None if claim.verdict else "it has no verdict"


def _complete(claim: Claim) -> str | None:
    if claim.missing:
        return f"it lacks {count(claim.missing, 'outcome')}"
    return "its outcomes await the reveal" if claim.coverage.unscored else None


def _recomputed(claim: Claim) -> str | None:
    if claim.scores != "recomputed" and not claim.rerun:
        return "its scores are asserted; those of a script count once `reproduce` runs it again"
    if claim.analysis and claim.analysis["status"] != RECOMPUTED:
        return "the numbers of its analysis count once `reproduce` has got them again"
    return _cautions(claim, lambda caution: caution["code"] == "asserted-values")


def _witnessed(claim: Claim) -> str | None:
    lacking = "your policy's witnesses did not cosign both its freeze, in time, and its verdict"
    return None if claim.witnessed else lacking


def _signed(claim: Claim) -> str | None:
    if claim.signed_by is None:
        return "it is a draft"
    if claim.signed_by["name"] is None:
        return f"no list of signers that you gave vouches for its key, {claim.signed_by['key']}"
    return None


def _preregistered(claim: Claim) -> str | None:
    if cause := _assurance(claim):
        return cause
    late = [arm for arm in ranked_arms(claim) if arm.outcomes and _assurance(arm)]
    return f"for {some(arm.arm for arm in late)}, {_assurance(late[0])}" if late else None


def _assurance(claim: Claim | ArmClaim) -> str | None:
    if claim.assurance == "preregistered":
        return None
    if claim.assurance == "recorded":
        return _order(claim)
    cause = "no pin or trusted anchor of yours covers its terms from before its first result"
    return f"{cause} ({claim.order_note})" if claim.order_note else cause


def _cautions(claim: Claim, counts: Callable[[ClaimCaution], bool]) -> str:
    return "; ".join(f"{each['code']}: {each['detail']}" for each in filter(counts, claim.cautions))


def _doubts_of_ranking(claim: Claim, allowed: Sequence[str]) -> Iterator[str]:
    """For each caution that puts a ranked arm in doubt: the arms, and what it says of the first."""
    details: dict[str, dict[str, str]] = {}  # by code and arm
    for arm in ranked_arms(claim):
        for caution in arm.cautions:
            code = caution["code"]
            if (caution["grave"] or code == _STILL_SEALED) and code not in allowed:
                details.setdefault(code, {}).setdefault(arm.arm, caution["detail"])
    for code, by_arm in details.items():
        yield f"{code}, for {some(by_arm)}: {next(iter(by_arm.values()))}"


def _spoils_clean(claim: Claim, caution: ClaimCaution) -> bool:
    """Whether a caution fails `--require clean`.

    `clean` means what it did in release 2, for the cohorts that release could freeze.
    """
    is_new = CONCERNS[caution["code"]].is_new
    is_worked_out = caution["code"] == "freeze-warnings" and not claim.freeze_warnings
    if is_new or is_worked_out:
        return caution["grave"] and version_of(claim.rules).clean_heeds_new_cautions
    return caution["code"] != CONFOUND


# By requirement, a function that says why a claim falls short of it, if it does.
_SHORTFALLS: dict[str, Callable[[Claim], str | None]] = {
    "preregistered": _preregistered,
    "chain-order": lambda claim: _order(claim, "chain-order", "anchored"),
    "anchored": lambda claim: _order(claim, "anchored"),
    "fresh": _fresh,
    "concluded": _concluded,
    "complete": _complete,
    "recomputed": _recomputed,
    "witnessed": _witnessed,
    "signed": _signed,
}
# By requirement, a function that says whether a caution fails it. The reader may allow the caution.
_FAILED_BY: dict[str, Callable[[Claim, ClaimCaution], bool]] = {
    "sound": lambda claim, caution: caution["grave"],
    "clean": _spoils_clean,
}
NAMES = ("sound", *_SHORTFALLS, "clean", f"{_VERDICT}LABEL")


def check_names(requirements: Sequence[str], allowed: Sequence[str]) -> None:
    """Refuse a requirement, or a caution to allow, that does not exist."""
    for requirement in requirements:
        names_a_verdict = requirement.startswith(_VERDICT) and requirement != _VERDICT
        if requirement not in (*_SHORTFALLS, *_FAILED_BY) and not names_a_verdict:
            raise InputError(f"cannot require {shown(requirement)}; choose from {', '.join(NAMES)}")
    if unknown := set(allowed) - set(CODES):
        raise InputError(f"{shown(min(unknown))} is no caution; choose from {', '.join(CODES)}")


def shortfall(claim: Claim, requirement: str, allowed: Sequence[str]) -> str | None:
    """Why a claim does not meet a requirement. None or empty if it does."""
    if not claim.outcomes and not any(arm.outcomes for arm in ranked_arms(claim)):
        return "it has no outcomes"
    if not claim.outcomes and requirement not in _MET_BY_RANKED_ARMS:
        return "it has no outcomes but those of its later arms. Name one of them with --arm"
    if fails := _FAILED_BY.get(requirement):
        own = _cautions(claim, lambda each: fails(claim, each) and each["code"] not in allowed)
        of_ranking = _doubts_of_ranking(claim, allowed) if requirement == "sound" else ()
        return "; ".join(filter(None, [own, *of_ranking]))
    if requirement.startswith(_VERDICT):
        is_other = claim.verdict != requirement.removeprefix(_VERDICT)
        return _concluded(claim) or (f"its verdict is {claim.verdict!a}" if is_other else None)
    return _SHORTFALLS[requirement](claim)


def unmet(
    claims: Mapping[str, Claim], requirements: Sequence[str], allowed: Sequence[str]
) -> Iterator[Finding]:
    """A finding for each requirement that a claim fails. `claims` has each under its name."""
    if requirements and not claims:
        detail = "there is no cohort to meet --require; one superseded before it ran is skipped"
        yield Finding("unmet-requirement", None, detail)
    for name, claim in claims.items():
        for requirement in dict.fromkeys(requirements):
            if cause := shortfall(claim, requirement, allowed):
                detail = f"{name} does not meet --require {requirement}: {cause}"
                yield Finding("unmet-requirement", claim.freeze_seq, detail)
