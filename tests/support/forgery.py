"""A modified client: it signs whatever it is told to, and asks no rule."""

import time
from pathlib import Path

from idkmesh_ledger.core.rules.kinds import KINDS
from idkmesh_ledger.ledger.format.checkpoint import Checkpoint
from idkmesh_ledger.ledger.format.encoding import encode, in_order
from idkmesh_ledger.ledger.format.entry import NO_PREDECESSOR, parse_entry, sign_entry
from idkmesh_ledger.ledger.format.note import sign_note
from idkmesh_ledger.ledger.format.segments import Walk, frame, segment_name
from idkmesh_ledger.ledger.verify.pages import Pages
from idkmesh_ledger.ledger.verify.tree import Tree
from idkmesh_ledger.ledger.write.signers import load_signer
from idkmesh_ledger.store.directory import DirectoryStore
from idkmesh_ledger.store.object_writer import put_objects
from idkmesh_ledger.store.objects import Blob
from idkmesh_ledger.write.session import default_key


class Forger:
    def __init__(self, place, key=None):
        self.place, self.store = Path(place), DirectoryStore(place)
        self.signer = load_signer(key or default_key())

    def entries(self):
        return [parse_entry(raw) for raw in Walk(self.store)]

    def last(self, kind):
        return [entry for entry in self.entries() if entry.kind == kind][-1]

    def put(self, content):
        """Store bytes, or any other value as a manifest."""
        blob = Blob.of_bytes(content if isinstance(content, bytes) else encode(content))
        put_objects(self.store, [blob])
        return blob.digest

    def sign(self, kind, body, before, at=None):
        objects = KINDS[kind].objects(body) if kind in KINDS else []
        prev, seq = (before.digest, before.seq + 1) if before else (NO_PREDECESSOR, 0)
        at = time.time_ns() // 1000 if at is None else at
        return sign_entry(self.signer, kind, in_order(body), objects, prev, seq, at)

    def append(self, kind, body):
        """Add a correctly signed and linked entry, with a checkpoint. Gives the entry."""
        entry = self.sign(kind, body, self.entries()[-1])
        self.append_raw(entry.raw)
        return entry

    def append_raw(self, raw):
        self.store.create(segment_name(len(list(Walk(self.store)))), frame([raw]))
        self.sign_checkpoint()

    def rewrite(self, change):
        """Sign the whole history again. `change(entry)` gives its new body, or None to drop it."""
        old, new, renamed = self.entries(), [], {}
        for entry in old:
            if (body := change(entry)) is not None:
                body = {k: renamed.get(v, v) if isinstance(v, str) else v for k, v in body.items()}
                new.append(self.sign(entry.kind, body, new[-1] if new else None, entry.time))
                renamed[entry.id] = new[-1].id
        for segment in self.place.glob("log/*/*.seg"):
            segment.unlink()
        self.store.create(segment_name(0), frame(entry.raw for entry in new))
        self.sign_checkpoint()

    def sign_checkpoint(self):
        raws, tree = list(Walk(self.store)), Tree(Pages())
        for index, raw in enumerate(raws):
            tree.append(index, raw)
        origin = parse_entry(raws[0]).body["origin"]
        text = Checkpoint(origin, len(raws), tree.root(len(raws))).text
        (self.place / "checkpoint").write_bytes(sign_note(text, origin, self.signer).encode())
