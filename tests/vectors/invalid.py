"""How the ledgers of index.json with one fault each were built, and where the fault is."""

from functools import partial

import msgpack
from bench import private_key, vector
from valid import BOTH_ARMS, command_cohort

from idkmesh_ledger.ledger.format.entry import DOMAIN
from idkmesh_ledger.ledger.format.note import Note, parse_note, sign_note
from idkmesh_ledger.ledger.format.public_keys import format_public
from idkmesh_ledger.ledger.format.segments import segment_name
from idkmesh_ledger.store.objects import object_name
from support.forgery import Forger
from support.lab import rows

GROUP_ORDER = 2**252 + 27742317777372353535851937790883648493
NEUTRAL_POINT = (1).to_bytes(32, "little")
NOTHING = "b3:" + "0" * 64

invalid = partial(vector, rules=1)


def forge(lab, kind, **body):
    return lab.forger.append(kind, body).seq


def about_quiz(lab):
    return {"cohort": "quiz", "freeze": lab.forger.last("freeze").id}


def outcome(lab, **changes):
    slot = {"item": "q1", "arm": "A", "repeat": 1, "try": 1}
    return {**about_quiz(lab), **slot, "candidate": {"answer": "yes"}, "score": 1.0, **changes}


def forge_freeze(lab, file):
    draft = lab.ok("append", "cohort", file)
    lab.ok("calibrate", draft["cohort"])
    return lambda: forge(
        lab, "freeze", cohort=draft["cohort"], definition=draft["definition_digest"]
    )


def second_entry(lab, change=bytes, sign=None, **fields):
    """A `key` entry, with other fields, or with its payload changed before it is signed."""
    forger = lab.forger
    body = {"key": lab.key("runner"), "name": "n", "roles": ["runner"]}
    entry = forger.sign("key", body, forger.last("genesis"))
    payload = change(msgpack.packb({**msgpack.unpackb(entry.raw[:-64]), **fields}))
    forger.append_raw(payload + (sign or bytes)(forger.signer.sign(DOMAIN + payload)))
    return 1


def replacing(old, new):
    def change(payload):
        assert payload.count(old) == 1
        return payload.replace(old, new)

    return change


def flip_last(data):
    return data[:-1] + bytes([data[-1] ^ 1])


def edit(lab, name, change):
    path = lab.place / name
    content = change(path.read_bytes())
    path.unlink()
    path.write_bytes(content)


@invalid("malformed")
def long_integer(lab):
    """The seq 1 as a uint8."""
    return second_entry(lab, replacing(b"\xa3seq\x01", b"\xa3seq\xcc\x01"))


@invalid("malformed")
def long_string(lab):
    """A short string as a str8."""
    return second_entry(lab, replacing(b"\xa4kind", b"\xd9\x04kind"))


@invalid("malformed")
def duplicate_key(lab):
    """The key `v` twice."""
    return second_entry(lab, lambda payload: b"\x89" + payload[1:] + b"\xa1v\x01")


@invalid("malformed")
def unsorted_keys(lab):
    """A body whose keys are out of order."""
    return second_entry(lab, body={"roles": ["runner"], "key": lab.key("runner")})


@invalid("malformed")
def trailing_byte(lab):
    """A byte between the payload's map and the signature."""
    return second_entry(lab, lambda payload: payload + b"\xc0")


@invalid("malformed")
def invalid_utf8(lab):
    """A string that is not UTF-8."""
    return second_entry(lab, replacing(b"\xa4name\xa1n", b"\xa4name\xa1\xff"))


@invalid("malformed")
def float32(lab):
    """A right score, as a float32."""
    lab.freeze()
    forger = lab.forger
    entry = forger.sign("outcome", outcome(lab), forger.last("freeze"))
    payload = msgpack.packb(msgpack.unpackb(entry.raw[:-64]), use_single_float=True)
    forger.append_raw(payload + forger.signer.sign(DOMAIN + payload))
    return entry.seq


@invalid("malformed")
def not_a_number(lab):
    """A float that is not finite."""
    return second_entry(lab, body={"score": float("nan")})


@invalid("malformed")
def unnamed_object(lab):
    """`objects` lists a digest that the body does not name."""
    return second_entry(lab, objects=[bytes(32)])


@invalid("malformed")
def unknown_field(lab):
    """A body with a field that its schema lacks."""
    return forge(lab, "key", key=lab.key("runner"), roles=["runner"], more=1)


@invalid("malformed")
def small_order_key(lab):
    """A `key` entry that adds the neutral point."""
    return forge(lab, "key", key=format_public(NEUTRAL_POINT), roles=["runner"])


@invalid("malformed")
def needless_upgrade(lab):
    """An upgrade to the rules already in force."""
    return forge(lab, "upgrade", rules=1)


@invalid("bad-signature")
def flipped_signature(lab):
    """One bit of a signature."""
    return second_entry(lab, sign=lambda signature: bytes([signature[0] ^ 1]) + signature[1:])


