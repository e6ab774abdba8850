"""What a verifier will spend on a ledger, as far as a writer can tell.

The rules' work is in the writer's account already. That of verdicts and claims is not, since a
writer skips both. It is estimated, on the high side, and measured where that is not good enough.
Work that is still to come cannot be measured, so its estimate is the likely one, not the highest.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.model import charges
from idkmesh_ledger.core.model.cohort import Cohort, all_cohorts, get_cohort
from idkmesh_ledger.core.model.foreseen import Measurement, Prices, kept_measurement, kept_prices
from idkmesh_ledger.core.model.track import (
    FROZEN,
    Track,
    all_arms,
    frozen_track,
    named_track,
    track_with,
    tracks_of,
)
from idkmesh_ledger.core.verdicts import charging
from idkmesh_ledger.ledger.verify.allowance import FOR_A_BYTE, OutOfPatienceError
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import WORK_FOR_A_BYTE_OF_RECORDS, WORK_FOR_A_RECORD
from idkmesh_ledger.ledger.write.account import Account
from idkmesh_ledger.store.errors import LedgerError

# How often a claim is assumed to compute its criterion: for the verdict, and for each what-if.
_DECISIONS = 6
_DECISIONS_IF_FLAWLESS = 3  # with no gap, error or blank
_DECISIONS_FOR_DISCLOSURES = 4
_PASSES_OVER_THE_KEY = 5  # to try constant answers
_INTERVALS_FOR_A_RANK = 3  # an arm's own, and one of twice the work against its neighbour
# The fewest bytes that an outcome takes, unless it is compressed.
_BYTES_OF_A_PLAIN_ROW = 8
_BYTES_OF_A_BOXED_ROW = 30
_BYTES_OF_A_ROW_WITH_FIGURES = 30  # if its figures all differ, as the criterion's price supposes


class _Share(NamedTuple):
    """One track's part in a verifier's work. `units` is its measurement, or else its estimate."""

    track: Track
    estimate: int
    state: list[int | str] | None  # what a measurement must match. None for work still to come

    @property
    def measured(self) -> int | None:
        found = kept_measurement(self.track).read() if self.state else None
        return found.units if found and found.state == self.state else None

    @property
    def units(self) -> int:
        measured = self.measured
        return self.estimate if measured is None else measured


def account_of(chain: Chain) -> Account:
    """The writer's account of a verifier's work, which a writer's chain has as its allowance."""
    assert isinstance(chain.allowance, Account)
    return chain.allowance


def foreseen_work(chain: Chain, measuring_above: float | None = None) -> int:
    """The units that verifying the ledger takes, once its open tracks have all their outcomes.

    If the sum is over `measuring_above`, estimates are replaced by doing the work.
    """
    with chain.allowance.waived():
        cohorts = [cohort for cohort in all_cohorts(chain) if cohort.is_frozen]
        shares = [share for cohort in cohorts for share in _shares_of(cohort)]
        total = account_of(chain).charged_by_rules.read() + sum(share.units for share in shares)
        total += sum(map(_of_other_rankings, cohorts))
        total += sum(map(_of_standings, cohorts)) + _of_comparing([each.track for each in shares])
    if measuring_above is None or total <= measuring_above:
        return total
    unmeasured = [share for share in shares if share.state and share.measured is None]
    with _as_a_new_reader(chain):
        try:
            _measure(chain, unmeasured)
        except OutOfPatienceError:
            return max(total, chain.allowance.spent)
    return total + sum(share.units - share.estimate for share in unmeasured)


def work_of_scoring(cohort: Cohort, rows: int) -> int:
    """The work of comparing `rows` answers with the cohort's key. 0 if the key is not open."""
    key = cohort.definition.key
    size = account_of(cohort.chain).size_read(key) if key else 0
    return charging.of_a_byte(cohort) * size * rows // cohort.items.count


def work_of_filled(track: Track) -> int:
    """The estimate for a track's verdict and claim, once it has every outcome."""
    return _Estimates(track.cohort).of_filled(track)


def work_of_ranking(cohort: Cohort) -> int:
    """The estimate for the cohort's leaderboard, which has an allowance of its own."""
    return len(all_arms(cohort)) * _INTERVALS_FOR_A_RANK * _Estimates(cohort).of_a_standing


