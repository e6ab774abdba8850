from threading import Event

import pytest

from idkmesh_ledger.ledger.write.post import post
from idkmesh_ledger.store.errors import UnavailableError
from support.loopback import serve_posts, serve_raw


def send(url):
    return post(url, b"hello", "text/plain", max_bytes=5)


@pytest.mark.parametrize("status", [200, 404, 500])
def test_any_status_comes_back_with_its_body(status):
    with serve_posts(lambda _path, _headers, body: (status, {}, body.upper())) as url:
        assert send(url) == (status, b"HELLO")


def test_a_long_success_is_refused_and_a_long_error_page_is_cut():
    with serve_posts(lambda path, *_: (int(path[1:]), {}, b"123456")) as url:
        assert send(f"{url}/503") == (503, b"12345")
        with pytest.raises(UnavailableError, match="longer than 5"):
            send(f"{url}/200")


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_redirect_is_not_followed(status):
    paths = []

    def answer(path, *_):
        paths.append(path)
        return status, {"Location": "/elsewhere"}, b""

    with serve_posts(answer) as url, pytest.raises(UnavailableError, match="redirects"):
        send(url)
    assert paths == ["/"]


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"\x1b[2Jnot http\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nabc",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\nzz\r\n",
    ],
)
def test_a_broken_reply_is_unavailable_and_safe_to_print(reply):
    server = serve_raw(lambda handler, _: handler.wfile.write(reply))
    with server as url, pytest.raises(UnavailableError, match="no usable answer") as failure:
        send(url)
    assert str(failure.value).isprintable()


def test_a_server_that_drips_its_headers_meets_the_deadline(monkeypatch):
    monkeypatch.setattr("idkmesh_ledger.ledger.write.post.DEADLINE_SECONDS", 0.1)
    finished = Event()

    def drip(handler, _):
        handler.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
        while not finished.wait(0.01):
            handler.wfile.write(b"a")

    with serve_raw(drip) as url:
        try:
            with pytest.raises(UnavailableError, match="did not answer"):
                send(url)
        finally:
            finished.set()


def test_only_plain_http_addresses_are_used(tmp_path):
    with serve_posts(lambda *_: (200, {}, b"")) as url:
        assert send(url).status == 200
        for bad in tmp_path.as_uri(), url.replace("http", "ftp"), url[7:], f"{url}x", f"{url}/\n":
            with pytest.raises(UnavailableError, match="not a usable"):
                send(bad)
        with pytest.raises(UnavailableError, match="password") as failure:
            send(url.replace("//", "//me:sesame@"))
    assert "sesame" not in str(failure.value)
