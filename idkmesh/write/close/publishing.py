"""`append standings`: the keeper rehearses the reveal, and publishes only each arm's figures.

A rehearsal scores one track, and is rolled back. So no standing is computed twice.
"""

from collections.abc import Collection
from typing import NamedTuple

from idkmesh_ledger.core.model.bodies import StandingsBody, StatedStanding
from idkmesh_ledger.core.model.boxes import BAD_BOX, box_secret
from idkmesh_ledger.core.model.cohort import Cohort, get_cohort
from idkmesh_ledger.core.model.contest import PUBLIC, items_outside
from idkmesh_ledger.core.model.track import all_arms, disclosed_items, frozen_track, track_with
from idkmesh_ledger.core.rules.boxes import open_box
from idkmesh_ledger.core.rules.reveal import score_waiting, unseal_definition, waiting_slots
from idkmesh_ledger.core.rules.standings import require_sealed
from idkmesh_ledger.core.verdicts.ranking import Ranker, Standing
from idkmesh_ledger.ledger.format.findings import RefusedError
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.scripts.answers import Answer, Failure
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.user.console import StoppedError
from idkmesh_ledger.user.places import StrPath
from idkmesh_ledger.write.close.revealing import Opener
from idkmesh_ledger.write.contest.kept_scores import box_of
from idkmesh_ledger.write.contest.trials import judging_a_box
from idkmesh_ledger.write.receipts import StandingsReceipt
from idkmesh_ledger.write.session import Session, naming

_ARMS_PER_ENTRY = 500


class Due(NamedTuple):
    """The arms of one track that need a standing."""

    arms: list[str]
    beside: list[str]  # the frozen arms, if this is their track or its standings read their scores


def _voids(cohort: Cohort) -> list[int]:
    return sorted(disclosed_items(cohort, only_voided=True))


def _is_published(cohort: Cohort, arm: str, voids: list[int]) -> bool:
    standings = cohort.standings_of(arm).read()
    return any(not standing.is_kept and standing.voids == voids for standing in standings)


def due_standings(cohort: Cohort) -> list[Due]:
    """The settled arms for which this branch has no standing that leaves out the voided items."""
    ranker, voids = Ranker(cohort), _voids(cohort)
    if ranker.by is None:
        raise InputError(f"{cohort.id} has no scores and froze no rank_by, so nothing ranks it")

    def is_due(arm: str) -> bool:
        return not _is_published(cohort, arm, voids) and ranker.is_settled(arm)

    frozen = list(cohort.definition.arms)
    compared = frozen if ranker.reads_frozen_arms else []
    due = [Due(list(filter(is_due, frozen)), frozen)]
    due += [Due([arm], compared) for arm in cohort.later_arms.read() if is_due(arm)]
    return [each for each in due if each.arms]


def _stated(arm: str, standing: Standing) -> StatedStanding:
    return StatedStanding(arm=arm, score=standing.score, low=standing.low, high=standing.high)


