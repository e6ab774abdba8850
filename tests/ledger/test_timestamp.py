from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from asn1crypto import tsp
from asn1crypto.parser import emit
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding
from cryptography.x509.oid import ExtendedKeyUsageOID as Purpose

from idkmesh_ledger.ledger.anchors.timestamp import (
    MAX_RESPONSE_BYTES,
    check_token,
    load_roots,
    make_request,
    parse_response,
)
from support.corpus import corpus
from support.tsa import CA, NAME, TIMESTAMPING, OpensslAuthority, issue, roots_of, stamp

REQUEST = make_request(b"m", 7)
ROOT = issue("Root", [CA])
SIGNER = issue(NAME, [TIMESTAMPING], ROOT)
RESPONSE = stamp(REQUEST, SIGNER, [SIGNER])
UNKNOWN_CRITICAL = x509.UnrecognizedExtension(x509.ObjectIdentifier("2.999.2"), b"\5\0"), True


def check(response, *trusted):
    return check_token(parse_response(response), roots_of(*trusted))


def purposes(*oids, critical=True):
    return x509.ExtendedKeyUsage(oids), critical


def key_usage(sign=False, issue=False):
    return x509.KeyUsage(sign, False, False, False, False, issue, True, False, False), True


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("identrust/response.tsr", "TrustID Timestamp Authority"),
        ("sigstage/response-sha256.tsr", "sigstore-tsa"),
        ("sigstage/response-sha384.tsr", "sigstore-tsa"),
        ("sigstage/response-sha512.tsr", "sigstore-tsa"),
        ("sigstage/response-no-embedded-cert.tsr", "sigstore-tsa"),
    ],
)
def test_real_tokens_verify_under_their_own_roots_only(file, name):
    path = corpus(f"timestamps/{file}")
    token = parse_response(path.read_bytes())
    assert check_token(token, load_roots(path.with_name("ts_chain.pem").read_bytes())) == name
    assert (token.signer_name, token.time.year, token.time.tzinfo) == (name, 2025, UTC)
    assert token.covers(b"hello")
    assert not token.covers(b"hello\n")
    assert check_token(token, roots_of(ROOT)) is None
    assert check_token(token, []) is None


@pytest.mark.interop
@pytest.mark.parametrize("algorithm", ["rsa", "ec"])
def test_openssl_tokens_with_a_chain_verify(tmp_path, algorithm):
    authority = OpensslAuthority(tmp_path, algorithm)
    response, roots = authority.reply(REQUEST), load_roots(authority.root_pem.read_bytes())
    assert check_token(parse_response(response), roots) == NAME
    assert check(response) is None
    with pytest.raises(ValueError, match="signature is invalid"):
        check(response[:-1] + bytes([response[-1] ^ 1]))
    with pytest.raises(ValueError, match="granted no timestamp"):
        parse_response(authority.reply(b"nonsense"))


def test_trust_comes_only_from_the_reader():
    response = stamp(REQUEST, SIGNER, [ROOT, SIGNER])
    assert check(response, ROOT) == check(response, SIGNER) == NAME
    assert check(response) is None
    assert check(response, issue("Root", [CA])) is None


def test_a_signer_that_is_not_embedded_must_come_from_the_reader():
    response = stamp(REQUEST, SIGNER, [])
    assert check(response, SIGNER) == NAME
    assert check(response, ROOT) is None


def test_no_changed_byte_alters_what_a_trusted_token_says():
    original = parse_response(RESPONSE)
    for at, byte in enumerate(RESPONSE):
        with suppress(ValueError):
            token = parse_response(RESPONSE[:at] + bytes([byte ^ 1 << at % 8]) + RESPONSE[at + 1 :])
            if name := check_token(token, roots_of(ROOT)):
                assert (name, token.envelope.content) == (NAME, original.envelope.content)


def test_a_forged_signature_or_content_is_bad_even_without_roots():
    with pytest.raises(ValueError, match="signature is invalid"):
        check(stamp(REQUEST, SIGNER._replace(key=ROOT.key), [SIGNER]))
    with pytest.raises(ValueError, match="not what was signed"):
        check(RESPONSE.replace(parse_response(RESPONSE).imprint, bytes(32)))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda a: a.update(content_type=["data"]), "content type"),
        (lambda a: a.pop("content_type"), "lack"),
        (lambda a: a.pop("message_digest"), "lack"),
        (lambda a: a["message_digest"].append(bytes(32)), "one value"),
        (lambda a: a.pop("signing_certificate_v2"), "do not name"),
        (
            lambda a: a["signing_certificate_v2"][0]["certs"][0].update(cert_hash=b"x"),
            "not the one",
        ),
        (lambda a: a.update(signing_certificate=[{"certs": [{"cert_hash": b"x"}]}]), "not the one"),
    ],
)
def test_signed_attributes_must_bind_type_content_and_signer(edit, cause):
    with pytest.raises(ValueError, match=cause):
        check(stamp(REQUEST, SIGNER, [SIGNER], edit_attributes=edit), ROOT)


