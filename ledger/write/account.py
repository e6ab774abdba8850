"""A writer's record of what a verifier will read, and will be charged by the rules."""

from collections.abc import Iterator
from contextlib import contextmanager

from idkmesh_ledger.ledger.verify.allowance import Allowance, readers_patience
from idkmesh_ledger.ledger.verify.holdings import raw_digest
from idkmesh_ledger.ledger.verify.pages import HashTable, Page, Pages


class Account(Allowance):
    """An allowance for one command, which also keeps lasting totals of bytes and work in pages.

    Only what the rules read counts, which is never more than a verifier has read by then.
    """

    def __init__(self, pages: Pages) -> None:
        super().__init__()
        self.earning_bytes = Page(pages, "account/bytes", int)
        self.charged_by_rules = Page(pages, "account/charged", int)
        self._sizes = HashTable(pages, "account/objects", 32, 8, buckets=64)
        self._read_by_rules: dict[str, int] | None = None  # while they judge
        self._bytes_before = 0  # the total when this command began

    @property
    def stored_bytes(self) -> int:
        """The bytes that the rules read in earlier commands, plus those read in this one."""
        return self._bytes_before + super().stored_bytes

    def renew(self) -> None:
        """Begin a command, which may do as much as a verifier would for the whole ledger."""
        super().__init__(readers_patience())
        self._bytes_before = self.earning_bytes.read()

    @contextmanager
    def judging(self, entry_bytes: int) -> Iterator[None]:
        """Add the entries, the objects that their rules read, and the work, to the totals."""
        spent_before, read = self.spent, dict[str, int]()
        self._read_by_rules = read
        try:
            with super().judging(entry_bytes):
                yield
        finally:
            self._read_by_rules = None
        new_bytes = entry_bytes + sum(self._enter(digest, size) for digest, size in read.items())
        self.earning_bytes.write(self.earning_bytes.read() + new_bytes)
        self.charged_by_rules.write(self.charged_by_rules.read() + self.spent - spent_before)

    def note_read(self, digest: str, size: int) -> None:
        """Also remember the object for the totals, if a rule is what reads it."""
        super().note_read(digest, size)
        if self._read_by_rules is not None:
            self._read_by_rules[digest] = max(size, self._read_by_rules.get(digest, 0))

    def size_read(self, digest: str) -> int:
        """How much of an object the rules have read."""
        return max(map(int.from_bytes, self._sizes.find(raw_digest(digest))), default=0)

    def _enter(self, digest: str, size: int) -> int:
        """Record that `size` bytes of an object were read. Gives how many of them are new."""
        more = max(0, size - self.size_read(digest))
        if more:
            self._sizes.add(raw_digest(digest), size.to_bytes(8))
        return more
