"""Starting a ledger, and managing its keys."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypedDict

from idkmesh_ledger.core.model.bodies import KeyBody
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.format.note import ED25519, VerifierKey, check_name
from idkmesh_ledger.ledger.format.public_keys import (
    Signer,
    fingerprint,
    format_public,
    parse_public,
)
from idkmesh_ledger.ledger.format.segments import segment_name
from idkmesh_ledger.ledger.verify.administration import NEWEST_RULES
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.roster import ROLES, Member
from idkmesh_ledger.ledger.write.batch import Batch
from idkmesh_ledger.ledger.write.log import LedgerExistsError
from idkmesh_ledger.ledger.write.signers import generate_private, load_signer
from idkmesh_ledger.store.durable import create_file, make_folders, replace_file, settle_file
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.files import read_bytes
from idkmesh_ledger.store.names import CHECKPOINT
from idkmesh_ledger.store.text import decode
from idkmesh_ledger.user.arguments import type_checked
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.flags import with_hint
from idkmesh_ledger.user.places import StrPath, require_outside, require_unused
from idkmesh_ledger.write.receipts import Receipt
from idkmesh_ledger.write.session import Session, default_key, named_key, naming, open_signer

_DISK_FAULTS = (errno.ENOSPC, errno.EDQUOT, errno.EIO)


class ListedKey(TypedDict):
    """A key of the ledger, as `key list` gives it."""

    fingerprint: str
    name: str
    roles: list[str]  # none once it is retired
    since: int
    until: int | None
    key: str
    verifier_key: str  # for the `log` line of a reader's policy


@type_checked
def new_key(file: StrPath | None = None) -> str:
    """Make a key file and its .pub, unless the key exists. Gives the public key."""
    path = Path(file) if file else default_key()
    for folder in Path(os.path.realpath(path)).parents:
        if os.path.isfile(folder / CHECKPOINT) and os.path.isfile(folder / segment_name(0)):
            require_outside(path, str(folder), "the key")
    _ensure_key(path)
    public = format_public(load_signer(path).public)
    if not os.path.exists(f"{path}.pub"):
        _write_public(path, public)
    return public


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"cannot write the key {path}: {error.strerror}") from None


def _write_public(path: Path, public: str) -> None:
    with _writing(path):
        replace_file(f"{path}.pub", f"{public}\n".encode())


def _ensure_key(path: Path) -> None:
    with _writing(path):
        make_folders(path.parent, 0o700)
        if path.exists():
            settle_file(os.path.realpath(path))  # whoever made it may have died before syncing
        elif create_file(path, generate_private(), 0o600):
            _write_public(path, format_public(load_signer(path).public))


def _settle_key(path: Path) -> None:
    """Sync a new key file. Its maker may not have, and the key that it retires cannot come back."""
    with _writing(path):
        try:
            settle_file(os.path.realpath(path))
        except OSError as error:
            if error.errno in _DISK_FAULTS:  # else it is read-only, as a mounted secret is
                raise


def own_signer(key: StrPath | None, console: Console, dry_run: bool) -> Signer:
    """An outsider's signer. Makes the default key if they have none, since no admin need add it."""
    if named_key(key) is None and not default_key().exists():
        if dry_run:
            return load_signer(generate_private().decode())
        _ensure_key(default_key())
        console.note(f"made a key for you, to keep: {default_key()}")
    return open_signer(key, console)


def init(session: Session, given_origin: str | None, exist_ok: bool) -> Receipt:
    """Start a ledger with its `genesis` entry. Makes the default key if that is needed."""
    nonce = os.urandom(32).hex()
    origin = f"idkmesh-ledger/{nonce[:24]}" if given_origin is None else given_origin
    try:
        check_name(origin)
    except ValueError as error:
        raise InputError(f"--origin: {error}. Use a name such as example.org/lab/ledger") from None
    require_unused(session.address if session.folder is None else session.place)
    if named_key(session.key) is None:
        require_outside(default_key(), session.place, "your key")
        if not session.dry_run:
            _ensure_key(default_key())
        elif not default_key().exists():
            session.use_key(generate_private().decode())
    signer = session.signer
    body = {"origin": origin, "nonce": nonce, "key": format_public(signer.public)}

    def build(batch: Batch) -> Receipt:
        entry = batch.add("genesis", {**body, "rules": NEWEST_RULES})
        session.check_for_leaks(batch)
        return session.sum_up(batch, naming(Receipt(), entry))

    def is_ours(chain: Chain) -> bool:
        return signer.public in chain.roster.active_at(chain.size) and given_origin in (
            None,
            chain.origin,
        )

    try:
        return session.log.create(origin, signer, build, session.dry_run)
    except LedgerExistsError as error:
        if not exist_ok:
            raise InputError(with_hint(str(error), "`exist_ok=True` accepts your own")) from None
        if not session.read(is_ours):
            raise
    return session.commit(lambda batch: Receipt())


