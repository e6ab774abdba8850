"""Each library that the page replaces, beside the real one: the same code runs in both."""

import base64
import copy
import json
import random
from functools import cache
from unittest import mock

import pytest
from asn1crypto.algos import DSASignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from nacl.bindings import crypto_box_seal, crypto_scalarmult_base

import idkmesh_ledger
from idkmesh_ledger import schemas
from idkmesh_ledger.ledger.anchors.algorithms import CURVES, HASHES
from idkmesh_ledger.ledger.anchors.primitives import _CURVES
from idkmesh_ledger.ledger.format.compression import compress
from support.corpus import corpus
from support.frames import DAMAGED
from support.token_cases import ACCEPTED, CASES
from support.vectors import FOLDER, VECTORS

pytestmark = pytest.mark.interop

ODD_VALUES = [
    None,
    True,
    0,
    1,
    -1,
    1.0,
    1.5,
    2**63,
    "",
    "x",
    "😀" * 200,
    [],
    [1, 1.0],
    {},
    {"x": 1},
]


def in_both(page, source, given):
    scope = {}
    exec(source, scope)
    native = json.loads(json.dumps(scope["answer"](json.loads(json.dumps(given)))))
    assert page.python(source, given) == native
    return native


def test_ed25519_edge_cases_get_the_strict_answer(page):
    cases = json.loads(corpus("ed25519-edges.json").read_text())
    source = """
from idkmesh_ledger.ledger.format.signatures import verify_signature
def answer(cases):
    fields = "public_key", "message", "signature"
    return [verify_signature(*(bytes.fromhex(case[f]) for f in fields)) for case in cases]
"""
    assert in_both(page, source, cases) == [case["accept"] for case in cases]


def test_hashes_agree_at_every_boundary_and_in_pieces(page):
    source = """
from blake3 import blake3
def answer(sizes):
    running, found = blake3(), []
    for size in sizes:
        data = (bytes(range(251)) * (size // 251 + 1))[:size]
        running.update(memoryview(data))
        found += [blake3(data).hexdigest(), running.hexdigest(20), running.digest(64).hex()]
    found += [blake3(b"seed").hexdigest(length) for length in (1024, 1025, 5276)]
    return found
"""
    in_both(page, source, [0, 1, 63, 64, 65, 1023, 1024, 1025, 2049, 31744, 2**20 + 1])


def test_rsa_and_ecdsa_agree_on_good_and_damaged_signatures(page):
    cases, key = [], rsa.generate_private_key(65537, 2048)
    numbers = [key.public_key().public_numbers().n, 65537]
    for name in HASHES:
        digest = getattr(hashes, name.upper())()
        pss = padding.PSS(padding.MGF1(hashes.SHA256()), 20)
        for scheme, used in (f"{name}_rsa", padding.PKCS1v15()), ([name, "sha256", 20], pss):
            cases.append([numbers, scheme, name, key.sign(b"m", used, digest).hex()])
        for curve in CURVES:
            secret = ec.generate_private_key(_CURVES[curve])
            point = secret.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
            signature = secret.sign(b"m", ec.ECDSA(digest))
            cases.append([[curve, point.hex()], f"{name}_ecdsa", name, signature.hex()])
    source = """
from idkmesh_ledger.ledger.anchors.algorithms import CurveKey, Pss, RsaKey, holds
def answer(cases):
    found = []
    for (first, second), scheme, name, signature in cases:
        key = RsaKey(first, second) if second == 65537 else CurveKey(first, bytes.fromhex(second))
        scheme = scheme if isinstance(scheme, str) else Pss(*scheme)
        found.append([holds(key, scheme, name, m, bytes.fromhex(signature)) for m in (b"m", b"n")])
    return found
"""
    assert in_both(page, source, cases) == [[True, False]] * len(cases)
    with_rsa, with_curve = cases[0], cases[2]
    r, s = DSASignature.load(bytes.fromhex(with_curve[3])).native.values()
    order = ec.SECP256R1().group_order
    pairs = (r, order - s), (r, s + order), (r + order, s), (0, 0), (r, -s), (1, 1)
    odd = [
        *([*with_curve[:3], DSASignature({"r": r, "s": s}).dump().hex()] for r, s in pairs),
        [*with_curve[:3], with_curve[3] + "00"],
        *([*with_rsa[:3], each] for each in ("", "00" * 256, "ff" * 256, "00" + with_rsa[3])),
        *([["secp256r1", each], *with_curve[1:]] for each in ("", "00", "04" + "01" * 64)),
    ]
    assert [good for good, _ in in_both(page, source, odd)] == [True, *[False] * 10, *[None] * 3]


def test_real_tokens_lead_to_the_same_roots(page):
    names = "digicert-2025", "freetsa-2024", "globalsign-2021", "apple-2021-sha1"
    names += "sigstore-production", "adobe-2025"
    tokens = [corpus(f"timestamps/public/{name}.tsr").read_bytes().hex() for name in names]
    source = """
from idkmesh_ledger.audit.trust import read_trust
from idkmesh_ledger.ledger.anchors.timestamp import check_token, parse_response
def answer(tokens):
    roots = [root.certificate for root in read_trust([], None, "public").roots]
    return [bool(check_token(parse_response(bytes.fromhex(t)), roots)) for t in tokens]
"""
    assert in_both(page, source, tokens) == [True, True, False, False, True, True]


