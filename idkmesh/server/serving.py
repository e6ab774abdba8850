"""Starting and stopping a contest's server."""

import socket
from contextlib import ExitStack
from threading import Thread
from typing import Self

from idkmesh_ledger.server.desk import LOOK_SECONDS, Desk
from idkmesh_ledger.server.front_page import FrontPage
from idkmesh_ledger.store.errors import InputError, UnavailableError
from idkmesh_ledger.user.arguments import type_checked
from idkmesh_ledger.user.console import Console
from idkmesh_ledger.user.places import StrPath, find_place
from idkmesh_ledger.write.session import Session

_GRACE_SECONDS = 5  # for the requests under way, when it stops
_WAKE_SECONDS = 1.0  # on Windows, Ctrl-C interrupts no wait


class _Unattended(Console):
    """Passes on what the keeper should hear, and asks nothing but a passphrase at the start."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def warn(self, message: str) -> None:
        self._console.warn(message)

    def note(self, message: str) -> None:
        self._console.note(message)

    def passphrase(self) -> str:
        return self._console.passphrase()


class Server:
    """A contest that is being served, in threads of this process. Close it, or use `with`."""

    def __init__(self, desk: Desk, closing: ExitStack) -> None:
        self.cohort = desk.cohort_id
        self.url: str | None = None  # stays so in a dry run
        self._desk, self._closing = desk, closing
        self._answering: Thread | None = None
        self._is_closing = False

    def _start(self, front_page: FrontPage, host: str, port: int, dry_run: bool) -> None:
        try:
            import uvicorn

            from idkmesh_ledger.server.connections import MAX_CONNECTIONS, Connection
            from idkmesh_ledger.server.routes import Routes
        except ImportError:
            raise InputError(
                "`serve` needs an extra: pip install 'idkmesh-ledger[serve]'"
            ) from None
        if dry_run:
            return
        listener = self._closing.enter_context(_listening(host, port))
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        config = uvicorn.Config(
            Routes(self._desk, front_page).app(),
            http=Connection,
            limit_concurrency=2 * MAX_CONNECTIONS,  # a request's work can outlast its connection
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        http = uvicorn.Server(config)
        self._answering = Thread(target=http.run, args=([listener],), daemon=True)
        threads = [self._answering, Thread(target=self._publish_standings, daemon=True)]
        for thread in threads:
            thread.start()
            self._closing.callback(thread.join)
        self._closing.callback(setattr, http, "should_exit", True)

    def _publish_standings(self) -> None:
        """Publish standings until closed.

        This has its own thread, so that no reply waits for a score, or tells of one by its delay.
        """
        while not self._is_closing:
            self._desk.has_work.clear()
            try:
                has_published = self._desk.publish_a_standing()
            except Exception as error:  # whatever it was, the other arms still need theirs
                self._desk.warn(f"could not publish a standing: {error}")
                has_published = False
            if not has_published and not self._is_closing:
                self._desk.has_work.wait(LOOK_SECONDS)

    def wait(self) -> None:
        """Return when another thread has closed it."""
        while self._answering and self._answering.is_alive():
            self._answering.join(_WAKE_SECONDS)

    def close(self) -> None:
        """Stop, once the work under way is done. Closing again does nothing."""
        self._is_closing = True
        self._desk.has_work.set()
        self._closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _listening(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        remedy = "Choose another --port or --host"
        raise UnavailableError(f"cannot listen on {host}, port {port}: {error}. {remedy}") from None
    # Its connections inherit this. Without it, each small file of the ledger waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@type_checked
def serve(
    place: StrPath | None = None,
    *,
    signers: StrPath | None = None,
    open: bool = False,
    cohort: str | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    secret: StrPath | None = None,
    key: StrPath | None = None,
    dry_run: bool = False,
    console: Console | None = None,
) -> Server:
    """Start to serve a contest, to the keys in the file `signers` or else `open` to any.

    It is listening when this returns. Port 0 takes a free one, which the server's `url` then has.
    """
    if open == (signers is not None):
        raise InputError("say who may enter: give one of --signers FILE and --open")
    found, unattended = find_place(place), _Unattended(console or Console())
    with ExitStack() as closing:
        # The board has a session of its own, since drawing it must not hold up intake.
        writing, reading = (Session(found, key, dry_run, unattended) for _ in range(2))
        closing.callback(writing.close)
        closing.callback(reading.close)
        desk = Desk(writing, cohort, signers, secret)
        server = Server(desk, closing.enter_context(ExitStack()))
        server._start(FrontPage(reading, desk.cohort_id, is_open=open), host, port, dry_run)
        server._closing = closing.pop_all()
    return server
