"""A run's command: whether it can start, and the words of it that go on the record."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from idkmesh_ledger.advice.variables import hide, values_of
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.git_address import is_git_address, parse_git_address
from idkmesh_ledger.write.session import Session

_SHORTEST_TOKEN = 12  # a shorter login may be an ordinary word of the command
# An address up to its login's end. `url=http://host,user=a@b` and `docker://a:1@sha256:` have none.
_LOGIN = re.compile(
    r'(?P<web>https?)?://(?P<login>(?:[^\s/?#",]|,(?![\w-]+=))*)@(?!sha256:)', re.IGNORECASE
)


def required_program(command: Sequence[str]) -> str:
    """The path of a command's program. Refuses a command that could not be started."""
    from idkmesh_ledger.scripts.processes import find_program

    if not command:
        raise InputError("there is no command to run; name one")
    if (program := find_program(command)) is None:
        raise InputError(f"{command[0]} is not a program here, so no run was started; check PATH")
    return program


def _without_local_paths(word: str) -> str:
    for folder, short in ((Path.cwd(), "."), (Path.home(), "~")):
        if folder != folder.parent:
            spelt = "|".join(map(re.escape, {str(folder), folder.as_posix()}))
            case = re.IGNORECASE if os.name == "nt" else re.NOFLAG
            word = re.sub(rf"(?<![\w/.])(?:{spelt})(?![\w.-])", short, word, flags=case)
    return os.fsencode(word).decode(errors="replace")


def _without_login(address: re.Match[str]) -> str:
    """The start of an address, less a login that may be secret.

    On the web a token may stand as the user's name. Elsewhere, as in ssh://git@, a name stays.
    """
    may_be_secret = address["web"] or ":" in address["login"]
    return f"{address['web'] or ''}://" if may_be_secret else address[0]


def private_variables(session: Session, cohort_id: str) -> list[str]:
    """The environment variables whose values the cohort's plan keeps out of the ledger."""
    return session.log.recall(lambda chain: list(get_cohort(chain, cohort_id).plan.get("env", ())))


def recorded_command(session: Session, cohort_id: str, command: Sequence[str]) -> list[str]:
    """A command's words as a run records them: without secrets or this machine's paths."""
    private = values_of(private_variables(session, cohort_id))
    secret = parse_git_address(session.address).secret if is_git_address(session.address) else None
    if secret and len(secret) >= _SHORTEST_TOKEN:
        private["LOGIN"] = secret
    # Values go first: one that is an address is known only while it has its login.
    words = (hide(word, private) for word in command)
    return [_without_local_paths(_LOGIN.sub(_without_login, word)) for word in words]
