"""What a contest adds to the checks of `cohort`, `amendment`, `freeze` and `submission`.

A *contest* is a sealed cohort whose submissions stay in sealed boxes until the reveal, so that no
entrant can read another's. `boxes.py` opens them. Its `closes` and `per_day` are no rules, since
the rules have no clock that they could trust. Each list of checks here and in `boxes.py` has its
own numbers, as under "Contests" in docs/spec/rules.md.
"""

from idkmesh_ledger.core.model.bodies import CohortBody, FreezeBody, SubmissionBody
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.contest import name_of, numbered, owner_of
from idkmesh_ledger.core.model.criterion_terms import CriterionTerms
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint
from idkmesh_ledger.messages import shown


def require_sound_terms(body: CohortBody) -> None:
    """Refuse a contest whose terms, frozen or amended, are unsound. Any other cohort passes."""
    if "contest" not in body:
        return
    key_file = body["inputs"].get("key")
    # 1. It seals something, and its key file if it has one.
    if "sealed" not in body or (key_file and key_file not in body["sealed"]["paths"]):
        raise refuse("malformed", "a contest needs `sealed`, which must list its key or its script")
    # 2. A split is a column of that file.
    if "split" in body["contest"] and not key_file:
        raise refuse("malformed", "a contest's `split` is a column of its key, and it has no `key`")
    # 3. Every item of a part counts for every arm.
    _require_every_item_counts(body["criterion"])
    # 4. Only its split says which items count: it has no draw, and no analysis, which reads all.
    if "draw" in body:
        raise refuse("malformed", "a contest has no [draw]. Its `split` says which items count")
    if "analysis" in body:
        raise refuse("malformed", "a contest has no [analysis]: that sees no submission")


def _require_every_item_counts(criterion: CriterionTerms) -> None:
    if criterion["voids"]:
        cause = "its keeper, who can read every entry, could pick the winner by them"
        raise refuse("malformed", f"a contest has no `voids`: {cause}")
    if criterion["errors"] == "exclude":
        cause = "an entrant could leave out the hard items, and the box would hide it"
        raise refuse("malformed", f'a contest cannot have errors = "exclude": {cause}')


def require_box_key(cohort: Cohort, body: FreezeBody) -> None:
    """Refuse a contest's freeze that publishes no key for its boxes, and any other that does."""
    if ("box_key" in body) != cohort.is_contest:
        raise refuse("malformed", "the freeze of a contest, and no other, has a `box_key`")


def take_name(cohort: Cohort, body: SubmissionBody, key: bytes) -> None:
    """Give a submission's name to its key, for good."""
    # 1. Its arm reads NAME/COUNTER. Arms are distinct, so no key uses a counter twice.
    arm = numbered(body["arm"])
    if arm is None:
        raise refuse("malformed", f"an arm of a contest reads NAME/1, not {shown(body['arm'])}")
    owner, own_name = owner_of(cohort, arm.name), name_of(cohort, key)
    # 2. No other key has used that name.
    if owner.read() not in (b"", key):
        detail = f"the name {arm.name} belongs to key {fingerprint(owner.read())}"
        raise refuse("name-taken", f"{detail}. Sign with that key, or choose another name")
    # 3. This key has used no other name.
    if own_name.read() not in ("", arm.name):
        detail = f"key {fingerprint(key)} has entered as {own_name.read()}, and keeps that name"
        raise refuse("name-taken", detail)
    owner.write(key)
    own_name.write(arm.name)
