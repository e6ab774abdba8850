"""Finds the text in a patch that no program runs: comments, and strings that nothing uses.

A hunk is a fragment of a file, so this is a guess. It reads only what the changed lines both open
and close, because a quote in the context may as well end a string as begin one.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from idkmesh_ledger.core.mesh.diff import Section

_WINDOW = 200  # characters looked at on each side of a string

# Every alternative consumes an unclosed token too, so that no text is scanned twice.
_QUOTED = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_BLOCK = r"/\*(?:(?P<block>(?s:.*?))\*/|(?s:.*))"
_PYTHON = re.compile(
    r"#(?P<line>.*)"
    r"""|(?P<quotes>"{3}|'{3})(?:(?P<long>(?s:.*?))(?P=quotes)|(?P<unclosed>(?s:.*)))"""
    rf"|(?P<short>{_QUOTED})"
)
_SYNTAXES = {
    suffix: syntax
    for suffixes, syntax in (
        ("py pyi", _PYTHON),
        ("sh bash rb pl r toml yaml yml", re.compile(rf"(?<!\S)#(?P<line>.*)|{_QUOTED}")),
        (
            "c h cc cpp hpp cs go java js jsx kt rs scala swift ts tsx",
            re.compile(rf"(?<![:\\])//(?P<line>.*)|{_BLOCK}|`[^`]*+`?|{_QUOTED}"),
        ),
        ("sql lua hs", re.compile(rf"--(?P<line>.*)|{_BLOCK}|{_QUOTED}")),
        ("md html xml", re.compile(r"<!--(?:(?P<block>(?s:.*?))-->|(?s:.*))")),
    )
    for suffix in suffixes.split()
}
_ASSIGNMENT = re.compile(r"\s*[\w.]+\s*(?::[^=]*)?=\s*[rRbBuU]?")


class IdleText(NamedTuple):
    """The inside of a comment, or of a string that nothing uses."""

    body: str
    hides_prose: bool  # false where prose belongs (a docstring, a constant): only code is amiss


def idle_text(section: Section, sign: str) -> Iterator[IdleText]:
    """Each comment or idle string among the lines with this sign, "+" or "-"."""
    syntax = _SYNTAXES.get(max(section.paths).rpartition(".")[2].lower())
    if syntax is None:
        return
    for before, text, after in _runs(section, sign):
        tokens = list(syntax.finditer(text))
        # An odd triple quote means that the run began inside a string, so all is inside out.
        if tokens and tokens[-1].lastgroup == "unclosed":
            continue
        for token in tokens:
            kind = token.lastgroup
            if kind in ("line", "block"):
                yield IdleText(token[kind], hides_prose=True)
            elif kind in ("long", "short"):
                start, end = token.span()
                left = f"{before[-_WINDOW:]}\n{text[max(0, start - _WINDOW) : start]}"
                right = f"{text[end : end + _WINDOW]}\n{after[:_WINDOW]}"
                body = token[kind] if kind == "long" else token[kind][1:-1]
                yield from _idle_string(left, body, right)


def _idle_string(left: str, body: str, right: str) -> Iterator[IdleText]:
    """The string's body, if the code to its `left` and `right` makes no evident use of it."""
    earlier, _, head = left.rpartition("\n")
    tail, _, later = right.partition("\n")
    if head.endswith(("f", "F", "fr")) and "{" in body:
        return  # an f-string runs what its braces hold
    earlier, later = earlier.rstrip(), later.lstrip()
    continued = earlier.endswith((*"([{,\\+%=", '"', "'")) or later.startswith((*")]},.+%", '"'))
    if not (head.strip() or tail.partition("#")[0].strip() or continued):
        is_docstring = not earlier or earlier.endswith(":")
        yield IdleText(body, hides_prose=not is_docstring)
    elif "\n" in body or _ASSIGNMENT.fullmatch(head):
        yield IdleText(body, hides_prose=False)


def _runs(section: Section, sign: str) -> Iterator[tuple[str, str, str]]:
    """Each run of lines with this sign, between the context before and after it."""
    for hunk in section.hunks:
        side = (line for line in hunk if line[0] in (" ", sign))
        runs = [
            (mark, "\n".join(line[1:] for line in lines))
            for mark, lines in groupby(side, key=lambda line: line[0])
        ]
        texts = ["", *(text for _, text in runs), ""]
        for at, (mark, text) in enumerate(runs):
            if mark == sign:
                yield texts[at], text, texts[at + 2]
