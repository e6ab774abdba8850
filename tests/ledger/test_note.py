from base64 import b64decode
from contextlib import suppress

import pytest
from nacl.signing import VerifyKey

from idkmesh_ledger.ledger.format.note import (
    COSIGNATURE,
    ED25519,
    MAX_NOTE_BYTES,
    MAX_SIGNATURES,
    MAX_TIME,
    Note,
    Signature,
    VerifierKey,
    check_name,
    cosign,
    cosigned_at,
    is_signed_by,
    merge,
    parse_note,
    sign_note,
)
from idkmesh_ledger.ledger.format.textfields import to_base64
from support.trees import SignedTree, flipped_bits, new_signer

LOG = SignedTree()
NOTE = LOG.note(3)
COSIGNER = new_signer()
WITNESS = VerifierKey("w", COSIGNATURE, COSIGNER.public)
COSIGNED = cosign(NOTE, "w", COSIGNER, 1000)


def test_a_note_reads_back_as_written():
    assert parse_note(COSIGNED.encode()) == COSIGNED
    assert is_signed_by(COSIGNED, LOG.key)
    assert cosigned_at(COSIGNED, WITNESS) == 1000


def test_text_may_hold_empty_lines():
    note = sign_note("one\n\ntwo\n", LOG.origin, LOG.signer)
    assert parse_note(note.encode()) == note


def test_every_flipped_bit_fails():
    for data in flipped_bits(COSIGNED.encode()):
        with suppress(ValueError):
            note = parse_note(data)
            assert not (is_signed_by(note, LOG.key) and cosigned_at(note, WITNESS)), data


def test_an_unknown_key_is_not_a_bad_signature():
    assert not is_signed_by(NOTE, SignedTree().key)
    assert cosigned_at(NOTE, WITNESS) is None
    altered = Note("other\n", COSIGNED.signatures)
    with pytest.raises(ValueError, match="invalid"):
        is_signed_by(altered, LOG.key)
    with pytest.raises(ValueError, match="invalid"):
        cosigned_at(altered, WITNESS)


def test_a_good_line_does_not_excuse_a_bad_one_from_the_same_key():
    with pytest.raises(ValueError, match="invalid"):
        is_signed_by(Note(NOTE.text, NOTE.signatures + LOG.note(4).signatures), LOG.key)


def test_neither_kind_of_signature_stands_in_for_the_other():
    assert not is_signed_by(COSIGNED, WITNESS)
    assert not is_signed_by(COSIGNED, VerifierKey("w", ED25519, COSIGNER.public))
    assert cosigned_at(COSIGNED, LOG.key) is None


def test_a_cosignature_has_the_specified_bytes():
    value = b64decode(COSIGNED.encode().split()[-1])
    assert value[4:12] == (1000).to_bytes(8, "big")
    message = b"cosignature/v1\ntime 1000\n" + NOTE.text.encode()
    assert VerifyKey(COSIGNER.public).verify(message, value[12:]) == message


def test_the_earliest_of_several_cosignatures_counts():
    assert cosigned_at(cosign(COSIGNED, "w", COSIGNER, 999), WITNESS) == 999


@pytest.mark.parametrize("time", [0, MAX_TIME + 1])
def test_a_well_signed_impossible_time_is_refused(time):
    signature = COSIGNER.sign(f"cosignature/v1\ntime {time}\n{NOTE.text}".encode())
    note = Note(NOTE.text, (Signature("w", WITNESS.key_id, time.to_bytes(8) + signature),))
    with pytest.raises(ValueError, match="impossible time"):
        cosigned_at(note, WITNESS)


def test_merging_keeps_unknown_lines_once_and_counts_none():
    key = VerifierKey("w", 0x06, bytes(1312))
    other = Note(NOTE.text, (*NOTE.signatures, Signature("w", key.key_id, bytes(2428))))
    merged = parse_note(merge(COSIGNED, other).encode())
    assert merged.signatures == (*COSIGNED.signatures, other.signatures[-1])
    assert cosigned_at(merged, key) is None
    with pytest.raises(ValueError, match="different texts"):
        merge(NOTE, LOG.note(4))


def test_size_and_signatures_are_bounded():
    line = NOTE.signatures[0].line.encode()
    full = NOTE.encode() + line * (MAX_SIGNATURES - 1)
    assert len(parse_note(full).signatures) == MAX_SIGNATURES
    with pytest.raises(ValueError, match="to 100"):
        parse_note(full + line)
    with pytest.raises(ValueError, match="longer"):
        parse_note(b"a" * MAX_NOTE_BYTES + NOTE.encode())


def test_a_shortened_note_is_malformed():
    data = NOTE.encode()
    for end in range(len(data)):
        with pytest.raises(ValueError, match="note"):
            parse_note(data[:end])


def test_changed_line_ends_are_named_as_the_cause():
    with pytest.raises(ValueError, match="CRLF"):
        parse_note(NOTE.encode().replace(b"\n", b"\r\n"))


@pytest.mark.parametrize("name", ["", "a b", "a+b", "a\n", "a\u2003b", "a\x1b", "a\x9b", "\udc80"])
def test_unusable_names_are_refused(name):
    check_name("läb.example/a#1")
    with pytest.raises(ValueError, match="cannot name"):
        check_name(name)


def test_a_verifier_key_reads_back_and_no_damaged_one_does():
    assert VerifierKey.parse(str(LOG.key)) == LOG.key
    for text in flipped_bits(str(LOG.key).encode()):
        with suppress(ValueError):
            assert not VerifierKey.parse(text.decode()).is_checkable


def test_a_weak_verifier_key_is_refused():
    with pytest.raises(ValueError, match="prime order"):
        VerifierKey.parse("w+00000000+" + to_base64(b"\x04\x01" + bytes(31)))
