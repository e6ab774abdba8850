"""A script, with the terms on which it runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from idkmesh_ledger.core.model.bodies import Range
from idkmesh_ledger.store.errors import InputError, UnavailableError


@dataclass(frozen=True)
class Script:
    """A frozen command, and what it is allowed."""

    command: Sequence[str]
    timeout: float  # seconds for each request
    wheels: str | None = None  # the folder, among its files, that has its only libraries
    is_confined: bool = False
    is_narrow: bool = False  # confined without namespaces, even where this system has them
    network: bool = False  # whether the sandbox lets it out
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)  # kept out of messages
    constants: Mapping[str, str] = field(default_factory=dict)  # variables that are no secret
    # Of a script that scores candidates.
    batch: int | None = None  # the most requests that one process gets
    values: Mapping[str, str] | None = None  # the values it must print; None for scores alone
    ranges: Mapping[str, Range] = field(default_factory=dict)  # of those values
    may_decline: bool = False  # it may answer a request with an error


class ScriptError(InputError):
    """The script gave no usable answer. `index` is the request's position from 0, if known."""

    def __init__(self, message: str, index: int | None = None) -> None:
        super().__init__(message)
        self.index = index


class OtherPlatformError(UnavailableError):
    """The script's wheels are for another system, so nothing is known of what it would say."""


class TooSlowError(ScriptError):
    """The script was stopped at its timeout."""
