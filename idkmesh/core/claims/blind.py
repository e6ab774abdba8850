"""Whether a submission was made without sight of what scores it."""

from idkmesh_ledger.core.claims.siblings import TELLING_KEY, Siblings
from idkmesh_ledger.core.evaluators.registry import evaluator_of
from idkmesh_ledger.core.history import exposure
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.track import Track
from idkmesh_ledger.core.rules.submission import is_outsider


def is_blind(track: Track, siblings: Siblings) -> bool:
    """Whether an outsider signed its answers while this ledger showed nothing that scores them."""
    cohort = track.cohort
    if track.joining is None or not is_outsider(track) or track.state.conflicts:
        return False
    has_scorer = "key" in cohort.definition.inputs or evaluator_of(cohort).runs_script
    if not has_scorer or not cohort.definition.has_seal or track.joined_after_reveal:
        return False
    return not _was_shown(cohort, track.joining.seq, siblings)


def _was_shown(cohort: Cohort, seq: int, siblings: Siblings) -> bool:
    """Whether, by this seq, a draft or another cohort on the same items had given the seal away."""
    ever_open = cohort.paths_ever_open.read()
    had_open_file = any(path in ever_open for path in cohort.definition.sealed_paths)
    if cohort.state.had_open_key or had_open_file:
        return True
    if exposure.key_was_open(cohort, seq) or _held_the_key(cohort, seq):
        return True
    for other in siblings.on_same_items(cohort):
        had_open_key = other.state.had_open_key and other.state.seq <= seq
        if had_open_key or exposure.happened_by(other.state.revealed, seq):
            return True
    return False


def _held_the_key(cohort: Cohort, seq: int) -> bool:
    """Whether any entry up to this seq named the key or its file. Known only after the reveal."""
    definition, holdings = cohort.definition, cohort.chain.holdings
    if cohort.items.count < TELLING_KEY:
        return False
    digests = filter(None, [definition.key, definition.files.get(definition.inputs.get("key", ""))])
    return any(exposure.happened_by(holdings.first_seq(digest), seq) for digest in digests)