class _Estimates:
    """Estimates of a verifier's work, in units, for the tracks of one cohort."""

    def __init__(self, cohort: Cohort) -> None:
        frozen = frozen_track(cohort)
        self.prices = _prices_of(cohort)
        self.disclosures = len(frozen.own_disclosures.read())
        self.of_an_arm = charging.of_reading_an_arm(frozen, if_full=True)
        self.of_the_items = _of_reading_records(cohort, cohort.items.state.source)
        self.of_the_key = _of_reading_records(cohort, cohort.definition.key)
        self._slots_of_an_arm = cohort.item_count * cohort.definition.repeats
        self._compared = min(2, len(frozen.arms))
        self._amendments = sum(not each.is_of_protocol for each in cohort.amendments.read())
        self.of_a_standing = self.prices.ranking + self.of_a_decision(arms=1)

    def of_a_decision(self, arms: int) -> int:
        """The work of one decision on so many arms, apart from the criterion's own program."""
        return charges.DECISION + arms * (self.of_an_arm + charges.TRY * self._slots_of_an_arm)

    def of_rescoring(self, arms: int) -> int:
        """The work of scoring so many arms' answers again, by a corrected key."""
        return 2 * self.of_the_key + charges.SCORE * arms * self._slots_of_an_arm

    def of_filled(self, track: Track, *, is_to_come: bool = False) -> int:
        """The work of a track's verdict and claim, once it has every outcome.

        With `is_to_come` the criterion's program counts once: a what-if seldom needs all of it.
        """
        prices, arms = self.prices, len(track.arms)
        price, amended = prices.own, prices.amended
        if track.joining:
            price, amended, arms = prices.later, prices.later_amended, arms + self._compared
        decisions = _DECISIONS_IF_FLAWLESS if _is_flawless(track) else _DECISIONS
        decisions += _DECISIONS_FOR_DISCLOSURES if self.disclosures else 0
        rescoring = self.of_rescoring(arms)
        return (
            self.of_any(track)
            + charges.PASSES_FOR_A_CLAIM * arms * self.of_an_arm
            + (1 if is_to_come else decisions) * price
            + decisions * self.of_a_decision(arms)
            + self._amendments * (rescoring + self.of_a_decision(arms))
            + amended
        )

    def of_any(self, track: Track) -> int:
        """The work of a track's claim even with no outcome, such as listing the exposed items."""
        passes = _DECISIONS + charges.PASSES_FOR_A_CLAIM
        arms = len(track.arms) + (self._compared if track.joining else 0)
        looking = _DECISIONS * charges.TRACK * self.disclosures
        reading = passes * arms * charging.of_reading_an_arm(track)
        trying = self._of_constant_answers(track) if _is_first_under_its_rule(track) else 0
        return 2 * (charges.CLAIM + self.of_the_items) + reading + looking + trying

    def _of_constant_answers(self, track: Track) -> int:
        cohort, price = track.cohort, self.prices.later if track.joining else self.prices.own
        if not cohort.definition.key and not cohort.is_sealed:
            return 0
        scoring = charges.SCORE * cohort.items.count + work_of_scoring(cohort, cohort.items.count)
        return _PASSES_OVER_THE_KEY * self.of_the_key + 2 * (scoring + price)


def _is_flawless(track: Track) -> bool:
    """Whether the track and the arms it may be compared with are known to have every answer."""
    if track.is_boxed or (track.joining and track.joining.baseline):
        return False
    read = track, frozen_track(track.cohort)
    return not any(each.missing or each.tally.errored or each.tally.unanswered for each in read)


def _is_first_under_its_rule(track: Track) -> bool:
    """Whether the track is that of the frozen arms, or of the first later arm.

    A verifier tries constant answers once for the frozen arms, and once for all later ones.
    """
    return track.later_arm in (None, next(iter(track.cohort.later_arms.read()), None))


