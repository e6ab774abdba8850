"""Which keys may sign what, and when."""

from typing import TypedDict

from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.public_keys import fingerprint, parse_public
from idkmesh_ledger.ledger.verify.pages import Pages

ADMIN, AUTHOR, RUNNER = ROLES = ("admin", "author", "runner")


class Member(TypedDict):
    name: str
    roles: list[str]  # none once retired
    since: int
    until: int | None
    holder: str  # the first key of a line of rotations, in hex


def public_key(text: str) -> bytes:
    try:
        return parse_public(text)
    except ValueError as error:
        raise refuse("malformed", f"{text!r} is not a usable key: {error}") from None


class Roster:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages

    @property
    def members(self) -> dict[str, Member]:
        """Every key that the ledger has had, retired ones too, by public key in hex."""
        return self._pages.get("roster") or {}

    def require(self, signer: bytes, role: str | None, action: str) -> Member:
        """The signer's record. Refuses a key without the role; None asks for any role."""
        member = self.members.get(signer.hex())
        if member is None:
            cause = "is not a key of this ledger; an admin can add it with `key add`"
        elif not member["roles"]:
            cause = f"was retired at entry {member['until']}; sign with a current key"
        elif role is None or role in member["roles"]:
            return member
        else:
            cause = f"lacks the {role} role, which {action} needs; an admin can grant it"
        raise refuse("unauthorized", f"key {fingerprint(signer)} {cause}")

    def active_at(self, size: int) -> list[bytes]:
        """The keys that may sign the checkpoint of the first `size` entries."""
        # The empty checkpoint precedes genesis only so that a crash in `init` leaves no gap.
        size = max(size, 1)
        return [
            bytes.fromhex(key)
            for key, member in self.members.items()
            if member["since"] < size and (member["until"] is None or member["until"] >= size)
        ]

    def assign(self, seq: int, key: bytes, roles: list[str], name: str, old: bytes | None) -> None:
        """Add a key, change its roles, retire it (no roles), or let it replace `old`."""
        members: dict[str, Member] = self._pages.edit("roster")
        member = members.get(key.hex())
        if member and (old is not None or not member["roles"]):
            cause = "was retired and cannot return" if old is None else "is not new to this ledger"
            raise refuse("bad-key", f"key {fingerprint(key)} {cause}; make a new key")
        if member is None:
            holder = key.hex() if old is None else self._retire(seq, old)
            if not roles:
                raise refuse("bad-key", f"key {fingerprint(key)} is not in this ledger")
            member = members[key.hex()] = Member(
                name=name, roles=roles, since=seq, until=None, holder=holder
            )
        member.update({"name": name, "roles": roles, "until": None if roles else seq})
        if not any(ADMIN in each["roles"] for each in members.values()):
            raise refuse("bad-key", "this would leave no admin; make another key an admin first")

    def _retire(self, seq: int, key: bytes) -> str:
        member = self.members.get(key.hex())
        if member is None or not member["roles"]:
            raise refuse("bad-key", f"key {fingerprint(key)} is not a current key of this ledger")
        member.update({"roles": [], "until": seq})
        return member["holder"]
