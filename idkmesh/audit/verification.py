"""`verify-chain`: the audit, and the claims that it supports. Needs no key and writes nothing."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, is_dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Protocol

from idkmesh_ledger.audit import requirements
from idkmesh_ledger.audit.signers import read_signers
from idkmesh_ledger.audit.trust import read_pin, read_trust
from idkmesh_ledger.core.claims.claim import as_own_claim, claims_of
from idkmesh_ledger.core.claims.fields import Claim
from idkmesh_ledger.core.claims.reader import Reader
from idkmesh_ledger.core.claims.signing import signature_of
from idkmesh_ledger.core.model.branches import Fork, forks
from idkmesh_ledger.core.model.cohort import Cohort, all_cohorts, cohort_ids, get_cohort
from idkmesh_ledger.core.model.track import has_run, named_track, tracks_of
from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import Finding, RefusedError, refuse
from idkmesh_ledger.ledger.format.times import iso_time
from idkmesh_ledger.ledger.verify.administration import Redaction, redactions
from idkmesh_ledger.ledger.verify.audit import PIN_MISMATCH, Audit, audit_store
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.messages import some
from idkmesh_ledger.store.base import Store
from idkmesh_ledger.store.errors import DamagedError, InputError, UnavailableError
from idkmesh_ledger.store.places import open_store
from idkmesh_ledger.user.arguments import several
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.places import StrPath, find_place, folder_of

_UNPINNED = "that this is the only history: its key holders could have rewritten or shortened it"
_NEVER_PROVEN = (
    "that the author never ran the experiment privately, or keeps no second ledger",
    "that no reworded copy of an item was seen before",
)
_OF_BURNS = "that a burn's declared cause is true"
NOT_PROVEN_OF_KEEPERS = (
    "that each key is another person's, or that none is the keeper's",
    "that the keeper leaked no answer, and ignored no submission",
)
_OF_CONTESTS = (
    *NOT_PROVEN_OF_KEEPERS,
    "that the keeper, who can open every box, showed none to a rival",
    "that the deadline and the daily quota were kept: they go by the keeper's clock",
)


def _plain(value: Any) -> Any:
    """The value as dicts and lists. `asdict` would take seconds for a thousand related cohorts."""
    if is_dataclass(value) or type(value) is dict:
        members = value if type(value) is dict else vars(value)
        return {name: _plain(member) for name, member in members.items()}
    if type(value) is list:
        return value.copy() if value and type(value[0]) is str else list(map(_plain, value))
    return value


@dataclass
class Verification:
    """`ok` means that nothing was found wrong. What is proven differs by cohort: see `cohorts`."""

    ok: bool
    integrity: bool  # if False, the fields after `findings` are not known
    findings: list[Finding]
    warnings: list[str] = field(default_factory=list)
    origin: str | None = None
    size: int = 0
    head: str | None = None
    pinned_through: int | None = None  # the seq of the last entry that a pin fixes
    anchored_through: int | None = None  # the same, for the anchors that the reader trusts
    skipped_signatures: int = 0
    anchors: list[dict[str, Any]] = field(default_factory=list)
    redactions: list[Redaction] = field(default_factory=list)
    forks: list[Fork] = field(default_factory=list)
    cohorts: list[Claim] = field(default_factory=list)
    not_proven: list[str] = field(default_factory=list)
    other_cohorts: list[str] = field(default_factory=list)  # those that `cohort=` left out
    arm: str | None = field(default=None, kw_only=True)  # the later arm that was asked about
    signers: list[str] = field(default_factory=list, kw_only=True)  # the reader's files, by name

    def __bool__(self) -> bool:
        return self.ok

    @property
    def claims(self) -> list[Claim]:
        """What the reader asked about: each cohort's claim, or else the later arm's own."""
        if self.arm is None:
            return self.cohorts
        return [as_own_claim(claim, claim.later_arms[0]) for claim in self.cohorts]

    def fail(self, findings: Sequence[Finding]) -> None:
        """Add findings, if there are any."""
        self.findings += findings
        self.ok = not self.findings

    def to_json(self) -> dict[str, Any]:
        """What `verify-chain --json` prints."""
        return {**_plain(self), "findings": [finding._asdict() for finding in self.findings]}


class Listener(Protocol):
    """Follows the audit that a request leads to, so as to need no second one."""

    def observe(self, entry: Entry) -> None:
        """Called with each entry that the rules accept."""

    def audited(self, audit: Audit) -> None:
        """Called at the end, with or without findings."""


@dataclass(frozen=True)
class Request:
    """What a reader asks, and what they trust."""

    place: StrPath | None = None
    pins: Sequence[StrPath] | StrPath = ()
    tsa_certs: Sequence[StrPath] | StrPath = ()
    policy: StrPath | None = None
    cohort: str | None = None
    require: Sequence[str] | str = ()
    skip_verified: bool = False
    console: Console | None = None
    trust: str | None = None  # "public" adds the roots that ship with the package
    allow: Sequence[str] | str = ()
    arm: str | None = None  # a later arm, which then is what `require` judges
    signers: Sequence[StrPath] | StrPath = field(default=(), kw_only=True)
    listener: Listener | None = field(default=None, kw_only=True)
    checks_objects: bool = field(default=True, kw_only=True)  # all of them, as a claim needs
    patience: int | None = field(default=None, kw_only=True)  # in place of IDKMESH_PATIENCE


@contextmanager
def opened(place: str) -> Iterator[Store]:
    """The store at a place, for reading. One that is damaged is refused as `malformed`."""
    try:
        store = open_store(place, only_read=True)
    except DamagedError as error:
        raise refuse("malformed", str(error)) from None
    with closing(store):
        yield store


def audit_of(
    store: Store, request: Request, observer: Callable[[Entry], None] | None = None
) -> Audit:
    """Replay the whole ledger under the reader's trust. `observer` sees each accepted entry."""
    pins = several(request.pins)
    if request.skip_verified and not pins:
        raise InputError("--skip-verified needs the --pin that you verified before")
    requirements.check_names(several(request.require), several(request.allow))
    own, signers = folder_of(store.place), several(request.signers)
    for given in [*pins, *signers, *several(request.tsa_certs), *filter(None, [request.policy])]:
        if own and os.path.isfile(given) and _is_inside(Path(given), own):
            raise InputError(
                f"{given} is inside the ledger, so it vouches for nothing; use your own"
            )
    read_signers(*signers)  # so that a bad file is refused before the long work
    audit = audit_store(
        store,
        KINDS,
        pins=list(map(read_pin, pins)),
        trust=read_trust(several(request.tsa_certs), request.policy, request.trust),
        skip_verified=request.skip_verified,
        observer=_both(observer, request.listener.observe) if request.listener else observer,
        checks_objects=request.checks_objects,
        patience=request.patience,
        progress=request.console.progress if request.console else None,
    )
    audit.findings = [_explained(finding, audit.chain) for finding in audit.findings]
    if request.listener:
        request.listener.audited(audit)
    return audit


