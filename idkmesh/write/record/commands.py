"""A run's command: whether it can start, and the words of it that go on the record."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from idkmesh_ledger.advice.variables import hide, values_of
from idkmesh_ledger.core.model.cohort import get_cohort
from idkmesh_ledger.messages import without_logins
from idkmesh_ledger.store.errors import InputError
from idkmesh_ledger.store.git_address import is_git_address, parse_git_address
from idkmesh_ledger.write.session import Session

_SHORTEST_TOKEN = 12  # a shorter login may be an ordinary word of the command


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


def private_variables(session: Session, cohort_id: str) -> list[str]:
    """The environment variables whose values the cohort's plan keeps out of the ledger."""
    return session.log.recall(lambda chain: list(get_cohort(chain, cohort_id).plan.get("env", ())))


def recorded_command(session: Session, cohort_id: str, command: Sequence[str]) -> list[str]:
    """A command's words as a run records them: without secrets or this machine's paths."""
    private = values_of(private_variables(session, cohort_id))
    if is_git_address(session.address) and (secret := parse_git_address(session.address).secret):
        if len(secret) >= _SHORTEST_TOKEN:
            private["LOGIN"] = secret
        command = [without_logins(word) for word in command]
    return [_without_local_paths(hide(word, private)) for word in command]
