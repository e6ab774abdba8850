import random
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from idkmesh_ledger.store import s3_failures
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.store.object_writer import put_objects
from idkmesh_ledger.store.objects import Blob, object_name, stream_object
from idkmesh_ledger.store.places import open_store
from idkmesh_ledger.store.reading import read_file
from idkmesh_ledger.store.s3 import S3Store
from idkmesh_ledger.store.s3_settings import s3_settings


@pytest.fixture
def store(bucket):
    return S3Store("s3://bucket")


def hang_up(request):
    request.close_connection = True


def land_then_hang_up(request):
    request.perform()
    hang_up(request)


def failing(status, code):
    return lambda request: request.fail(status, code)


@pytest.mark.parametrize("header", ["If-None-Match", "If-Match"])
def test_a_store_that_ignores_a_condition_is_refused_and_left_empty(bucket, store, header):
    bucket.ignored_headers.add(header)
    for write in (lambda: store.create("a", b"x"), lambda: store.update("a", lambda _: b"x")):
        with pytest.raises(UnavailableError, match=f"honour {header} "):
            write()
    assert bucket.files == {}


def test_the_probe_runs_once_and_leaves_nothing(bucket, store):
    store.create("a", b"x")
    bucket.requests.clear()
    store.create("b", b"x")
    assert (len(bucket.requests), sorted(bucket.files)) == (1, ["a", "b"])


@pytest.mark.parametrize(
    "fault",
    [
        hang_up,
        land_then_hang_up,
        failing(503, "SlowDown"),
        failing(409, "ConditionalRequestConflict"),
    ],
)
def test_a_write_whose_first_try_failed_takes_effect_exactly_once(bucket, store, fault):
    bucket.faults.append(("PUT", "a", fault))
    assert store.create("a", b"ours")
    bucket.faults.append(("PUT", "a", fault))
    store.update("a", lambda current: current + b"+")
    assert (bucket.files, bucket.faults) == ({"a": b"ours+"}, [])


@pytest.mark.parametrize("theirs", [b"our", b"ourS", b"ours too", b""])
def test_a_retried_create_that_finds_a_rival_has_lost(bucket, store, theirs):
    bucket.files["a"] = theirs
    bucket.faults.append(("PUT", "a", hang_up))
    assert not store.create("a", b"ours")
    assert bucket.files == {"a": theirs}


@pytest.mark.parametrize("replaced", [False, True])
def test_a_cut_download_resumes_but_never_splices_two_versions(bucket, store, replaced):
    content = bucket.files["a"] = random.Random(0).randbytes(3 << 20)

    def cut(request):
        status, body, headers = request.perform()
        if replaced:
            bucket.files["a"] = content[::-1]
        request.answer(status, body[: 2 << 20], {**headers, "Content-Length": len(body)})
        hang_up(request)

    bucket.faults.append(("GET", "a", cut))
    if replaced:
        with pytest.raises(UnavailableError, match="changed"):
            read_file(store, "a", 4 << 20)
    else:
        assert read_file(store, "a", 4 << 20) == content


@pytest.mark.parametrize(
    ("status", "code", "cause"),
    [
        (403, "AccessDenied", "denied"),
        (404, "NoSuchBucket", "no such bucket"),
        (400, "ExpiredToken", "ExpiredToken"),
        (301, "PermanentRedirect", "AWS_REGION"),
    ],
)
def test_a_lasting_refusal_is_explained_without_a_retry(bucket, store, status, code, cause):
    bucket.faults.append(("GET", "a", failing(status, code)))
    with pytest.raises(UnavailableError, match=cause):
        store.stream("a")


def test_a_server_that_never_answers_is_unavailable(bucket, store, monkeypatch):
    monkeypatch.setattr(s3_failures, "RETRY_SECONDS", 0.05)
    bucket.faults += [("GET", "a", hang_up)] * 1000
    with pytest.raises(UnavailableError, match="AWS_ENDPOINT_URL"):
        store.stream("a")


def test_folder_markers_are_not_files(bucket):
    bucket.files.update(dict.fromkeys(["l/", "l/log/", "l/log/0/", "l/log/0/a"], b""))
    store = S3Store("s3://bucket/l/")
    assert store.names("") == store.names("log") == ["log/0/a"]