def test_names_constraints_and_rollovers_are_judged_alike(page):
    source = """
from idkmesh_ledger.ledger.anchors.timestamp import check_token, load_roots, parse_response
def answer(cases):
    pairs = (map(bytes.fromhex, case) for case in cases)
    return [bool(check_token(parse_response(token), load_roots(root))) for token, root in pairs]
"""
    cases = [
        [response.hex(), root.certificate.public_bytes(Encoding.DER).hex()]
        for response, root in CASES.values()
    ]
    assert in_both(page, source, cases) == [name in ACCEPTED for name in CASES]


def _paths(value, way=()):
    """The way to each field, through the first member of any list."""
    yield way
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _paths(member, (*way, name))
    elif isinstance(value, list) and value:
        yield from _paths(value[0], way)


@cache
def judged_values():
    """What the valid vectors hold against a schema. Each has a field that none before it had."""
    found, seen, problem = [], set(), schemas.problem

    def noting(name, value, rules=None):
        fields = {(name, rules, path) for path in _paths(value)}
        if value and not fields <= seen:
            seen.update(fields)
            found.append((name, copy.deepcopy(value), rules))
        return problem(name, value, rules)

    with mock.patch.object(schemas, "problem", noting):
        for vector in filter(lambda vector: vector["expected"]["ok"], VECTORS):
            idkmesh_ledger.verify_chain(FOLDER / vector["ledger"])
    return found


def damaged(value, chance):
    value = parent = copy.deepcopy(value)
    while True:
        place = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        member = parent[place]
        if not (isinstance(member, dict | list) and member and chance.random() < 0.7):
            break
        parent = member
    near = [member + "\n", member.upper()] if isinstance(member, str) else []
    parent[place] = chance.choice(ODD_VALUES + near * 4)
    if chance.random() < 0.15:
        del parent[place]
    return value


def test_schemas_accept_and_refuse_the_same_entries_rows_and_manifests(page):
    chance, sound = random.Random(1), judged_values()
    newest = {name for name, _, rules in sound if rules == 3}
    assert {"entries#draw", "entries#payloads", "manifests#source"} <= newest
    cases = sound + [
        (name, damaged(value, chance), rules) for name, value, rules in sound for _ in range(20)
    ]
    source = """
from idkmesh_ledger import schemas
def answer(cases):
    return [not schemas.problem(*case) for case in cases]
"""
    accepted = in_both(page, source, cases)
    assert 0.05 < sum(accepted) / len(accepted) < 0.5


def test_every_schema_of_a_verifier_uses_only_keywords_that_the_page_knows(page):
    source = """
from idkmesh_ledger import schemas
from page.stand_ins.validation import _in_draft_7
def answer(names):
    return [len(_in_draft_7(schemas.load(name))["$defs"]) > 0 for name in names]
"""
    assert page.python(source, ["entries", "manifests", "idkmesh"]) == [True] * 3


def test_sealed_boxes_open_alike_and_damaged_ones_do_not(page):
    secret = bytes(range(32))
    box = crypto_box_seal(b"answers", crypto_scalarmult_base(secret))
    flipped = [box[:at] + bytes([box[at] ^ 128]) + box[at + 1 :] for at in (0, 31, 32, 54)]
    boxes = [box, *flipped, bytes(32) + box[32:], box[:48], box[:47], b""]
    source = """
from idkmesh_ledger.ledger.format.boxes import unseal
def answer(boxes):
    opened = (unseal(bytes(range(32)), bytes.fromhex(box)) for box in boxes)
    return [None if message is None else message.decode() for message in opened]
"""
    assert in_both(page, source, [box.hex() for box in boxes]) == ["answers", *[None] * 8]


def test_the_same_zstd_frames_are_taken_and_give_the_same_bytes(page):
    chance = random.Random(3)
    words = [chance.randbytes(3).hex() for _ in range(300)]
    frames = []
    for count in (10, 7000, 30_000):  # either side of the buffers that the two libraries use
        content = " ".join(chance.choices(words, k=count)).encode()
        sound = compress(content)
        frames += [sound, *(store(content) for _, store in DAMAGED.values())]
        for _ in range(10 if count > 7000 else 100):
            flipped = bytearray(sound)
            reach = min(len(sound), chance.choice([40, 400, len(sound)]))  # its tables come first
            flipped[chance.randrange(reach)] ^= 1 << chance.randrange(8)
            frames.append(bytes(flipped))
    source = """
from base64 import b64decode
from zlib import crc32
from idkmesh_ledger.ledger.format.compression import decompress
def read(frame):
    try:
        return crc32(decompress(b64decode(frame)))
    except ValueError as error:
        return str(error)
def answer(frames):
    return list(map(read, frames))
"""
    answers = in_both(page, source, [base64.b64encode(frame).decode() for frame in frames])
    assert isinstance(answers[0], int) and "a zstd frame is damaged" in answers
