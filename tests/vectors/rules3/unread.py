"""The fields of candidates that nothing reads, in an object that can be redacted."""

from bench import vector

from support.lab import rows
from support.packs import forge_pack, object_file, right_rows

WON = [{**row, "raw": f"reply to {row['item']}"} for row in rows("A", ("q1", "q2")) + rows("B")]
PASSED = {"quiz": ("concluded", "chain-order", "PASS")}


def recorded(lab, **settings):
    """Gives the first entry of the import, and the digest of its unread fields."""
    lab.freeze(**settings)
    receipt = lab.record(WON)
    seq = receipt["seq"] - receipt["written"] + 1
    return seq, lab.forger.entries()[seq].body["unread"]


@vector()
def unread_fields(lab):
    """Every outcome of an import names one object with their unread fields."""
    recorded(lab)
    lab.ok("verdict", "quiz")
    return PASSED


@vector()
def unread_fields_of_a_pack(lab):
    """A pack names such an object for its rows."""
    recorded(lab, packed=True)
    lab.ok("verdict", "quiz")
    return PASSED


@vector()
def unread_fields_redacted(lab):
    """The object and the result file are both redacted, which changes no claim."""
    _, unread = recorded(lab, packed=True)
    lab.ok("verdict", "quiz")
    assert lab.ok("append", "redaction", unread, "--reason", "a token")["written"] == 2
    return PASSED


@vector()
def unread_fields_withheld_from_the_start(lab):
    """`unread` names a digest that an earlier entry redacted: here, the result file's."""
    recorded(lab, packed=True)
    lab.ok("verdict", "quiz")
    lab.ok("append", "redaction", "results.jsonl", "--reason", "a token")
    redacted = lab.forger.last("redaction").body["object"]
    lab.freeze("next", topic="next", packed=True)
    lab.ok("append", "outcome", "next", "results.jsonl")
    assert lab.forger.last("pack").body["unread"] == redacted
    lab.ok("verdict", "next")
    return PASSED | {"next": ("concluded", "retrospective", "PASS")}


@vector("missing-object")
def unread_fields_missing(lab):
    """The object is gone, with no redaction."""
    seq, unread = recorded(lab, packed=True)
    object_file(lab, unread).unlink()
    return seq


@vector("corrupt-object")
def unread_fields_changed(lab):
    """One bit of the object is flipped."""
    seq, unread = recorded(lab)
    data = (file := object_file(lab, unread)).read_bytes()
    file.unlink()
    file.write_bytes(data[:-1] + bytes([data[-1] ^ 1]))
    return seq


@vector("needs-upgrade", rules=2)
def unread_fields_under_rules_2(lab):
    """A pack of rules 2 names such an object."""
    lab.freeze(packed=True)
    return forge_pack(lab, right_rows(), unread=lab.forger.put(b"no records"))
