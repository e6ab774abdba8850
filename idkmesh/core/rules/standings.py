"""`standings`: a keeper's word on each arm's score, which the reveal must bear out.

A contest's standings rest on its public part alone.

On a forked branch, refused standings are a conflict and contest nothing. Accepted ones may rest on
other outcomes than ours, so a false one blocks no reveal: it contests its arm instead.
"""

from idkmesh_ledger.core.model.bodies import Signed, StandingsBody
from idkmesh_ledger.core.model.cohort import Cohort, PublishedStanding, frozen_cohort
from idkmesh_ledger.core.model.contest import PUBLIC, items_outside
from idkmesh_ledger.core.model.track import all_arms, disclosed_items, track_with
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.messages import shown


def rule(chain: Chain, entry: Signed[StandingsBody]) -> None:
    """Record each arm's published figures, which the reveal will check."""
    from idkmesh_ledger.core.verdicts.ranking import Ranker  # slow to load

    # 1. It names the freeze of a cohort that is sealed. A branch may not have seen our reveal.
    cohort = frozen_cohort(chain, entry.body)
    if not (chain.is_on_a_branch and cohort.state.revealed):
        require_sealed(cohort)
    # 2. Only a contest has `scores`: a box in which its keeper keeps what a script said.
    scores = entry.body.get("scores")
    if scores and not cohort.is_contest:
        raise refuse("malformed", "only the standings of a contest have `scores`")
    ranker, voids = Ranker(cohort), sorted(disclosed_items(cohort, only_voided=True))
    for stated in entry.body["arms"]:
        arm = stated["arm"]
        # 3. Each arm exists.
        if arm not in track_with(cohort, arm).arms:
            raise refuse("unknown-slot", f"{cohort.id} has no arm {shown(arm)}")
        # 4. No outcome or retry can still move it. A branch may have had outcomes that we lack.
        if not ranker.is_settled(arm) and not chain.is_on_a_branch:
            raise refuse("incomplete", f"outcomes or retries may still move arm {shown(arm)}")
        figures = [stated["score"], stated["low"], stated["high"]]
        standing = PublishedStanding(entry.seq, figures, voids, chain.is_on_a_branch, scores)
        cohort.standings_of(arm).edit().append(standing)
        if not cohort.is_sealed:  # it is from a branch, and our reveal has passed
            _refuse_or_contest_if_false(cohort, [(arm, standing)])


def require_sealed(cohort: Cohort) -> None:
    """Refuse standings for a cohort whose scores anyone can compute, or that is a draft."""
    if cohort.freeze and not cohort.is_sealed:
        detail = f"{cohort.id} has nothing sealed, so `leaderboard` computes its standings"
        raise refuse("closed", detail)


def settle_published(cohort: Cohort) -> None:
    """For the reveal: compute every published standing again, under the voids of its time.

    A false one refuses the reveal or, if it came from another branch, contests its arm.
    """
    published = [
        (arm, standing) for arm in all_arms(cohort) for standing in cohort.standings_of(arm).read()
    ]
    # A writer that catches up needs only those that change the state, by contesting an arm.
    if cohort.chain.may_take_verdicts_as_stated:
        published = [(arm, standing) for arm, standing in published if standing.is_kept]
    if published:
        _refuse_or_contest_if_false(cohort, published)


def _refuse_or_contest_if_false(
    cohort: Cohort, published: list[tuple[str, PublishedStanding]]
) -> None:
    from idkmesh_ledger.core.verdicts.ranking import Ranker

    if cohort.state.undecidable:  # then so are its standings, and it has no claim
        return
    ranker = Ranker(cohort)
    for arm, standing in published:
        without = frozenset(standing.voids) | items_outside(cohort, PUBLIC)
        has_bad_box = track_with(cohort, arm).has_bad_box  # which has no standing at all
        right = None if has_bad_box else list(ranker.standing(arm, without))
        if standing.figures == right:
            continue
        if not standing.is_kept:
            truth = "its box is bad" if has_bad_box else f"what was sealed gives {right}"
            raise refuse(
                "wrong-score",
                f"entry {standing.seq} published {standing.figures} as the score, low and high of "
                f"arm {shown(arm)}, but {truth}",
            )
        track_with(cohort, arm).edit().conflicts += 1
