"""`leaderboard`: verify a ledger, rank one cohort's arms, and write them in the form asked for."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from idkmesh_ledger.audit.verification import (
    NOT_PROVEN_OF_KEEPERS,
    Request,
    chosen_cohorts,
    opened,
    sound_audit,
    verification_of,
)
from idkmesh_ledger.core.claims.leaderboard import rows_of
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import disclosed_items
from idkmesh_ledger.core.verdicts.ranking import Ranker, Spread
from idkmesh_ledger.ledger.verify.audit import Audit
from idkmesh_ledger.messages import some, without_logins
from idkmesh_ledger.reports.leaderboard import texts
from idkmesh_ledger.reports.leaderboard.board import NO_PROOF, Leaderboard, cautions_of
from idkmesh_ledger.reports.leaderboard.page import page
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.arguments import type_checked
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.outputs import OutputKind, check_output, write_output
from idkmesh_ledger.user.places import StrPath, find_place

_OPENING_BYTES = 1 << 16  # a page's style sheet comes before its first words
_OF_OPEN_SUBMISSIONS = (
    *NOT_PROVEN_OF_KEEPERS,
    "that no submission drew on earlier standings, or on another's published answers",
)


def _kind(opening: str, later: str = "") -> OutputKind:
    """Recognises a leaderboard's file by its start, since a paper may have one pasted into it."""
    return OutputKind(
        "a leaderboard",
        lambda file: (
            (start := file.read(_OPENING_BYTES)).startswith(opening.encode())
            and later.encode() in start
        ),
    )


_PAGE = page, _kind("<!doctype html>", f"<body><header>{NO_PROOF}")
_FORMATS: dict[str, tuple[Callable[[Leaderboard], str], OutputKind]] = {
    ".html": _PAGE,
    ".htm": _PAGE,
    ".md": (texts.markdown, _kind("# Leaderboard of ", NO_PROOF)),
    ".csv": (texts.spreadsheet, _kind(texts.CSV_OPENING)),
    ".tex": (texts.latex, _kind(texts.TEX_OPENING)),
}


class _TellingRanker(Ranker):
    """A ranker that reports its progress, since a large benchmark takes a while."""

    def __init__(self, cohort: Cohort, console: Console) -> None:
        super().__init__(cohort)
        self._console = console

    def scores(self, arms: Sequence[str], without: frozenset[int]) -> Iterator[float | None]:
        for done, score in enumerate(super().scores(arms, without), 1):
            self._console.progress("ranking arms", done, len(arms))
            yield score

    def spreads(
        self, pairs: Sequence[tuple[str, str | None]], without: frozenset[int]
    ) -> Iterator[Spread]:
        for done, spread in enumerate(super().spreads(pairs, without), 1):
            self._console.progress("computing intervals", done, len(pairs))
            yield spread


def board_of(audit: Audit, request: Request, address: str | None) -> Leaderboard:
    """The board of the one cohort that the request names, or that the ledger has."""
    chain, chosen = audit.chain, chosen_cohorts(audit.chain, request)
    if len(chosen) != 1:
        known = some(each.id for each in chosen) or "none"
        raise InputError(f"name one cohort with --cohort; this ledger has {known}")
    (cohort,) = chosen
    if cohort.freeze and cohort.is_mesh:
        raise InputError(f"the tasks of {cohort.id} each have their own arms; see `report`")
    result = verification_of(audit, replace(request, cohort=cohort.id))
    chain.allowance.renew()  # ranking is a second question
    ranker = _TellingRanker(cohort, request.console or Console())
    (claim,) = result.cohorts
    has_submissions = any(arm.submitter for arm in claim.later_arms)
    not_proven = list(result.not_proven)
    if has_submissions and not cohort.is_contest:  # a contest's verification says its own
        not_proven += _OF_OPEN_SUBMISSIONS
    return Leaderboard(
        origin=chain.origin,
        size=chain.size,
        head=chain.head,
        cohort=cohort.id,
        title=claim.title,
        items=cohort.item_count,
        sealed=claim.sealed,
        verdict=claim.verdict,
        rank_by=ranker.by.text if ranker.by else None,
        lower_is_better=bool(ranker.by and ranker.by.lower_is_better),
        cautions=cautions_of(claim),
        arms=rows_of(cohort, claim, ranker),
        not_proven=not_proven,
        voided=len(disclosed_items(cohort, only_voided=True)),
        revealed=cohort.state.revealed,
        takes_submissions=_takes_submissions(cohort, has_submissions),
        submissions=_quota(cohort),
        signers=result.signers,
        signed_by=claim.signed_by,
        warnings=result.warnings,
        address=address and without_logins(address),
        contest=claim.contest,
        item_files=_item_files(cohort),
    )


def _item_files(cohort: Cohort) -> list[str]:
    paths = (each["path"] for each in cohort.definition.inputs["items"])
    return [path for path in paths if path in cohort.definition.files]


def _quota(cohort: Cohort) -> int | None:
    quota = cohort.definition.body.get("submissions")
    return None if quota is None else int(quota)


def _takes_submissions(cohort: Cohort, has_submissions: bool) -> bool:
    """Whether the cohort is meant for submissions, and the rules would take another."""
    is_a_keepers = cohort.definition.has_seal or has_submissions or _quota(cohort)
    is_open = cohort.is_frozen and cohort.takes_later_arms and not cohort.is_burned
    can_be_scored = cohort.is_sealed or not (evaluator_of(cohort).runs_script or cohort.is_contest)
    can_be_answered = _quota(cohort) != 0 and (
        cohort.is_contest or not cohort.items.state.is_sealed
    )
    return bool(is_a_keepers) and is_open and can_be_scored and can_be_answered


def _public_address(place: str) -> str | None:
    """The place itself, if it is on the web and has no room for a secret."""
    return place if re.fullmatch(r"https?://[^@?#]+", place) else None


@type_checked
def leaderboard(
    place: StrPath | None = None,
    *,
    cohort: str | None = None,
    output: StrPath | None = None,
    pins: Sequence[StrPath] | StrPath = (),
    tsa_certs: Sequence[StrPath] | StrPath = (),
    trust: str | None = None,
    policy: StrPath | None = None,
    signers: Sequence[StrPath] | StrPath = (),
    console: Console | None = None,
    address: str | None = None,
) -> Leaderboard:
    """Every arm, best first. `output` is .html, .md, .csv or .tex. RefusedError if it fails.

    `address` is where readers get the ledger. It is only shown.
    """
    request = Request(
        place, pins, tsa_certs, policy, cohort, console=console, trust=trust, signers=signers
    )
    found, form = find_place(place), None
    if output is not None:
        if (form := _FORMATS.get(Path(output).suffix.lower())) is None:
            raise InputError(f"{output} must end in .html, .md, .csv or .tex")
        check_output(output, found, form[1])
    with opened(found) as store:
        board = board_of(sound_audit(store, request), request, address or _public_address(found))
    if form and output is not None:
        write_output(output, form[0](board).encode(), found, form[1])
    return board