@invalid("bad-signature")
def unreduced_signature(lab):
    """A good signature, with the group's order added to S."""

    def unreduce(signature):
        scalar = int.from_bytes(signature[32:], "little") + GROUP_ORDER
        return signature[:32] + scalar.to_bytes(32, "little")

    return second_entry(lab, sign=unreduce)


@invalid("bad-signature")
def small_order_signer(lab):
    """Under the neutral point, lax libraries accept this signature for every message."""
    return second_entry(lab, sign=lambda _: NEUTRAL_POINT + bytes(32), signer=NEUTRAL_POINT)


@invalid("broken-link")
def wrong_predecessor(lab):
    """`prev` is not the entry before."""
    return second_entry(lab, prev=bytes(32))


@invalid("broken-link")
def wrong_number(lab):
    """`seq` is not the entry's place."""
    return second_entry(lab, seq=2)


@invalid("broken-link")
def stray_segment(lab):
    """A segment that the walk never reaches."""
    lab.forger.store.create(segment_name(5), (lab.place / segment_name(0)).read_bytes())


@invalid("truncated")
def lost_commit(lab):
    """The checkpoint covers a segment that is gone."""
    second_entry(lab)
    (lab.place / segment_name(1)).unlink()
    return 1


@invalid("truncated")
def cut_segment(lab):
    """A segment ends inside an entry."""
    second_entry(lab)
    edit(lab, segment_name(1), lambda data: data[:-1])
    return 1


@invalid("bad-checkpoint")
def no_checkpoint(lab):
    """The checkpoint is missing."""
    (lab.place / "checkpoint").unlink()


@invalid("bad-checkpoint")
def wrong_root(lab):
    """A well-signed checkpoint of another branch."""
    branch = lab.branch()
    forge(branch, "key", key=lab.key("other"), roles=["runner"])
    second_entry(lab)
    edit(lab, "checkpoint", lambda _: (branch.place / "checkpoint").read_bytes())


@invalid("bad-checkpoint")
def checkpoint_by_a_stranger(lab):
    """The right root, signed by no key of the ledger."""
    text = parse_note((lab.place / "checkpoint").read_bytes()).text
    signer = Forger(lab.place, private_key("stranger").decode()).signer
    edit(lab, "checkpoint", lambda _: sign_note(text, text.split("\n")[0], signer).encode())


def _source_of_cohort(lab):
    lab.freeze()
    entry = lab.forger.last("cohort")
    return object_name(entry.body["source"]), entry.seq


@invalid("missing-object")
def missing_object(lab):
    """The cohort file is gone."""
    name, seq = _source_of_cohort(lab)
    (lab.place / name).unlink()
    return seq


@invalid("corrupt-object")
def corrupt_object(lab):
    """One bit of the cohort file."""
    name, seq = _source_of_cohort(lab)
    edit(lab, name, flip_last)
    return seq


@invalid("pin-mismatch")
def rewritten_history(lab):
    """The key holder signed the history again, with another nonce."""
    pin = lab.forger.last("genesis").id
    lab.forger.rewrite(lambda entry: {**entry.body, "nonce": "0" * 64})
    return None, {"pins": [pin]}


def forge_anchor(lab, note, **objects):
    put = lab.forger.put
    named = {name: put(content) for name, content in {"checkpoint": note, **objects}.items()}
    return forge(lab, "anchor", size=int(note.split(b"\n")[1]), **named)


@invalid("bad-anchor")
def token_of_another_checkpoint(lab):
    """A good token, over an earlier checkpoint."""
    token = lab.token()
    second_entry(lab)
    return forge_anchor(lab, (lab.place / "checkpoint").read_bytes(), timestamp=token)


@invalid("bad-anchor")
def forged_token(lab):
    """A token whose signature fails under the certificate that it carries."""
    token = flip_last(lab.token())
    return forge_anchor(lab, (lab.place / "checkpoint").read_bytes(), timestamp=token)


@invalid("bad-anchor")
def forged_cosignature(lab):
    """A bad cosignature under a key that the reader lists."""
    file, policy = lab.cosigned()
    note = parse_note(file.read_bytes())
    own, line = note.signatures
    forged = Note(note.text, (own, line._replace(value=flip_last(line.value))))
    return forge_anchor(lab, forged.encode()), {"policy": policy}


@invalid("unsupported-version")
def newer_format(lab):
    """`v` is 1000."""
    return second_entry(lab, v=1000)


@invalid("unsupported-version")
def unknown_kind(lab):
    """A kind that no release defines."""
    return second_entry(lab, kind="never-a-kind")


@invalid("unsupported-version")
def newer_rules(lab):
    """An upgrade to rules 1000."""
    return forge(lab, "upgrade", rules=1000)