def _shares_of(cohort: Cohort) -> Iterator[_Share]:
    estimates, frozen = _Estimates(cohort), frozen_track(cohort)
    of_cohort: list[int | str] = [estimates.prices.terms, estimates.disclosures]
    of_cohort += [frozen.tally.outcomes, frozen.stage, cohort.state.revealed or 0]
    for track in tracks_of(cohort):
        likely, tally = estimates.of_filled(track, is_to_come=True), track.tally
        if track.is_boxed:  # a verifier earns for its box, which no rule has read yet
            to_come = likely + estimates.of_a_standing + _net_of_boxed_rows(track)
            yield _Share(track, max(0, to_come), None)
        elif track.stage == FROZEN and not tally.outcomes:
            to_come = likely + _net_of_plain_rows(track)
            # Even with no outcome, a later arm's rule may resample the frozen arms.
            if_empty = estimates.of_any(track) + (estimates.prices.later if track.joining else 0)
            yield _Share(track, max(if_empty, to_come), None)
        elif cohort.is_sealed:
            yield _Share(track, likely + charges.SCORE * tally.unscored, None)
        else:
            state = [*of_cohort, tally.outcomes, track.stage]
            yield _Share(track, estimates.of_filled(track), state)


def _net_of_plain_rows(track: Track) -> int:
    """The work that a track's outcomes will cost, less what they earn if stored uncompressed."""
    definition = track.cohort.definition
    has_figures = bool(definition.metrics or definition.values)
    size = _BYTES_OF_A_ROW_WITH_FIGURES if has_figures else _BYTES_OF_A_PLAIN_ROW
    earned = size * (FOR_A_BYTE - charging.of_chunks(track.cohort, 1))
    scoring = work_of_scoring(track.cohort, track.expected)
    return scoring + track.expected * (charges.PACKED_ROW - earned)


def _net_of_boxed_rows(track: Track) -> int:
    earned = _BYTES_OF_A_BOXED_ROW * (FOR_A_BYTE - charging.of_a_byte(track.cohort))
    return track.expected * (charges.LISTED_ROW + charges.SCORE - earned)


def _of_standings(cohort: Cohort) -> int:
    """The work of checking, at the reveal, the standings that the keeper has published."""
    published = 0
    for arm in all_arms(cohort) if cohort.definition.has_seal else ():
        of_arm = len(cohort.standings_of(arm).read())
        is_in_its_share = of_arm > 0 and track_with(cohort, arm).is_boxed  # its first
        published += of_arm - is_in_its_share
    return published * _Estimates(cohort).of_a_standing if published else 0


def _of_other_rankings(cohort: Cohort) -> int:
    """The work of asking whether a late amendment, a void or a disclosure would change a rank."""
    is_amended = any(not each.governs for each in cohort.amendments.read())
    others = is_amended + min(2, len(frozen_track(cohort).own_disclosures.read()))
    if not others:
        return 0
    estimates = _Estimates(cohort)
    scoring = (1 + others) * estimates.of_a_decision(arms=1)
    rescoring = estimates.of_rescoring(arms=1) if is_amended else 0
    return len(all_arms(cohort)) * (scoring + rescoring)


def _of_comparing(tracks: list[Track]) -> int:
    """The work of looking, for each track, at those on the same items and at their empty slots."""
    on_set, missing = Counter[int](), Counter[int]()
    for track in tracks:
        on_set[track.cohort.items.number] += 1
        missing[track.cohort.items.number] += track.missing if track.tally.outcomes else 0
    total = 0
    for items in {track.cohort.items.number: track.cohort.items for track in tracks}.values():
        related = [items.number, *items.state.overlaps]
        for_a_track = 3 * charges.TRACK * sum(on_set[number] for number in related)
        if len(items.state.cohorts) > 1 or items.state.overlaps:
            for_a_track += charges.TRY * sum(missing[number] for number in related)
        total += on_set[items.number] * for_a_track
    return total


def _of_reading_records(cohort: Cohort, digest: str | None) -> int:
    """The work of one pass over the object `digest`: the cohort's items or its key."""
    if digest is None or cohort.is_mesh:
        return 0
    size = account_of(cohort.chain).size_read(digest)
    return WORK_FOR_A_RECORD * cohort.items.count + WORK_FOR_A_BYTE_OF_RECORDS * size


