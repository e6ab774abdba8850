"""Finds cohorts that have the same items, even under other ids, columns or formatting.

Each item is known by its identity and by its longest text. Two item sets are related if one holds
what an item of the other is known by. Sets of cohorts are the bits of an integer, which keeps the
search linear where every cohort is related to every other.
"""

import re
from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from blake3 import blake3

from idkmesh_ledger import unicode_14
from idkmesh_ledger.core.history import exposure, lineage
from idkmesh_ledger.core.model.cohort import Cohort
from idkmesh_ledger.core.model.items import listed_items
from idkmesh_ledger.core.model.track import frozen_track, has_run, tracks_of

TELLING_LENGTH = 20  # shorter texts are often equal by chance
TELLING_KEY = 20  # answers in a key; shorter keys are often equal by chance too
_NAMED = 5
_INVISIBLE = re.compile(  # the format characters (Cf) of Unicode 14
    r"[\xad\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u180e\u200b-\u200f\u202a-\u202e"
    r"\u2060-\u2064\u2066-\u206f\ufeff\ufff9-\ufffb\U000110bd\U000110cd\U00013430-\U00013438"
    r"\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0001\U000e0020-\U000e007f]"
)


class _Marks(NamedTuple):
    known_by: "array[int]"
    held: "array[int]"


def _mark(data: bytes) -> int:
    return int.from_bytes(blake3(data).digest(8))


def _texts(value: object) -> Iterator[str]:
    """Each long enough text at any depth, without spacing, case, width or invisible characters."""
    if isinstance(value, str) and len(value) >= TELLING_LENGTH:
        words = value.split()
        if len(" ".join(words)) >= TELLING_LENGTH:
            text = "".join(words)
            if not text.isascii():
                text = _INVISIBLE.sub("", unicode_14.nfkc(text))
            yield unicode_14.casefold(text)
    elif isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from _texts(member)


def _marks(cohort: Cohort) -> _Marks:
    items, held, ends = cohort.items, array("Q"), array("Q")
    listed = () if cohort.is_mesh else listed_items(cohort.chain, items.state.source)
    for item, _, row in listed:
        texts = sorted(set(_texts(row or item)), key=lambda text: (-len(text), text))
        held.extend(_mark(text.encode()) for text in texts)
        ends.append(len(held))
    # A text that several items have, such as an instruction, says nothing of any one of them.
    counts, known_by = Counter(held), array("Q")
    for start, end in zip([0, *ends], ends, strict=False):
        known_by.extend([each for each in held[start:end] if counts[each] == 1][:1])
    if not items.state.is_bare and not items.state.is_sealed:
        identities = [int.from_bytes(items.identity(at)[:8]) for at in range(items.count)]
        known_by.extend(identities)
        held.extend(identities)
    return _Marks(known_by, held)


def _bits(numbers: Iterable[int]) -> int:
    return sum(1 << number for number in numbers)


