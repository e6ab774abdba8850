import json

from idkmesh_ledger.ledger.format.signatures import is_valid_key, verify_signature
from support.corpus import corpus
from support.trees import flipped_bits, new_signer


def test_edge_cases_on_which_libraries_disagree_get_the_strict_answer():
    cases = json.loads(corpus("ed25519-edges.json").read_text())
    fields = "public_key", "message", "signature"
    answers = [verify_signature(*(bytes.fromhex(case[f]) for f in fields)) for case in cases]
    assert len(cases) == 11
    assert answers == [case["accept"] for case in cases]


def test_any_flipped_bit_fails():
    signer = new_signer()
    public, signature = signer.public, signer.sign(b"m")
    assert verify_signature(public, b"m", signature)
    assert not any(verify_signature(bad, b"m", signature) for bad in flipped_bits(public))
    assert not any(verify_signature(public, bad, signature) for bad in flipped_bits(b"m"))
    assert not any(verify_signature(public, b"m", bad) for bad in flipped_bits(signature))


def test_bytes_cannot_move_between_signature_and_message():
    signer = new_signer()
    signature = signer.sign(b"ab")
    assert not verify_signature(signer.public, b"b", signature + b"a")
    assert not verify_signature(signer.public, signature[-1:] + b"ab", signature[:-1])


def test_keys_of_small_order_or_another_length_are_invalid():
    public = new_signer().public
    assert is_valid_key(public)
    for bad in b"", public[:31], public + b"\0", bytes(32), b"\x01" + bytes(31):
        assert not is_valid_key(bad)