def find_key(chain: Chain, text: StrPath) -> bytes:
    """A key by its name or fingerprint in the ledger, its public text, or its .pub file."""
    text = os.fspath(text)
    if not text:  # an unset variable would otherwise name every key without a name
        raise InputError("the key's name is empty; give a name or fingerprint from `key list`")
    members = {bytes.fromhex(key): member for key, member in chain.roster.members.items()}
    found = [key for key, member in members.items() if text in (member["name"], fingerprint(key))]
    current = [key for key in found if members[key]["roles"]] or found
    if len(current) > 1:
        raise InputError(f"several keys are named {text!r}; give a fingerprint from `key list`")
    if current:
        return current[0]
    is_file = not text.startswith(("ssh-", "-----"))
    if is_file and not os.path.exists(text):
        raise InputError(f"{text!r} is no .pub file, and no name or fingerprint in `key list`")
    try:
        return parse_public(decode(read_bytes(text), text) if is_file else text)
    except ValueError as error:
        raise InputError(f"{text if is_file else 'the key'}: {error}") from None


def list_keys(chain: Chain) -> list[ListedKey]:
    """Every key that the ledger has had, the retired ones too."""
    listed = []
    for key_in_hex, member in chain.roster.members.items():
        key = bytes.fromhex(key_in_hex)
        listed.append(
            ListedKey(
                fingerprint=fingerprint(key),
                name=member["name"],
                roles=list(member["roles"]),
                since=member["since"],
                until=member["until"],
                key=format_public(key),
                verifier_key=str(VerifierKey(chain.origin, ED25519, key)),
            )
        )
    return listed


def _role_names(roles: Sequence[str]) -> list[str]:
    names = {role.strip() for listed in roles for role in listed.split(",")}
    if not names or not names <= set(ROLES):
        raise InputError(f"give one or more of the roles {', '.join(ROLES)}")
    return sorted(names)


def _member(chain: Chain, key: bytes) -> Member:
    member = chain.roster.members.get(key.hex())
    if member is None:
        raise refuse("bad-key", f"key {fingerprint(key)} is not in this ledger; `key add` it")
    return member


def _add_key_entry(
    batch: Batch, key: bytes, roles: list[str], name: str, replaces: str | None = None
) -> Receipt:
    """Give a key these roles and this name, unless it has them already."""
    member = batch.chain.roster.members.get(key.hex())
    if member and not replaces and (member["roles"], member["name"]) == (roles, name):
        return Receipt()
    body = KeyBody(key=format_public(key), roles=roles)
    if name:
        body["name"] = name
    if replaces:
        body["replaces"] = replaces
    receipt = naming(Receipt(), batch.add("key", body))
    if batch.checkpoint_signer.public not in batch.chain.roster.active_at(batch.chain.size):
        raise refuse(
            "bad-key",
            "a retired key cannot sign the checkpoint that retires it. Have another admin do "
            "this, or `key rotate` to a new private key of your own",
        )
    return receipt


def add_key(session: Session, key: StrPath, roles: Sequence[str], name: str | None) -> Receipt:
    """Let a public key write to the ledger in these roles."""

    def build(batch: Batch) -> Receipt:
        public = find_key(batch.chain, key)
        member = batch.chain.roster.members.get(public.hex())
        if member and member["roles"] not in ([], _role_names(roles)):
            raise refuse("bad-key", f"key {fingerprint(public)} is here already; use `key roles`")
        earlier_name = member["name"] if member else ""
        return _add_key_entry(batch, public, _role_names(roles), name or earlier_name)

    return session.commit(build)


def set_roles(session: Session, key: StrPath, roles: Sequence[str] | None) -> Receipt:
    """Replace a key's roles. None revokes the key."""

    def build(batch: Batch) -> Receipt:
        public = find_key(batch.chain, key)
        name = _member(batch.chain, public)["name"]
        return _add_key_entry(batch, public, [] if roles is None else _role_names(roles), name)

    return session.commit(build)


def rotate_key(session: Session, new: StrPath, old: StrPath | None) -> Receipt:
    """Retire the key `old`, and give its name and roles to `new`.

    With no `old` our own is retired. `new` is then a private key, since it must sign the checkpoint
    that retires ours.
    """
    successor = None
    if old is None:
        successor = load_signer(os.fspath(new), session.console.passphrase)
        if os.path.isfile(new):
            new = os.path.abspath(new)
            require_outside(new, str(session.folder or session.place), "your new key")
            _settle_key(Path(new))

    def build(batch: Batch) -> Receipt:
        retired = batch.signer.public if old is None else find_key(batch.chain, old)
        member = _member(batch.chain, retired)
        batch.checkpoint_signer = successor or batch.signer
        public = successor.public if successor else find_key(batch.chain, new)
        replaces = format_public(retired)
        return _add_key_entry(
            batch, public, list(member["roles"]), member["name"], replaces=replaces
        )

    receipt = session.commit(build)
    if successor and not session.dry_run:
        session.log.flush()
        session.use_key(new, successor)
    return receipt