class Siblings:
    """Which frozen cohorts have the same items. `everyone` is in the ledger's order."""

    def __init__(self, everyone: list[Cohort]) -> None:
        self._everyone = everyone
        self._related = defaultdict[Hashable, int](int)  # by item set, or by `_likeness`
        self._by_standing = defaultdict[str, int](int)
        self._by_labels = defaultdict[Hashable, int](int)
        frozen = [cohort for cohort in everyone if cohort.is_frozen]
        on_set = defaultdict[int, list[Cohort]](list)
        for cohort in frozen:
            self._by_standing[_standing(cohort)] |= 1 << cohort.number
            self._by_labels[_labels(cohort)] |= 1 << cohort.number
            self._related[_likeness(cohort)] |= 1 << cohort.number
            on_set[cohort.items.number].append(cohort)
        # The cohorts that ran, in the order in which they began; and for each n, the first n.
        ran = sorted((_began_at(cohort), cohort.number) for cohort in frozen if has_run(cohort))
        self._began = [seq for seq, _ in ran]
        self._first_to_run = list(accumulate((1 << number for _, number in ran), initial=0))
        share_bare_ids = any(len(on) > 1 and on[0].items.state.is_bare for on in on_set.values())
        if len(on_set) > 1 or share_bare_ids:
            self._relate(on_set)

    def _relate(self, on_set: dict[int, list[Cohort]]) -> None:
        marks = {number: _marks(cohorts[0]) for number, cohorts in on_set.items()}
        known_in, held_in = defaultdict[int, int](int), defaultdict[int, int](int)
        bits = {number: _bits(each.number for each in on_set[number]) for number in on_set}
        for number, (known_by, _) in marks.items():
            for mark in known_by:
                known_in[mark] |= bits[number]
        for number, (_, held) in marks.items():
            for mark in filter(known_in.__contains__, held):
                held_in[mark] |= bits[number]
                self._related[number] |= known_in[mark]
        for number, (known_by, _) in marks.items():
            for mark in known_by:
                self._related[number] |= held_in[mark]

    def _same_items(self, cohort: Cohort) -> int:
        found = self._related[cohort.items.number] | self._related[_likeness(cohort)]
        if cohort.items.state.is_bare:
            family = lineage.family(cohort)
            found |= _bits(other.number for other in exposure.sharing(cohort) if other.id in family)
        return found & ~(1 << cohort.number)

    def _siblings(self, cohort: Cohort) -> int:
        """The other cohorts on the same items, as bits, less predecessors that never ran."""
        predecessors = _bits(other.number for other in lineage.ancestors(cohort).values())
        return self._same_items(cohort) & ~(predecessors & ~self._first_to_run[-1])

    def on_same_items(self, cohort: Cohort, among: list[Cohort] | None = None) -> list[Cohort]:
        """The other frozen cohorts on this cohort's items, predecessors included."""
        found = self._same_items(cohort)
        others = self._everyone if among is None else among
        return [other for other in others if found >> other.number & 1]

    def any_disagrees(self, cohort: Cohort) -> bool:
        """Whether a sibling ran before this one's verdict, and has not reached the same verdict."""
        verdict = frozen_track(cohort).state.verdict
        ran_before = self._first_to_run[bisect_right(self._began, verdict.seq) if verdict else -1]
        agreeing = self._by_labels[_labels(cohort)] if verdict else 0
        return bool(self._siblings(cohort) & ran_before & ~agreeing)

    def in_words(self, cohort: Cohort) -> str | None:
        """The cohort's siblings and their verdicts, in words. None if it has none."""
        rest = self._siblings(cohort)
        named: list[str] = []
        while rest and len(named) < _NAMED:
            other = self._everyone[(rest & -rest).bit_length() - 1]
            named.append(f"{other.id} ({_standing(other)})")
            rest &= rest - 1
        if not rest:
            return ", ".join(named) or None
        counts = {
            standing: (rest & bits).bit_count() for standing, bits in self._by_standing.items()
        }
        more = ", ".join(f"{count:,} {standing}" for standing, count in counts.items() if count)
        return f"{', '.join(named)} and {rest.bit_count():,} more ({more})"


def _began_at(cohort: Cohort) -> int:
    """The seq by which a cohort that ran may first have shown a result."""
    tracks = tracks_of(cohort)
    if any(track.state.retrospective for track in tracks):
        return 0  # its results are older than its entries
    firsts = (track.tally.first or track.start.seq for track in tracks[1:])
    frozen = tracks[0]
    return min([*firsts, frozen.tally.first or frozen.state.forked_at or cohort.chain.size])


def _labels(cohort: Cohort) -> Hashable:
    """The cohort's verdict and those of its hypotheses."""
    track = frozen_track(cohort)
    return track.verdict, tuple(sorted(track.hypotheses.items()))


def _likeness(cohort: Cohort) -> Hashable:
    """Equal for cohorts on one item set. If its ids are bare or sealed, the key must match too."""
    items, key = cohort.items, cohort.definition.key
    if not (items.state.is_bare or items.state.is_sealed):
        return items.number
    return (items.number, key) if key and items.count >= TELLING_KEY else (cohort.id,)


def _standing(cohort: Cohort) -> str:
    verdict = frozen_track(cohort).verdict or "no verdict"
    return f"{verdict}, burned" if cohort.is_burned else verdict
