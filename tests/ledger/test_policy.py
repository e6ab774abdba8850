from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from idkmesh_ledger.ledger.anchors.policy import Attestation, attestation, parse_policy
from idkmesh_ledger.ledger.format.note import COSIGNATURE, Note, VerifierKey, cosign, sign_note
from support.trees import SignedTree, new_signer

LOG = SignedTree()
SIGNERS = {name: new_signer() for name in "abcd"}
KEYS = {name: VerifierKey(f"{name}.example", COSIGNATURE, s.public) for name, s in SIGNERS.items()}
WITNESSES = "".join(f"witness {name} {key}\n" for name, key in KEYS.items())
NESTED = f"log {LOG.key}\n{WITNESSES}group two 2 a b c\ngroup both all two d\nquorum both\n"


def cosigned(note=None, **times):
    note = note or LOG.note(3)
    for name, time in times.items():
        note = cosign(note, KEYS[name].name, SIGNERS[name], time)
    return note


def attested(policy, note):
    return attestation(parse_policy(policy.encode()), note)


def test_witnesses_keep_their_names_keys_and_addresses():
    text = f"witness a {KEYS['a']} https://a.example/#x\nwitness b {KEYS['b']} # no url\nquorum a"
    assert parse_policy(text.encode()).witnesses == (
        ("a", KEYS["a"], "https://a.example/#x"),
        ("b", KEYS["b"], None),
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_a_policy_as_editors_save_it_equals_a_clean_one(encoding):
    saved = ("# café\n\n" + NESTED).replace(" ", " \t").replace("\n", " \r\n ").encode(encoding)
    assert parse_policy(saved) == parse_policy(NESTED.encode())


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ({"a": 10, "b": 20, "d": 5}, Attestation(("a", "b", "d"), 20)),
        ({"a": 90, "b": 20, "c": 10, "d": 30}, Attestation(("b", "c", "d"), 30)),
        ({"a": 10, "b": 20, "c": 30}, None),
        ({"a": 10, "d": 20}, None),
        ({}, None),
    ],
)
def test_the_time_is_when_the_quorum_was_first_met(times, expected):
    assert attested(NESTED, cosigned(**times)) == expected


def test_one_witness_cosigning_twice_counts_once():
    assert attested(NESTED, cosigned(cosigned(a=1, d=1), a=2)) is None


def test_a_witness_outside_the_quorum_is_not_named():
    policy = WITNESSES + "group one any a b\nquorum one"
    assert attested(policy, cosigned(b=7, c=1)) == Attestation(("b",), 7)


def test_a_quorum_of_none_attests_nothing():
    assert attested(WITNESSES + "quorum none", cosigned(a=1)) is None


def test_a_listed_log_must_have_signed_under_its_own_origin():
    policy = f"log {LOG.key}\n{WITNESSES}quorum a"
    other_origin = sign_note(SignedTree("other").note(3).text, LOG.origin, LOG.signer)
    assert attested(policy, cosigned(a=1))
    assert attested(policy, cosigned(SignedTree().note(3), a=1)) is None
    assert attested(policy, cosigned(other_origin, a=1)) is None


@pytest.mark.parametrize("line", [0, 1])
def test_a_bad_signature_from_a_listed_key_fails_even_with_a_quorum(line):
    good, stray = cosigned(a=1), cosigned(LOG.note(4), b=1).signatures[line]
    with pytest.raises(ValueError, match="invalid"):
        attested(f"log {LOG.key}\n{WITNESSES}quorum a", Note(good.text, (*good.signatures, stray)))


def test_a_key_that_cannot_be_checked_is_listed_and_never_counts():
    key = VerifierKey("a.example", 0x06, bytes(1312))
    assert attested(f"witness a {key}\nquorum a", cosigned(a=1)) is None


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("witnes e", "expected"),
        ("group g any", "expected"),
        ("quorum a b", "expected"),
        ("quorum later", "no witness or group"),
        ("group g any g", "no witness or group"),
        ("group g any none", "no witness or group"),
        ("group g 2 a a", "only once"),
        ("group g 0 a", "from 1 to 1"),
        ("group g 3 a b", "from 1 to 2"),
        ("group g most a", "threshold"),
        ("group a any b", "taken"),
        ("group none any b", "taken"),
        ("group g\x1b any b", "control"),
        ("witness e nonsense", "verifier key"),
        ("witness e {log}", "needs type 0x04"),
        ("witness e {renamed}", "already listed"),
        ("log {witness_as_log}", "already listed"),
    ],
)
def test_errors_name_the_line_and_the_cause(line, cause):
    line = line.format(
        log=LOG.key,
        renamed=VerifierKey("e", COSIGNATURE, KEYS["a"].public),
        witness_as_log=SignedTree(signer=SIGNERS["a"]).key,
    )
    with pytest.raises(ValueError, match=f"line 5: .*{cause}"):
        parse_policy(f"{WITNESSES}{line}\nquorum a\n".encode())


@pytest.mark.parametrize("text", ["", "quorum none\nquorum none"])
def test_there_is_exactly_one_quorum(text):
    with pytest.raises(ValueError, match="`quorum` line"):
        parse_policy(text.encode())


@given(st.integers(0, len(NESTED)), st.integers(0, 9), st.binary(max_size=6))
def test_an_edited_policy_is_refused_or_attests_nothing_without_cosignatures(at, cut, inserted):
    data = NESTED.encode()
    with suppress(ValueError):
        policy = parse_policy(data[:at] + inserted + data[at + cut :])
        assert attestation(policy, LOG.note(3)) is None
