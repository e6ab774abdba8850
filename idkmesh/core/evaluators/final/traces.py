"""A model's reasoning trace, which is no part of its answer."""

import re

MAX_READ = 12_000  # characters, at the end of what is left

_TRACES = (
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("\u25c1think\u25b7", "\u25c1/think\u25b7"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel>thought", "<channel|>"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
)
_TAG_START = re.compile("<[/|A-Za-z]")


def may_have_tag(text: str) -> bool:
    """False for most texts, which then need no search for each tag in angle brackets."""
    return "<" in text and _TAG_START.search(text) is not None


def without_trace(reply: str) -> str:
    """The end of what a reply says outside its trace."""
    has_cue = may_have_tag(reply) or "THINK]" in reply or "\u25b7" in reply
    for opening, closing in _TRACES if has_cue else ():
        trace, closed, after = reply.rpartition(closing)
        # The prompt often holds the opening, and then the reply starts inside the trace.
        before = trace.partition(opening)[0] if opening in trace else ""
        # A trace that is never closed was cut short, and runs to the end.
        reply = before + ("\n" if before and closed else "") + after.partition(opening)[0]
    return reply[-MAX_READ:]