class _Publisher:
    """Computes standings, and then commits them together."""

    def __init__(self, session: Session, cohort_id: str, opener: Opener) -> None:
        self._session, self._cohort_id, self._opener = session, cohort_id, opener
        self._is_contest = opener.is_contest
        self._compares, self._voids = session.read(self._read_terms)
        self._computed: list[list[StatedStanding]] = []  # of each track

    def _read_terms(self, chain: Chain) -> tuple[bool, list[int]]:
        cohort = get_cohort(chain, self._cohort_id)
        return Ranker(cohort).reads_frozen_arms, _voids(cohort)

    def compute(self, due: list[Due]) -> None:
        """Compute these standings. In a contest, an arm that can get none holds up no other."""
        if not self._is_contest:
            self._compute_together(due)
            return
        failures = [failure for each in due if (failure := self._try_in_contest(each))]
        last = failures.pop() if failures and not self._computed else None
        for failure in failures:
            self._session.warn(str(failure))
        if last:
            raise last

    def _compute_together(self, due: list[Due]) -> None:
        judge, declined = self._opener.judge, set()
        if judge and due:
            judge.ask({arm for each in due for arm in (*each.arms, *each.beside)})
            # A standing without some scores would turn false if the script gave them at the reveal.
            replies = judge.replies.items()
            declined = {slot.arm for slot, reply in replies if isinstance(reply, Failure)}
        for each in due:
            arms = [arm for arm in each.arms if arm not in declined]
            if arms and not (self._compares and declined.intersection(each.beside)):
                self._rehearse(each._replace(arms=arms))

    def _try_in_contest(self, due: Due) -> InputError | None:
        """Try to compute one track's standings. Returns the error, if its script failed."""
        judge = self._opener.judge
        others = [arm for arm in due.beside if arm not in due.arms]
        if judge and not self._session.read(lambda chain: self._are_kept(chain, others)):
            return None
        try:
            if judge:
                judge.ask([*others, *due.arms], only_public=True)
            self._rehearse(due)
        except StoppedError:
            raise
        except InputError as error:
            return InputError(f"no standing for {due.arms[0]}: {error}")
        except RefusedError as error:
            if error.code != BAD_BOX:
                raise
            self._session.warn(f"no standing for {due.arms[0]}: {error.findings[0].detail}")
        return None

    def _are_kept(self, chain: Chain, arms: list[str]) -> bool:
        """Whether the script's scores for these arms are in the ledger, or on their way there."""
        cohort = get_cohort(chain, self._cohort_id)
        computed = {stated["arm"] for track in self._computed for stated in track}
        return all(arm in computed or _is_published(cohort, arm, self._voids) for arm in arms)

    def _rehearse(self, due: Due) -> None:
        standings: list[StatedStanding] = []

        def rehearsal(batch: Batch) -> None:
            cohort = self._opened_for(batch, due)
            without = frozenset(self._voids) | items_outside(cohort, PUBLIC)
            ranker = Ranker(cohort)
            standings[:] = (_stated(arm, ranker.standing(arm, without)) for arm in due.arms)

        self._session.rehearse(rehearsal)
        self._computed.append(standings)

    def _opened_for(self, batch: Batch, due: Due) -> Cohort:
        """Open the cohort in this batch as the reveal would, as far as these standings need."""
        cohort, opener = get_cohort(batch.chain, self._cohort_id), self._opener
        require_sealed(cohort)
        own = track_with(cohort, due.arms[0])
        tracks = [frozen_track(cohort), own] if own.joining and due.beside else [own]
        if own.is_boxed:
            with judging_a_box():
                open_box(own, box_secret(opener.secret.salt))
        unseal_definition(cohort, opener.stage(batch), batch.chain.size)
        not_public = items_outside(cohort, PUBLIC)
        waiting = [
            (track, slot)
            for track, slot in waiting_slots(cohort, tracks)
            if slot.position not in not_public
        ]
        score_waiting(cohort, waiting, opener.stated_for(cohort, waiting))
        return cohort

    def build(self, batch: Batch) -> StandingsReceipt:
        """Add the entries. A standing that another keeper has published meanwhile is left out."""
        cohort = get_cohort(batch.chain, self._cohort_id)
        if _voids(cohort) != self._voids:
            raise InputError("an item was voided meanwhile; run this again")
        receipt = StandingsReceipt(cohort=cohort.id)
        for arms in self._entries(cohort):
            body = StandingsBody(cohort=cohort.id, freeze=cohort.freeze.id, arms=arms)
            if self._is_contest and self._opener.judge:
                body["scores"] = self._keep_scores(batch, cohort, [each["arm"] for each in arms])
            naming(receipt, batch.add("standings", body))
        for arm in all_arms(cohort):
            if published := cohort.standings_of(arm).read():
                receipt.arms.append(_stated(arm, Standing(*published[-1].figures)))
            else:
                receipt.waiting.append(arm)
        return receipt

    def _entries(self, cohort: Cohort) -> list[list[StatedStanding]]:
        """The new standings, grouped by entry. An entry with a script's scores holds one track."""
        new = [
            track
            for track in self._computed
            if not _is_published(cohort, track[0]["arm"], self._voids)
        ]
        if self._is_contest and self._opener.judge:
            # The other keeper's judge may have scored otherwise what these standings read.
            return [] if self._compares and len(new) < len(self._computed) else new
        every = [stated for track in new for stated in track]
        return [every[at : at + _ARMS_PER_ENTRY] for at in range(0, len(every), _ARMS_PER_ENTRY)]

    def _keep_scores(self, batch: Batch, cohort: Cohort, arms: list[str]) -> str:
        assert self._opener.judge
        judged = {
            slot: reply if isinstance(reply, Answer) else None
            for slot, reply in self._opener.judge.replies.items()
            if slot.arm in arms
        }
        digest = batch.put(box_of(cohort, judged))
        self._session.leaks.pass_over(digest)
        return digest


def append_standings(
    session: Session,
    cohort_id: str,
    secret_file: StrPath | None,
    skip_unscorable: bool,
    only: Collection[str] | None = None,
) -> StandingsReceipt:
    """Publish the standing of each settled arm, or of those in `only`, and reveal nothing else."""
    session.read(lambda chain: require_sealed(get_cohort(chain, cohort_id)))
    opener = Opener(session, cohort_id, secret_file, skip_unscorable)
    publisher = _Publisher(session, cohort_id, opener)
    due = session.read(lambda chain: due_standings(get_cohort(chain, cohort_id)))
    publisher.compute([each for each in due if only is None or each.arms[0] in only])
    receipt = session.commit(publisher.build)
    if opener.judge and opener.is_contest and not receipt.waiting:
        opener.judge.scorer.recorded()
    return receipt
