"""A proxy on loopback that treats some exchanges as a bad network would."""

import random
import select
import socket
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

FAULTS = ("refuse", "lose request", "deliver late", "lose reply", "cut reply", "stall", "drip")
_BUSY = b"HTTP/1.1 503 Slow Down\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


@contextmanager
def flaky_proxy(upstream, share, late_seconds):
    """Yields its address, and a count of the faults that it has made."""
    chance, made, closed = random.Random(0), Counter(), threading.Event()

    def send(data, client, server, fault):
        if fault == "refuse":
            client.sendall(_BUSY)
        elif fault == "deliver late":
            closed.wait(late_seconds)
        if fault not in ("refuse", "lose request"):
            server.sendall(data)
        return fault not in ("refuse", "lose request")

    def reply(data, client, fault):
        if fault == "cut reply":
            client.sendall(data[: len(data) // 2])
        elif fault == "stall":
            closed.wait()
        elif fault == "drip":
            for at in range(len(data)):
                client.sendall(data[at : at + 1])
                closed.wait(late_seconds / 10)
        elif fault != "lose reply":
            client.sendall(data)
        return fault not in ("cut reply", "stall", "lose reply")

    class Handler(BaseRequestHandler):
        def handle(self):
            client, fault, answered, goes_on = self.request, None, True, True
            address = ("127.0.0.1", urlsplit(upstream).port)
            with suppress(OSError), socket.create_connection(address) as server:
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                while goes_on:
                    source = select.select([client, server], [], [])[0][0]
                    if not (data := source.recv(1 << 16)):
                        return
                    if source is server:
                        answered, goes_on = True, reply(data, client, fault)
                    elif answered:  # so this starts a request
                        fault = chance.choice(FAULTS) if chance.random() < share else None
                        made[fault] += 1
                        answered, goes_on = False, send(data, client, server, fault)
                    else:
                        server.sendall(data)

    class Server(ThreadingTCPServer):
        daemon_threads, block_on_close, request_queue_size = True, False, 64

    with Server(("127.0.0.1", 0), Handler) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.005,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{proxy.server_address[1]}", made
        finally:
            closed.set()
            proxy.shutdown()
