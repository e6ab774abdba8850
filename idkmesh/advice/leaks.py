"""The shapes of credentials and home paths, and the search for them in a text.

It knows common shapes only, so silence is no proof that a text is safe to publish.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

HOME_PATH = "a home path"
MIN_CHANGES = 3  # between letters, digits and cases: words joined by hyphens have fewer

_SHARED_ACCOUNTS = {b"runner", b"user", b"username", b"ubuntu", b"shared", b"public", b"linuxbrew"}
_PLACEHOLDER = re.compile(rb"example|your|xxxx|dummy|redacted|changeme|placeholder", re.IGNORECASE)
_WEAK_PASSWORD = re.compile(rb"pass(?:word|wd)?|pwd|secret|token", re.IGNORECASE)
_MIXED = re.compile(rb"[A-Za-z][0-9]|[0-9][A-Za-z]|[a-z][A-Z]")


class Leak(NamedTuple):
    kind: str  # such as "an API key"
    secret: bytes  # the same however the text around it is quoted. Never shown
    offset: int


def _behind(*prefixes: bytes) -> bytes:
    """Matches just past one of `prefixes` that starts a word, or follows an escape such as \\n."""
    starts = rb"(?<=%s)(?:(?<![A-Za-z0-9]%s)|(?<=\\[bfnrt]%s))"
    return b"(?:%s)" % b"|".join(starts % (prefix, prefix, prefix) for prefix in prefixes)


_TOKEN = rb"(?P<token>[\w-]{20,200})"
_QUOTE = rb"""[\\"']{0,4}"""  # JSON escapes a quotation mark, and CSV doubles it
_ASSIGNED = _QUOTE + rb" ?[:=] ?" + _QUOTE + rb"(?P<token>[\w+/-]{20,200}+)(?![(.])"
_USER = rb"(?P<user>[\w\x80-\xff][\w.\x80-\xff-]{0,63})"

# Each pattern opens with a literal and looks behind it for the rest of its prefix: the regex
# engine skips quickly to a literal, and crawls when it has a choice of openings.
_PATTERNS = [
    (
        "a private key",
        rb"""PRIVATE(?: KEY(?: BLOCK)?-----(?:[\s",]|\\{1,2}[nr]){0,80}"""
        rb"(?P<key>[A-Za-z0-9+/]{20,64}|(?:Proc-Type|Version|Comment): )"
        rb"|\+KEY\+[^\s+]{1,200}\+[0-9a-f]{8}\+[A-Za-z0-9+/]{40})",
    ),
    ("an API key", rb"-(?<=[ktibp]-)" + _behind(b"sk-", b"glpat-", b"xai-", b"xox[bp]-") + _TOKEN),
    (
        "an access token",
        rb"_(?=[A-Za-z0-9]{20})"
        + _behind(b"gh[pousr]_", b"github_pat_", b"hf_", b"gsk_", b"npm_", b"[sr]k_live_")
        + _TOKEN,
    ),
    (
        "a cloud access key",
        rb"A(?=[KS]IA|Iza)" + _behind(b"A") + rb"(?:.IA[A-Z2-7]{16}|Iza[\w-]{35})(?![\w+/-])",
    ),
    ("a bearer token", rb"Bearer (?P<token>[\w.~+/-]{20,200})"),
    (
        "a secret setting",
        rb"ey(?i:(?<=api[_-]key)|(?<=apikey)|(?<=secret_key)|(?<=access_key))" + _ASSIGNED,
    ),
    (
        "a secret setting",
        rb"_(?:(?:API|SECRET|ACCESS)_KEY|TOKEN|SECRET|PASSWORD|secret|password)" + _ASSIGNED,
    ),
    (
        "a password in an address",
        rb"://[\w.%+-]{0,64}:(?P<password>[\w.%+!~=-]{3,200})@(?!sha256:)\w",
    ),
    (HOME_PATH, rb"/(?=home/|Users/)(?:(?<![\w.}~-]/)|(?<=\\[bfnrt]/))\w+/" + _USER),
    (HOME_PATH, rb"Users(?:(?<=:\\Users)|(?<=:\\\\Users))\\{1,2}" + _USER),
]


@cache
def _compiled_patterns() -> list[tuple[str, re.Pattern[bytes]]]:
    """The patterns, compiled only when needed: a command that writes nothing never searches."""
    return [(kind, re.compile(pattern)) for kind, pattern in _PATTERNS]


def find_leaks(text: bytes) -> Iterator[Leak]:
    """Everything in a UTF-8 text that looks like a credential or a home path, kind by kind."""
    for kind, pattern in _compiled_patterns():
        for match in filter(_is_real, pattern.finditer(text)):
            yield Leak(kind, match[match.lastgroup or 0], match.start())


def _is_real(match: re.Match[bytes]) -> bool:
    """False for a placeholder, a shared account, or words that only have a token's length."""
    if match.lastgroup == "user":
        return match["user"].lower() not in _SHARED_ACCOUNTS
    if _PLACEHOLDER.search(match[0]):
        return False
    if match.lastgroup == "password":
        return not _WEAK_PASSWORD.fullmatch(match["password"])
    if match.lastgroup == "token":
        return len(_MIXED.findall(match["token"])) >= MIN_CHANGES
    return True


def leak_warning(leak: Leak, place: str) -> str:
    """The warning about a leak. It never repeats the secret."""
    remedy = "It shows a user name." if leak.kind == HOME_PATH else "If it is real, revoke it."
    return f"{place}: this looks like {leak.kind}, which the ledger would publish. {remedy}"