@pytest.mark.parametrize(
    "extensions",
    [
        [],
        [purposes(Purpose.TIME_STAMPING, critical=False)],
        [purposes(Purpose.TIME_STAMPING, Purpose.SERVER_AUTH)],
        [purposes(Purpose.CODE_SIGNING)],
        [TIMESTAMPING, key_usage(sign=False)],
    ],
)
def test_a_signer_must_be_meant_for_timestamps_alone(extensions):
    signer = issue(NAME, extensions, ROOT)
    with pytest.raises(ValueError, match="key usage"):
        check(stamp(REQUEST, signer, [signer]), ROOT)


@pytest.mark.parametrize(
    ("extensions", "expected"),
    [
        ([CA], NAME),
        ([CA, key_usage(issue=True), TIMESTAMPING], NAME),
        ([], None),
        ([TIMESTAMPING], None),
        ([(x509.BasicConstraints(False, None), True), key_usage(issue=True)], None),
        ([CA, key_usage(sign=True)], None),
        ([CA, purposes(Purpose.SERVER_AUTH, critical=False)], None),
        ([CA, UNKNOWN_CRITICAL], None),
    ],
)
def test_only_a_fit_certificate_authority_can_issue_even_if_trusted(extensions, expected):
    issuer = issue("Issuer", extensions, ROOT)
    signer = issue(NAME, [TIMESTAMPING], issuer)
    response = stamp(REQUEST, signer, [signer, issuer])
    assert check(response, ROOT) == check(response, issuer) == expected


@pytest.mark.parametrize(("allowed", "expected"), [(1, NAME), (0, None)])
def test_a_path_length_limit_holds(allowed, expected):
    root = issue("Root", [(x509.BasicConstraints(True, allowed), True)])
    issuer = issue("Issuer", [CA], root)
    signer = issue(NAME, [TIMESTAMPING], issuer)
    assert check(stamp(REQUEST, signer, [signer, issuer]), root) == expected


def test_certificates_are_judged_as_of_the_tokens_time():
    root = issue("Root", [CA], days=(-30, -20))
    signer = issue(NAME, [TIMESTAMPING], root, days=(-30, -10))

    def stamped(days_ago):
        return stamp(REQUEST, signer, [signer], datetime.now(UTC) - timedelta(days_ago))

    assert check(stamped(25), root) == NAME
    assert check(stamped(15), root) is None
    for days_ago in 35, 5:
        with pytest.raises(ValueError, match="not valid at"):
            check(stamped(days_ago), root)


@pytest.mark.parametrize(("bits", "expected"), [(2048, NAME), (1024, None)])
def test_rsa_counts_in_either_padding_unless_the_key_is_weak(bits, expected):
    signer = issue(NAME, [TIMESTAMPING], ROOT, rsa.generate_private_key(65537, bits))
    for pss in False, True:
        assert check(stamp(REQUEST, signer, [signer], pss=pss), ROOT) == expected


def test_a_critical_extension_that_we_do_not_know_leaves_a_token_unchecked():
    extensions = [{"extn_id": "2.999.2", "critical": True, "extn_value": b"\5\0"}]
    response = stamp(REQUEST, SIGNER, [SIGNER], edit_info=lambda i: i.update(extensions=extensions))
    assert check(response, ROOT) is None
    signer = issue(NAME, [TIMESTAMPING, UNKNOWN_CRITICAL], ROOT)
    assert check(stamp(REQUEST, signer, [signer]), ROOT) is None


def test_a_name_cannot_control_the_terminal():
    signer = issue("a\x1b[2J\n", [TIMESTAMPING], ROOT)
    assert check(stamp(REQUEST, signer, [signer]), ROOT) == r"a\x1b[2J\n"


def test_a_refusal_gives_the_authoritys_reason():
    status = {"status": "rejection", "status_string": ["too busy"], "fail_info": {"bad_alg"}}
    with pytest.raises(ValueError, match="rejection, bad_alg, too busy"):
        parse_response(emit(0, 1, 16, tsp.PKIStatusInfo(status).dump()))


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"<html>",
        REQUEST,
        RESPONSE[:-1],
        RESPONSE + b"\0",
        b"\x30\x05\x30\x03\x02\x01\x00",
        b"\x30\x80" * 5000,
        bytes(MAX_RESPONSE_BYTES + 1),
    ],
    ids=["empty", "page", "request", "cut", "trailing", "tokenless", "nested", "long"],
)
def test_anything_else_is_no_response(data):
    with pytest.raises(ValueError, match="response"):
        parse_response(data)


def test_roots_load_from_der_or_a_bundle_as_people_save_it():
    both = [ROOT.certificate, SIGNER.certificate]
    bundle = "".join("# café\n" + each.public_bytes(Encoding.PEM).decode() for each in both)
    for encoding in "utf-8", "utf-8-sig", "utf-16":
        assert load_roots(bundle.replace("\n", "\r\n").encode(encoding)) == roots_of(ROOT, SIGNER)
    der = ROOT.certificate.public_bytes(Encoding.DER)
    assert [each.der for each in load_roots(der)] == [der]
    for bad in b"", der[:-1], bundle.replace("MII", "AII").encode():
        with pytest.raises(ValueError, match="no readable certificate"):
            load_roots(bad)
