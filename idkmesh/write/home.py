"""What stays on the user's machine: their key, their secrets, their settings and the index."""

import json
import os
from pathlib import Path
from typing import TypedDict, cast

import platformdirs

from idkmesh_ledger.messages import without_logins
from idkmesh_ledger.store.durable import make_folders, replace_file, settle_file
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.objects import digest_of

_APP = "idkmesh-ledger"


class Settings(TypedDict, total=False):
    """What this machine remembers about one ledger."""

    roots: dict[str, str]  # by cohort, the folder of its working files
    tsa: str  # the address of the timestamp authority
    policy: str  # the bytes of the witnesses' policy file, as Latin-1
    witness_key: str  # the key file that the witnesses first accepted
    boxed: str  # a digest of the latest submission to a contest, with the rows in its box
    requested: list[int]  # the ledger's size at each timestamp request that was written to a file


def config_folder() -> Path:
    """The folder that holds the user's key, secrets and settings."""
    return platformdirs.user_config_path(_APP, appauthor=False)


def file_name(text: str) -> str:
    """A name that is safe on any file system, for any text."""
    return digest_of(text.encode(errors="backslashreplace"))[3:35]


def index_path(place: str) -> Path:
    """Where the index of the ledger at this place is cached."""
    if "://" not in place:
        place = os.path.realpath(place)
    elif place.startswith("s3://"):
        place += os.environ.get("AWS_ENDPOINT_URL", "")
    name = file_name(without_logins(place))
    return platformdirs.user_cache_path(_APP, appauthor=False) / f"{name}.sqlite"


def answers_path(name: str) -> Path:
    """Where a script's answers wait until they are in the ledger."""
    folder = platformdirs.user_cache_path(_APP, appauthor=False) / "answers"
    return folder / f"{file_name(name)}.sqlite"


def read_private(path: Path) -> bytes | None:
    """The content of a private file, or None if it does not exist."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def write_private(path: Path, data: bytes) -> None:
    """Replace a file durably, with one that only the user can read."""
    try:
        make_folders(path.parent, 0o700)
        replace_file(path, data, 0o600)
    except OSError as error:
        raise UnavailableError(f"cannot write {path}: {error.strerror}") from None


def settle_private(path: Path) -> None:
    """Sync a file that an earlier command wrote, since it may have died before syncing."""
    try:
        settle_file(path)
    except OSError as error:
        raise UnavailableError(f"cannot sync {path}: {error.strerror}") from None


def _settings_path(ledger_id: str) -> Path:
    return config_folder() / "ledgers" / f"{ledger_id[3:35]}.json"


def read_settings(ledger_id: str) -> Settings:
    """This machine's settings for a ledger.

    They are not in the ledger, so that no copy of a ledger can make us call an address.
    """
    path = _settings_path(ledger_id)
    try:
        return cast(Settings, dict(json.loads(read_private(path) or b"{}")))
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged; delete it, and set up anchoring again") from None


def change_settings(ledger_id: str, **changes: object) -> None:
    """Store new values of a ledger's `Settings`. None removes a setting."""
    before = read_settings(ledger_id)
    after = {name: value for name, value in {**before, **changes}.items() if value is not None}
    if after != before:
        write_private(_settings_path(ledger_id), json.dumps(after, indent=2).encode())
    elif _settings_path(ledger_id).exists():
        settle_private(_settings_path(ledger_id))