def _is_inside(file: Path, folder: Path) -> bool:
    """Whether a file is in the folder, or reached through it: a link there may lead anywhere."""
    way = [file, *Path(os.path.abspath(file)).parents]
    return any(Path(os.path.realpath(step)).is_relative_to(folder) for step in way)


def _both(
    first: Callable[[Entry], None] | None, second: Callable[[Entry], None]
) -> Callable[[Entry], None]:
    def observe(entry: Entry) -> None:
        if first:
            first(entry)
        second(entry)

    return observe


def _explained(finding: Finding, chain: Chain) -> Finding:
    """The finding, with a clearer detail if the reader pinned a definition's id by mistake.

    That id looks like an entry's, and is printed near it.
    """
    for cohort in all_cohorts(chain) if finding.code == PIN_MISMATCH else ():
        digest = cohort.definition.digest
        if finding.detail.startswith(f"the pinned entry {digest}"):
            detail = (
                f"the pin {digest} is the id of the definition of {cohort.id}, and of no entry, "
                "so it fixes no history. Pin the id of the freeze, if you got that earlier too"
            )
            return finding._replace(detail=detail)
    return finding


def sound_audit(
    store: Store, request: Request, observer: Callable[[Entry], None] | None = None
) -> Audit:
    """As `audit_of`, but raises RefusedError if the ledger has any finding."""
    audit = audit_of(store, request, observer)
    if audit.findings:
        raise RefusedError(f._replace(detail=f"{store.place}: {f.detail}") for f in audit.findings)
    return audit