@invalid("unmet-requirement")
def required_anchor(lab):
    """A sound ledger with no anchor, for a reader who requires one."""
    seq = lab.freeze()["seq"]
    lab.record(BOTH_ARMS[:1])
    return seq, {"require": ["anchored"]}


@invalid("unauthorized")
def runner_grants_a_role(lab):
    """A runner makes itself an admin."""
    key = lab.key("runner")
    forge(lab, "key", key=key, roles=["runner"])
    return (
        Forger(lab.place, lab.folder / "runner").append("key", {"key": key, "roles": ["admin"]}).seq
    )


@invalid("bad-key")
def last_admin_removed(lab):
    """The only admin gives up the role."""
    return forge(lab, "key", key=lab.key("author"), roles=["author"])


@invalid("bad-redaction")
def frozen_object_redacted(lab):
    """A redaction of the frozen items."""
    lab.freeze()
    return forge(lab, "redaction", object=lab.forger.last("cohort").body["items"], reason="x")


@invalid("already-frozen")
def definition_changed(lab):
    """A frozen cohort gets more repeats."""
    lab.freeze()
    return forge(lab, "cohort", **{**lab.forger.last("cohort").body, "repeats": 2})


@invalid("not-frozen")
def run_before_freeze(lab):
    """A run of a draft."""
    lab.ok("append", "cohort", lab.cohort_file())
    return forge(lab, "run", cohort="quiz", freeze=NOTHING, command=[])


@invalid("uncalibrated")
def freeze_without_calibration(lab):
    """A script is frozen with no calibration and no waiver."""
    draft = lab.ok("append", "cohort", command_cohort(lab))
    return forge(lab, "freeze", cohort="quiz", definition=draft["definition_digest"])


def _burned(lab, cause):
    lab.freeze()
    lab.ok("append", "burn", "quiz", "--cause", cause, "--reason", "x")
    return forge_freeze(lab, lab.cohort_file("next"))


@invalid("stale-semantics")
def defective_key_kept(lab):
    """The successor of a defective answer key has the same key."""
    freeze = _burned(lab, "evaluator-defect")
    forge(lab, "supersession", old="quiz", new="next", reason="x")
    return freeze()


@invalid("undeclared-lineage")
def burned_items_reused(lab):
    """A cohort shares items with a burned one, and does not supersede it."""
    return _burned(lab, "no-headroom")()


@invalid("seen-item")
def seen_item_frozen(lab):
    """An item with an outcome is frozen again, undeclared."""
    lab.freeze()
    lab.record(BOTH_ARMS[:1])
    return forge_freeze(lab, lab.cohort_file("next"))()


@invalid("duplicate-outcome")
def outcome_replaced(lab):
    """A right answer follows a wrong one in the same slot."""
    lab.freeze()
    lab.record(BOTH_ARMS[:1])
    return forge(lab, "outcome", **outcome(lab))


@invalid("unknown-slot")
def unfrozen_arm(lab):
    """An outcome for an arm that was not frozen."""
    lab.freeze()
    return forge(lab, "outcome", **outcome(lab, arm="C"))


@invalid("closed")
def outcome_after_burn(lab):
    """An outcome for a burned cohort."""
    lab.freeze()
    lab.ok("append", "burn", "quiz", "--cause", "other", "--reason", "x")
    return forge(lab, "outcome", **outcome(lab))


@invalid("bad-reveal")
def wrong_salt(lab):
    """The sealed content, under another salt."""
    lab.freeze(sealed=["key.json"])
    lab.ok("append", "reveal", "quiz")
    lab.forger.rewrite(lambda e: {**e.body, "salt": "0" * 64} if e.kind == "reveal" else e.body)
    return lab.forger.last("reveal").seq


@invalid("still-sealed")
def verdict_before_reveal(lab):
    """A verdict on outcomes that nobody can score yet."""
    lab.freeze(sealed=["key.json"], criterion={})
    lab.record(BOTH_ARMS[:1])
    return forge(lab, "verdict", **about_quiz(lab), verdict="DESCRIPTIVE", values={})


@invalid("wrong-score")
def wrong_answer_scored_right(lab):
    """A wrong answer with the score 1."""
    lab.freeze()
    return forge(lab, "outcome", **outcome(lab, candidate={"answer": "no"}))


@invalid("wrong-verdict")
def tie_called_a_pass(lab):
    """PASS, where the criterion gives FAIL."""
    lab.freeze()
    lab.record(rows("A") + rows("B"))
    return forge(lab, "verdict", **about_quiz(lab), verdict="PASS", values={"b": 0.0, "c": 0.0})


@invalid("incomplete")
def gaps_unexplained(lab):
    """The right verdict, with outcomes missing and no reason given."""
    lab.freeze()
    lab.record(BOTH_ARMS[:1])
    lab.ok("verdict", "quiz", "--incomplete", "x")
    lab.forger.rewrite(lambda e: {k: value for k, value in e.body.items() if k != "incomplete"})
    return lab.forger.last("verdict").seq
