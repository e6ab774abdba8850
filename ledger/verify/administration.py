"""The kinds that run a ledger: genesis, key, upgrade and redaction."""

from typing import Any, TypedDict

from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.format.findings import refuse, require_known
from idkmesh_ledger.ledger.format.note import check_name
from idkmesh_ledger.ledger.verify.chain import Chain, Kind
from idkmesh_ledger.ledger.verify.holdings import ATTACHED, NEEDED, REDACTED
from idkmesh_ledger.ledger.verify.pages import Page
from idkmesh_ledger.ledger.verify.roster import ADMIN, ROLES, public_key

# A rule that changes goes behind a test of the version, so older entries keep their meaning.
NEWEST_RULES = 3
# From these rules a redaction may name what was never stored, such as a file that was stored only
# compressed. That keeps it out for good.
_ANY_DIGEST_FROM = 3


class Redaction(TypedDict):
    seq: int
    object: str
    reason: str


def redactions(chain: Chain) -> Page[list[Redaction]]:
    """Every redaction so far, in order."""
    return Page(chain.pages, "redactions", list)


def _check_version(body: dict[str, Any]) -> None:
    require_known("rules", body.get("rules"), NEWEST_RULES)


def _genesis(chain: Chain, entry: Entry) -> None:
    body = entry.body
    if public_key(body["key"]) != entry.signer:
        raise refuse("unauthorized", "the genesis is not signed by the key that it names")
    try:
        check_name(body["origin"])
    except ValueError as error:
        raise refuse("malformed", f"the origin is unusable: {error}") from None
    chain.pages.put("genesis", {"origin": body["origin"], "id": entry.id})
    chain.adopt_rules(0, int(body["rules"]))
    chain.roster.assign(0, entry.signer, list(ROLES), body.get("name", ""), None)


def _key(chain: Chain, entry: Entry) -> None:
    body = entry.body
    old = public_key(body["replaces"]) if "replaces" in body else None
    roles = sorted(body["roles"])
    chain.roster.assign(entry.seq, public_key(body["key"]), roles, body.get("name", ""), old)


def _upgrade(chain: Chain, entry: Entry) -> None:
    rules = int(entry.body["rules"])
    if rules <= chain.rules:
        raise refuse("malformed", f"the ledger is already under rules version {chain.rules}")
    chain.adopt_rules(entry.seq, rules)


def _redaction(chain: Chain, entry: Entry) -> None:
    digest = entry.body["object"]
    state = chain.holdings.state(digest)
    is_kept_out = not state and chain.rules >= _ANY_DIGEST_FROM
    if state != ATTACHED and not is_kept_out:
        cause = {
            NEEDED: "is frozen or read by a rule, so no claim can be checked without it",
            REDACTED: "is already redacted",
        }.get(state, "is not an object of this ledger; `show` lists those of an entry")
        raise refuse("bad-redaction", f"{digest} {cause}")
    chain.holdings.hold(digest, REDACTED, entry.seq)
    redactions(chain).edit().append(
        Redaction(seq=entry.seq, object=digest, reason=entry.body["reason"])
    )


KINDS = {
    "genesis": Kind(ADMIN, _genesis, check_version=_check_version),
    "key": Kind(ADMIN, _key),
    "upgrade": Kind(ADMIN, _upgrade, check_version=_check_version),
    "redaction": Kind(ADMIN, _redaction),
}