def failed(findings: Sequence[Finding]) -> Verification:
    """The result for a ledger of which nothing is known but these findings."""
    return Verification(ok=False, integrity=False, findings=list(findings))


def chosen_cohorts(chain: Chain, request: Request) -> list[Cohort]:
    """The cohort that the reader names, or the one with the arm that they name, or else all."""
    if request.cohort is not None and request.cohort not in cohort_ids(chain):
        known = some(cohort_ids(chain)) or "none"
        raise InputError(f"there is no cohort {request.cohort!r}; there are {known}")
    named = all_cohorts(chain) if request.cohort is None else [get_cohort(chain, request.cohort)]
    return list(named) if request.arm is None else [_cohort_with(list(named), request.arm)]


def _cohort_with(cohorts: list[Cohort], arm: str) -> Cohort:
    having = [cohort for cohort in cohorts if arm in cohort.later_arms.read()]
    if len(having) > 1:
        names = some(cohort.id for cohort in having)
        raise InputError(f"{names} each have a later arm {arm!r}. Choose one with --cohort")
    if having:
        return having[0]
    if any(arm in cohort.definition.arms for cohort in cohorts):
        raise InputError(
            f"{arm!r} was frozen with its cohort, and shares its claim. Leave --arm out"
        )
    known = some(name for cohort in cohorts for name in cohort.later_arms.read()) or "none"
    raise InputError(f"there is no later arm {arm!r}; there are {known}")


def judged_claims(result: Verification, cohorts: list[Cohort]) -> dict[str, Claim]:
    """By name, the claims that the reader's requirements are held against."""
    if result.arm is not None:
        return {f"arm {result.arm!r} of {claim.id}": claim for claim in result.claims}
    pairs = zip(result.cohorts, cohorts, strict=True)
    return {
        claim.id: claim for claim, cohort in pairs if has_run(cohort) or not claim.superseded_by
    }


def require_decidable(cohorts: Sequence[Cohort]) -> None:
    """Say "could not tell" if a score of one of these cohorts turns on the version of Unicode."""
    for cohort in cohorts:
        if cohort.state.undecidable:
            raise UnavailableError(
                f"{cohort.state.undecidable}, so nothing is known of that cohort's results. Its "
                "authors can freeze a successor. Verify any other cohort by itself, with --cohort"
            )


def verification_of(
    audit: Audit,
    request: Request,
    reader: Reader = Reader(),  # noqa: B008
    failures: Sequence[Finding] = (),
) -> Verification:
    """The claims of an audited ledger. The caller's own checks give `reader` and `failures`."""
    if audit.findings:
        return failed(audit.findings)
    chain, pinned = audit.chain, audit.pinned_through
    cohorts = chosen_cohorts(chain, request)
    if failures and any(cohort.state.undecidable for cohort in cohorts):
        return failed(failures)  # a known failure outranks "could not tell"
    require_decidable(cohorts)
    chosen = {cohort.id for cohort in cohorts}
    lists, now = several(request.signers), datetime.now(UTC)
    signers = read_signers(*lists)
    reader = reader._replace(anchors=audit.anchors, pins=audit.pins, now=now, signers=signers)
    result = Verification(
        ok=True,
        integrity=True,
        findings=[],
        warnings=[*audit.warnings, *_about_signers(cohorts, reader, request.arm)],
        origin=chain.origin,
        size=chain.size,
        head=chain.head,
        pinned_through=pinned,
        anchored_through=max((a.size - 1 for a in audit.anchors if a.by), default=None),
        skipped_signatures=audit.skipped_signatures,
        anchors=[
            {
                "seq": anchor.seq,
                "through": anchor.size - 1,
                "kind": anchor.kind,
                "status": "trusted" if anchor.by else "unchecked",
                "by": list(anchor.by),
                "time": iso_time(anchor.time) if anchor.time else None,
                "root": anchor.attested.root,
                "claimed_by": list(anchor.attested.claimed_by),
                "check_with": anchor.attested.check_with,
            }
            for anchor in audit.anchors
        ],
        redactions=redactions(chain).read(),
        forks=forks(chain).read(),
        cohorts=claims_of(cohorts, reader, request.arm),
        other_cohorts=[name for name in cohort_ids(chain) if name not in chosen],
        not_proven=[*_unpinned(chain, pinned), *_NEVER_PROVEN],
        arm=request.arm,
        signers=[Path(file).name for file in lists],
    )
    if any(cohort.is_burned for cohort in all_cohorts(chain)):
        result.not_proven.append(_OF_BURNS)
    if any(cohort.is_contest for cohort in cohorts):
        result.not_proven += _OF_CONTESTS
    result.not_proven += [
        f"that the end of {claim.id} favours nobody: with no deadline, its keeper chooses when"
        for claim in result.cohorts
        if claim.contest and not claim.contest["closes"]
    ]
    if result.anchored_through is not None:
        result.not_proven.append(
            "that no other history was anchored too: a timestamp excludes no fork, "
            "and a witness only those under this origin"
        )
    result.not_proven += [
        f"that the results of {cohort.id} are right: {cohort.state.undecidable}"
        for cohort in all_cohorts(chain)
        if cohort.state.undecidable
    ]
    judged = judged_claims(result, cohorts)
    result.fail(list(requirements.unmet(judged, several(request.require), several(request.allow))))
    result.fail(failures)
    return result


