"""A small imitation of S3 on loopback, with made-up credentials."""

import hashlib
import threading
from contextlib import contextmanager
from urllib.parse import parse_qs, unquote, urlsplit

from idkmesh_ledger.store import s3_failures
from support.web import FileHandler, serve


class Bucket:
    """The state of a small imitation of S3, which can misbehave on request."""

    def __init__(self):
        self.files = {}
        self.requests = []
        self.ignored_headers = set()
        self.faults = []  # (method, key, function of the handler); each is used once
        self.intercept = lambda handler: False  # sees each request; True if it dealt with it
        self.lock = threading.Lock()


def tag(content):
    return f'"{hashlib.sha256(content).hexdigest()[:32]}"'


class S3Handler(FileHandler):
    bucket = None

    def dispatch(self):
        url = urlsplit(self.path)
        self.key = unquote(url.path).removeprefix("/bucket").removeprefix("/")
        self.query = {name: values[0] for name, values in parse_qs(url.query).items()}
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.bucket.requests.append((self.command, self.key, self.headers))
        if self.bucket.intercept(self):
            return
        for fault in self.bucket.faults:
            if fault[:2] == (self.command, self.key):
                self.bucket.faults.remove(fault)
                fault[2](self)
                return
        self.answer(*self.perform())

    do_GET = do_HEAD = do_PUT = do_DELETE = dispatch

    def perform(self):
        with self.bucket.lock:
            if self.command == "PUT":
                return self.put()
            if self.command == "DELETE":
                self.bucket.files.pop(self.key, None)
                return (204,)
            return self.get() if self.key else self.list_page()

    def fail(self, status, code):
        self.answer(status, f"<Error><Code>{code}</Code></Error>".encode())

    def condition(self, header):
        return None if header in self.bucket.ignored_headers else self.headers.get(header)

    def put(self):
        current = self.bucket.files.get(self.key)
        if self.condition("If-None-Match") and current is not None:
            return (412,)
        if self.condition("If-Match") not in (None, tag(current or b"")):
            return (412,)
        self.bucket.files[self.key] = self.body
        return 200, b"", {"ETag": tag(self.body)}

    def get(self):
        content = self.bucket.files.get(self.key)
        if content is None:
            return (404,)
        if self.condition("If-Match") not in (None, tag(content)):
            return (412,)
        headers = {"ETag": tag(content), "Last-Modified": "Thu, 01 Jan 2026 00:00:00 GMT"}
        if "Range" not in self.headers:
            return 200, content, headers
        start = int(self.headers["Range"].removeprefix("bytes=").removesuffix("-"))
        headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        return 206, content[start:], headers

    def list_page(self):
        after, prefix = self.query.get("continuation-token", ""), self.query.get("prefix", "")
        keys = sorted(key for key in self.bucket.files if key.startswith(prefix) and key > after)
        body = "".join(
            f"<Contents><Key>{key}</Key><Size>{len(self.bucket.files[key])}</Size>"
            "<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>"
            for key in keys[:2]
        )
        if len(keys) > 2:
            body += f"<NextContinuationToken>{keys[1]}</NextContinuationToken>"
        return 200, f"<ListBucketResult>{body}</ListBucketResult>".encode()


@contextmanager
def serve_bucket(monkeypatch):
    """Serves s3://bucket on loopback."""
    bucket = Bucket()
    with serve(type("Handler", (S3Handler,), {"bucket": bucket})) as url:
        monkeypatch.setenv("AWS_ENDPOINT_URL", url)
        monkeypatch.setenv("AWS_METADATA_ENDPOINT", url)
        monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up")
        monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
        monkeypatch.setattr(s3_failures, "MAX_PAUSE_SECONDS", 0.01)
        monkeypatch.setattr(s3_failures, "RETRY_SECONDS", 2)
        yield bucket
