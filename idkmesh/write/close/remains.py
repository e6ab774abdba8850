"""What a ledger still holds of some rows after a redaction, so that its user can be told."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from idkmesh_ledger.audit.browsing import stored_deliveries, unpacked_entries
from idkmesh_ledger.core.model.manifests import Source
from idkmesh_ledger.ledger.format.entry import Entry
from idkmesh_ledger.ledger.verify.chain import Chain
from idkmesh_ledger.ledger.verify.holdings import REDACTED
from idkmesh_ledger.messages import count, shown, some
from idkmesh_ledger.store.base import Store

_PARTS_WITH_TEXT = {"error": "the text of each error", "note": "notes", "values": "declared values"}


@dataclass
class Remains:
    """The places that still hold some rows' content. Objects are listed by digest."""

    files: dict[str, str] = field(default_factory=dict)  # names of files with the same rows
    companions: dict[str, str] = field(default_factory=dict)
    detached: set[str] = field(default_factory=set)
    fields: set[str] = field(default_factory=set)  # of candidates, in entries and chunks
    parts: set[str] = field(default_factory=set)  # those of `_PARTS_WITH_TEXT` that are there too

    def in_words(self) -> Iterator[str]:
        """A warning for each place where a secret may still be."""
        for digest, name in self.files.items():
            yield f"the file {shown(name)} has the same fields, and stays. Redact it too: {digest}"
        for digest, name in self.companions.items():
            yield f"{shown(name)}, which was read beside the result file, stays as {digest}"
        if self.detached:
            yield (
                f"the ledger still has every field of {count(len(self.detached), 'row')}, in "
                f"detached candidates ({some(sorted(self.detached), 3)}). To remove those, redact "
                "the result file with --with-detached, or each by its digest"
            )
        kept = [words for part, words in _PARTS_WITH_TEXT.items() if part in self.parts]
        if self.fields:
            noun = "field" if len(self.fields) == 1 else "fields"
            kept.insert(0, f"the {noun} {some(map(shown, sorted(self.fields)), 10)}")
        if kept:
            yield f"no redaction can remove what the outcomes themselves hold: {'; '.join(kept)}"


def remains_of(store: Store, chain: Chain, gone: Container[str]) -> Remains:
    """What stays of the rows whose result file, or whose unread fields, are among these objects."""
    remains = Remains()
    for entry, source in stored_deliveries(store, chain):
        file = source.get("file") if source else None
        if file not in gone and entry.body.get("unread") not in gone:
            continue
        if source and file not in gone and _is_held(chain, source):
            remains.files[source["file"]] = source["name"]
            continue
        for name, digest in source.get("companions", {}).items() if source else ():
            if digest not in gone and chain.holdings.state(digest) != REDACTED:
                remains.companions[digest] = name
        for outcome in unpacked_entries(chain, entry):
            _note_outcome(remains, chain, outcome)
    return remains


def remains_of_candidates(store: Store, chain: Chain, digests: set[str]) -> Remains:
    """What stays of the rows that have one of these objects as their detached candidate."""
    remains = Remains()
    for entry, source in stored_deliveries(store, chain):
        for outcome in unpacked_entries(chain, entry):
            if outcome.body.get("detached") in digests:
                _note_outcome(remains, chain, outcome)
                if source and _is_held(chain, source):
                    remains.files[source["file"]] = source["name"]
    remains.detached -= digests
    return remains


def _is_held(chain: Chain, source: Source) -> bool:
    return "file" in source and chain.holdings.state(source["file"]) != REDACTED


def _note_outcome(remains: Remains, chain: Chain, outcome: Entry) -> None:
    body = outcome.body
    remains.fields.update(body.get("candidate", ()))
    remains.parts.update(_PARTS_WITH_TEXT.keys() & body.keys())
    if "detached" in body and chain.holdings.state(body["detached"]) != REDACTED:
        remains.detached.add(body["detached"])