def _about_signers(cohorts: list[Cohort], reader: Reader, only_arm: str | None) -> Iterator[str]:
    """Warnings of lines in the reader's lists that do not count, at all or for some track."""
    yield from reader.signers.warnings
    for cohort in cohorts if reader.signers.listings else ():
        for track in tracks_of(cohort) if only_arm is None else [named_track(cohort, only_arm)]:
            signature = signature_of(track, reader)
            if signature and (warning := signature.outside_period(reader.signers, track.label)):
                yield warning


def _unpinned(chain: Chain, pinned: int | None) -> list[str]:
    if pinned is None:
        return [_UNPINNED]
    return [f"that what follows entry {pinned} was not rewritten, or cut from this copy"]


def fork_point(ours: Chain, theirs: Chain) -> int | None:
    """The first seq at which two chains differ. None if one only continues the other."""
    low, high = 0, min(ours.size, theirs.size)
    if ours.tree.root(high) == theirs.tree.root(high):
        return None
    while high - low > 1:
        middle = (low + high) // 2
        same = ours.tree.root(middle) == theirs.tree.root(middle)
        low, high = (middle, high) if same else (low, middle)
    return low


def _comparison(
    store: Store, audit: Audit, other_place: str, request: Request
) -> tuple[list[Finding], str]:
    """How two copies relate: a finding if they fork, and else a sentence on how far they agree."""
    from idkmesh_ledger.audit.browsing import entry_at
    from idkmesh_ledger.audit.entry_output import describe

    with opened(other_place) as other:
        theirs = sound_audit(other, Request(console=request.console)).chain
        at = fork_point(audit.chain, theirs)
        if at is None:
            shared = min(audit.chain.size, theirs.size)
            agreement = f"{other.place} has {theirs.size} entries, and the first {shared} agree"
            if theirs.size > shared:
                agreement += ". This copy is behind or was shortened: take the claims from that one"
            return [], agreement
        sides = [
            f"{each.place} has {entry.id} ({entry.kind}: {describe(entry)}) "
            f"and {chain.size - at - 1} more"
            for each, chain in ((store, audit.chain), (other, theirs))
            for entry in [entry_at(each, chain, at)]
        ]
    how = f"fork at entry {at}" if at else "share no entry: another ledger, or one rebuilt whole"
    return [Finding("fork", at, f"the copies {how}. {'; '.join(sides)}")], ""


def verify(request: Request, against: StrPath | None = None) -> Verification:
    """Audit a ledger and give its claims. `against` is another copy to compare it with."""
    try:
        with opened(find_place(request.place)) as store:
            audit = audit_of(store, request)
            findings, agreement = list[Finding](), ""
            if against is not None and not audit.findings:
                try:
                    findings, agreement = _comparison(store, audit, find_place(against), request)
                except RefusedError as error:  # the other copy's fault, which leaves this one whole
                    findings = list(error.findings)
            result = verification_of(audit, request, failures=findings)
            result.warnings += filter(None, [agreement])
            return result
    except RefusedError as error:
        return failed(error.findings)
