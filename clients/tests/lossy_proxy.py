"""A proxy that lets Produce requests reach the broker and keeps some replies from the client."""

import contextlib
import queue
import socket
import socketserver
import threading
from typing import Self

from harness.network import HOST, read_frame, write_frame

PRODUCE = 0


class LossyProxy(socketserver.ThreadingTCPServer):
    """Loses every `period`th Produce reply, and its connection with it.

    While `withholding`, it loses them all and leaves connections open, so that the client waits
    with batches in flight. At most `depth` requests of a connection go unanswered at the broker.
    """

    daemon_threads = True

    def __init__(self, broker_port: int, period: int, depth: int) -> None:
        super().__init__((HOST, 0), _Connection)
        self.port = self.server_address[1]
        self.broker_port = broker_port
        self.depth = depth
        self.withholding = False
        self.delivered = self.lost = self.withheld = 0
        self._period = period
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def observe(self, request: bytes) -> None:
        """Sees each request on its way."""

    def admits_produce_reply(self) -> bool:
        """Raises ConnectionError if the connection is to be lost too."""
        with self._lock:
            if self.withholding:
                self.withheld += 1
                return False
            if (self.delivered + self.lost + 1) % self._period == 0:
                self.lost += 1
                raise ConnectionError("lost on purpose")
            self.delivered += 1
            return True


class _Connection(socketserver.BaseRequestHandler):
    server: LossyProxy

    def handle(self) -> None:
        self._api_keys: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._room = threading.Semaphore(self.server.depth)
        with (
            contextlib.suppress(OSError),
            socket.create_connection((HOST, self.server.broker_port)) as broker,
        ):
            for side in (self.request, broker):
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            requests = threading.Thread(target=self._relay_requests, args=[broker], daemon=True)
            requests.start()
            try:
                self._relay_replies(broker)
            finally:
                _hang_up(self.request, broker)
                self._room.release()
                requests.join()

    def _relay_requests(self, broker: socket.socket) -> None:
        with contextlib.suppress(OSError):
            while self._room.acquire():
                request = read_frame(self.request)
                self.server.observe(request)
                self._api_keys.put(int.from_bytes(request[:2], "big"))
                write_frame(broker, request)
        _hang_up(broker)

    def _relay_replies(self, broker: socket.socket) -> None:
        while True:
            reply = read_frame(broker)
            if self._api_keys.get() == PRODUCE and not self.server.admits_produce_reply():
                break
            write_frame(self.request, reply)
            self._room.release()
        # Replies keep request order, so none may follow a withheld one.
        while True:
            read_frame(broker)


def _hang_up(*peers: socket.socket) -> None:
    for peer in peers:
        with contextlib.suppress(OSError):
            peer.shutdown(socket.SHUT_RDWR)
