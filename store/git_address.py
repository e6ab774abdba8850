"""The place `git+URL#BRANCH`. Nothing that passes here can be an option or a transport to git."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from idkmesh_ledger.store.errors import InputError

PREFIX = "git+"
# As a code host offers it for cloning. It is refused, but must not pass for a new folder's name.
_SCP_FORM = re.compile(r"git@[\w.-]+:")

_HOST = r"(?:\w[\w.-]*|\[[0-9A-Fa-f:.]+\])(?::[0-9]{1,5})?"
# No @ in a remote path: it would be the end of a password that has a / in it.
_REMOTE_PATH = r"/(?!-)[^\s@?]+"
_URLS = (
    re.compile(rf"(?P<scheme>https://)(?:(?P<login>[^\s/?]+)@)?(?P<rest>{_HOST}{_REMOTE_PATH})"),
    re.compile(rf"(?P<scheme>ssh://)(?P<rest>(?:\w[\w.+-]*@)?{_HOST}{_REMOTE_PATH})"),
    re.compile(r"(?P<scheme>file://)(?P<rest>/.+)"),
)
_BRANCH = re.compile(r"\w[\w.+-]*(?:/\w[\w.+-]*)*")
_NOT_IN_A_BRANCH = re.compile(r"\.\.|\.$|\.lock(?:/|$)")


@dataclass(frozen=True)
class GitAddress:
    """A branch of a repository. Only `user` and `password` may be secret."""

    url: str
    branch: str
    user: str = field(default="", repr=False)
    password: str | None = field(default=None, repr=False)

    @property
    def place(self) -> str:
        """The address without its login."""
        return f"{PREFIX}{self.url}#{self.branch}"

    @property
    def secret(self) -> str:
        """The password, or else the user's name, which some hosts take as a token."""
        return self.password or self.user


def is_git_address(place: str) -> bool:
    """Whether the place is meant as a git address. It may yet be malformed."""
    looks_so = place.startswith(PREFIX) or _SCP_FORM.match(place) is not None
    return looks_so and not os.path.exists(place)


def parse_git_address(place: str) -> GitAddress:
    """Parse `git+URL#BRANCH`. An InputError never repeats the address: it may hold a password."""
    url, _, branch = place.removeprefix(PREFIX).strip().partition("#")
    found = next(filter(None, (form.fullmatch(url) for form in _URLS)), None)
    if not found or not unquote(url).isprintable():
        raise InputError(
            "a ledger in git is git+https://HOST/PATH#BRANCH, git+ssh://USER@HOST/PATH#BRANCH or "
            "git+file:///PATH#BRANCH. In a login, write / as %2F, # as %23 and ? as %3F."
        )
    if not _BRANCH.fullmatch(branch) or _NOT_IN_A_BRANCH.search(branch):
        raise InputError(
            "a ledger in git needs a branch of its own at the end of its address, such as #ledger. "
            "Start its name with a letter or a digit, and go on with those or . _ + - /"
        )
    user, colon, password = (found.groupdict().get("login") or "").partition(":")
    public_url = found["scheme"] + found["rest"]
    return GitAddress(public_url, branch, unquote(user), unquote(password) if colon else None)