def test_without_credentials_reads_are_anonymous_and_ask_no_metadata_service(bucket, monkeypatch):
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_EC2_METADATA_DISABLED"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_SKIP_SIGNATURE", "false")
    bucket.files["a"] = b"public"
    assert read_file(S3Store("s3://bucket"), "a", 10) == b"public"
    assert [(key, headers["Authorization"]) for _, key, headers in bucket.requests] == [("a", None)]


def test_credentials_from_a_metadata_service_need_an_explicit_opt_in():
    container = {"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "/credentials"}
    assert s3_settings("s3://bucket", container).anonymous
    assert not s3_settings("s3://bucket", {"AWS_EC2_METADATA_DISABLED": "false"}).anonymous


def test_plain_http_is_allowed_only_to_an_endpoint_named_so():
    for scheme in ("http", "https"):
        settings = s3_settings("s3://bucket", {"AWS_ENDPOINT_URL": f"{scheme}://127.0.0.1:9"})
        assert settings.client_options["allow_http"] == (scheme == "http")
    assert "allow_http" not in s3_settings("s3://bucket", {}).client_options


@pytest.mark.parametrize(
    ("url", "environment"),
    [
        ("s3://", {}),
        ("s3://key:secret@bucket", {}),
        ("s3://bucket/a/../b", {}),
        ("s3://bucket", {"AWS_ENDPOINT_URL": "127.0.0.1:9"}),
        ("s3://bucket", {"AWS_ENDPOINT_URL": "http://127.0.0.1:99999"}),
        ("s3://bucket", {"AWS_ENDPOINT_URL": ""}),
        ("s3://bucket", {"AWS_SECRET_ACCESS_KEY": "secret"}),
        ("s3://bucket", {"AWS_SESSION_TOKEN": "secret\n"}),
        ("s3://bucket", {"AWS_REGION": "<region>"}),
    ],
)
def test_unusable_settings_are_refused_without_showing_secrets(url, environment):
    with pytest.raises(InputError) as caught:
        s3_settings(url, environment)
    assert "secret" not in str(caught.value)


def test_without_obstore_the_extra_is_named(bucket, monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore", None)
    monkeypatch.delitem(sys.modules, "idkmesh_ledger.store.s3")
    with pytest.raises(UnavailableError, match=r"\[s3\]"):
        open_store("s3://bucket")


@pytest.mark.interop
def test_a_large_object_is_uploaded_in_parts(minio, tmp_path):
    content = random.Random(0).randbytes(20 << 20)
    (tmp_path / "large").write_bytes(content)
    blob, store = Blob.of_file(tmp_path / "large"), S3Store(minio.new_place())
    put_objects(store, [blob])
    assert not store.create(object_name(blob.digest), blob.content)
    assert b"".join(stream_object(store, blob.digest)) == content


@pytest.mark.interop
def test_a_listing_spans_pages(minio):
    blobs, store = [Blob.of_bytes(b"%d" % n) for n in range(1100)], S3Store(minio.new_place())
    put_objects(store, blobs)
    assert sorted(store.names("objects")) == sorted(object_name(blob.digest) for blob in blobs)


@pytest.mark.interop
def test_a_writer_rides_out_a_restart(minio):
    store = S3Store(minio.new_place())
    names = [f"log/{number:03}" for number in range(200)]
    with ThreadPoolExecutor(2) as pool:
        writes = [pool.submit(store.create, name, name.encode()) for name in names]
        writes[20].result()
        minio.kill()
        minio.start()
    assert all(write.result() for write in writes)
    assert [read_file(store, name, 10).decode() for name in sorted(store.names(""))] == names


@pytest.mark.interop
def test_a_wrong_key_or_bucket_is_never_read_as_an_empty_ledger(minio, monkeypatch):
    with pytest.raises(UnavailableError, match="no such bucket"):
        S3Store("s3://absent/ledger").stream("checkpoint")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(UnavailableError, match="denied"):
        S3Store(minio.new_place()).stream("checkpoint")
