import pytest

from idkmesh_ledger.ledger.anchors.timestamp import (
    check_token,
    load_roots,
    make_request,
    parse_response,
)
from idkmesh_ledger.ledger.write.authority import request_timestamp
from idkmesh_ledger.store.errors import UnavailableError
from support.loopback import serve_posts
from support.tsa import NAME, Authority, OpensslAuthority, serve


@pytest.mark.parametrize(
    "kind", [Authority, pytest.param(OpensslAuthority, marks=pytest.mark.interop)]
)
def test_an_authority_stamps_over_http(tmp_path, kind):
    authority = kind(tmp_path)
    with serve(authority) as url:
        token = parse_response(request_timestamp(url, make_request(b"m", 2**63)))
    assert token.covers(b"m")
    assert token.nonce == 2**63
    assert check_token(token, load_roots(authority.root_pem.read_bytes())) == NAME


def test_an_http_error_is_unavailable():
    server = serve_posts(lambda *_: (503, {}, b"busy"))
    with server as url, pytest.raises(UnavailableError, match="503"):
        request_timestamp(url, make_request(b"m", 1))