def _prices_of(cohort: Cohort) -> Prices:
    """The prices of a cohort's programs. Cached, so most commands need not load their code."""
    page = kept_prices(cohort)
    amendments = cohort.amendments.read()
    terms = f"{cohort.definition.digest} {len(amendments)} {cohort.is_sealed}"
    prices = page.read()
    if prices is None or prices.terms != terms:
        prices = Prices(terms, *_estimates_for(cohort))
        for late in (each for each in amendments if not each.governs and not each.is_of_protocol):
            own, later, _ = _estimates_for(cohort.under(late.terms))
            prices.amended += own
            prices.later_amended += later
        page.write(prices)
    return prices


def _estimates_for(cohort: Cohort) -> tuple[int, int, int]:
    """The work of one run of the cohort's criterion, of its later arms', and of its ranking."""
    from idkmesh_ledger.core.criteria.cost import estimate_of
    from idkmesh_ledger.core.criteria.language.criterion import Criterion
    from idkmesh_ledger.core.criteria.language.later import Ranking, ranking_of
    from idkmesh_ledger.core.verdicts.compiling import criterion_of, later_criterion_of, shape_of

    def price(compiled: Criterion | Ranking | None) -> int:
        if compiled is None:
            return 0
        steps = compiled.program.steps
        columns = sum(step.operation == "item" for step in steps) + len(compiled.program.resample)
        of_a_column = _of_reading_records(cohort, cohort.items.state.source)
        reading = columns * (of_a_column + charges.ITEM_CELL * cohort.items.count)
        if any(step.operation == "key" for step in steps):
            reading += _of_reading_records(cohort, cohort.definition.key)
        is_binary = evaluator_of(cohort).has_key
        return reading + estimate_of(
            compiled.program, cohort.item_count, scores_are_binary=is_binary
        )

    ranking = ranking_of(cohort.definition.criterion, shape_of(cohort))
    own = criterion_of(frozen_track(cohort))
    return price(own), price(later_criterion_of(cohort)), price(ranking)


def _measure(chain: Chain, shares: list[_Share]) -> None:
    """Make each track's claim as a verifier would, and keep what that took."""
    from idkmesh_ledger.core.claims.claim import claim_of
    from idkmesh_ledger.core.claims.ranks import Rankings, Ranks
    from idkmesh_ledger.core.claims.reader import Reader
    from idkmesh_ledger.core.claims.subject import LedgerFacts
    from idkmesh_ledger.core.verdicts.deciding import is_outdated

    class NoRankings(Rankings):
        """Ranks nothing. Rankings are no one track's work, so `_of_other_rankings` counts them."""

        def under(self, *_: object) -> Ranks:
            return {}

    allowance, facts = chain.allowance, LedgerFacts(chain)
    facts.rankings = NoRankings()
    for share in shares:
        assert share.state
        track = named_track(get_cohort(chain, share.track.cohort.id), share.track.later_arm)
        if not _is_first_under_its_rule(track):  # the first has paid for finding weak rules
            facts.weak_rules.setdefault((track.cohort.id, True), [])
        before = allowance.spent
        try:
            claim_of(track, Reader(), facts)
        except OutOfPatienceError:
            raise
        except LedgerError:
            continue  # its estimate stands, and a verifier will say what is wrong
        # A verifier decides again for the claim, if the cohort has changed since the verdict.
        times = 2 if is_outdated(track) or _has_newer_terms(track) else 1
        units = times * (allowance.spent - before)
        kept_measurement(track).write(Measurement(share.state, units))


def _has_newer_terms(track: Track) -> bool:
    """Whether the track's cohort was amended or revealed after the track's verdict."""
    cohort, verdict = track.cohort, track.state.verdict
    changes = [cohort.state.revealed or 0, *(each.seq for each in cohort.amendments.read())]
    return verdict is not None and max(changes) >= verdict.seq


@contextmanager
def _as_a_new_reader(chain: Chain) -> Iterator[None]:
    """Set this command's cached results and spending aside, or cached work would seem free."""
    memo, chain.pages.memo = chain.pages.memo, {}
    chain.allowance.renew()
    try:
        yield
    finally:
        chain.pages.memo = memo
        chain.allowance.renew()
