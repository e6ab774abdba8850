"""Answer keys. Cohorts that freeze the same key share what the rules keep of it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice

import msgpack

from idkmesh_ledger.core.model import unicode_17
from idkmesh_ledger.ledger.format.encoding import pack
from idkmesh_ledger.ledger.format.findings import refuse
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.pages import BytesColumn, Page


class Key:
    """One key's records, in the form that one evaluator keeps them for scoring."""

    def __init__(self, chain: Chain, digest: str, form: str) -> None:
        self._chain, self._digest, self.allowance = chain, digest, chain.allowance
        self._kept = BytesColumn(chain.pages, f"key/{form}/{digest}")
        self._dependent = BytesColumn(chain.pages, f"key/{form}/{digest}/dependent")
        self._count = Page(chain.pages, f"key/{form}/{digest}/count", int)

    def take(self, items: int, keep: Callable[[object], bytes]) -> None:
        """Store `keep(record)` for each record. Refuses a key without one record an item."""
        if not self._count.read():
            self._chain.holdings.check(self._digest)
            count = 0
            for record in islice(self._chain.holdings.records(self._digest), items + 1):
                self._kept.set(count, keep(record))
                texts = record if isinstance(record, list) else [record]
                if any(map(unicode_17.changed_characters, texts)):
                    self._dependent.set(count, pack(texts))
                count += 1
            self._count.write(count)
        if self._count.read() != items:
            detail = f"key manifest {self._digest} does not have one answer an item"
            raise refuse("malformed", detail)

    def kept(self, position: int) -> bytes:
        """What was stored for the item at this position."""
        return self._kept.get(position)

    def dependent_texts(self, position: int) -> list[str]:
        """The item's answers, if a later Unicode may normalise or fold one otherwise. Else none."""
        packed = self._dependent.get(position) if self.has_dependent_texts else b""
        texts: list[str] = msgpack.unpackb(packed) if packed else []
        return texts

    @cached_property
    def has_dependent_texts(self) -> bool:
        """Whether any item has `dependent_texts`. Few keys do."""
        return self._dependent.has_any(self._count.read())


def key_in_form(chain: Chain, digest: str, form: str) -> Key:
    """The key with these records, as the evaluators that share this form keep it."""
    return chain.pages.remembered(("key", form, digest), lambda: Key(chain, digest, form))


def accepted_answers(chain: Chain, digest: str) -> Iterator[list[str]]:
    """Each item's accepted answers, in a key that has passed `Key.take`."""
    for record in chain.holdings.records(digest):
        yield record if isinstance(record, list) else [record]


def first_answers(chain: Chain, digest: str) -> Iterator[str]:
    """The first of each item's `accepted_answers`."""
    return (accepted[0] for accepted in accepted_answers(chain, digest))


def changed_items(chain: Chain, old: str | None, new: str | None) -> list[int]:
    """The positions at which two keys for the same items differ. Empty if either key is None."""
    if old is None or new is None or old == new:
        return []
    pairs = zip(chain.holdings.records(old), chain.holdings.records(new), strict=True)
    return [position for position, (was, now) in enumerate(pairs) if was != now]


def key_type_page(chain: Chain, digest: str) -> Page[str]:
    """Whether a key's answers are all numbers. Empty until a criterion needs to know."""
    return Page(chain.pages, f"key-type/{digest}", str)
