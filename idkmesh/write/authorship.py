"""Whether a cohort's scripts are the user's own, which decides if a warning is a question too."""

from idkmesh_ledger.core.model.cohort import Cohort


def keys_of_sole_author(cohort: Cohort) -> set[str]:
    """The keys, in hex, of the cohort's only possible author. Empty if there may be several."""
    members, freeze = cohort.chain.roster.members, cohort.state.freeze
    holders = {key: member["holder"] for key, member in members.items()}
    # Until the freeze, the ledger's state does not say who wrote a draft.
    authors = {freeze.holder} if freeze else set(holders.values())
    return {key for key, holder in holders.items() if authors == {holder}}
