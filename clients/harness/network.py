"""Loopback ports and Kafka's framing."""

import itertools
import os
import random
import socket
import struct

HOST = "127.0.0.1"
API_VERSIONS = 18

# Below the ephemeral range, so that no client takes the port of a stopped broker. They are handed
# out in turn, and each of pytest's workers has its own, so that none is given twice while its owner
# is starting or stopped.
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_OWN_PORTS = range(20_000 + _WORKER, 32_000, int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1")))
_PORTS = itertools.islice(itertools.cycle(_OWN_PORTS), random.randrange(len(_OWN_PORTS)), None)


class Reply:
    """A reply's body, read from the front."""

    def __init__(self, body: bytes) -> None:
        self.rest = memoryview(body)

    def skip(self, size: int) -> None:
        self.rest = self.rest[size:]

    def number(self, size: int) -> int:
        value = int.from_bytes(self.rest[:size], "big", signed=True)
        self.skip(size)
        return value

    def varint(self) -> int:
        byte = self.number(1)
        return byte if byte >= 0 else byte & 0x7F | self.varint() << 7

    def string(self) -> str:
        size = max(0, self.number(2))
        text = str(self.rest[:size], "utf-8")
        self.skip(size)
        return text


def string(text: str) -> bytes:
    return struct.pack(">h", len(text)) + text.encode()


def free_port() -> int:
    while True:
        port = next(_PORTS)
        with socket.socket() as probe:
            try:
                probe.bind((HOST, port))
            except OSError:
                continue
        return port


def read_frame(peer: socket.socket) -> bytes:
    """Returns the next frame, without its length."""
    return _read_exactly(peer, int.from_bytes(_read_exactly(peer, 4), "big"))


def write_frame(peer: socket.socket, frame: bytes) -> None:
    peer.sendall(len(frame).to_bytes(4, "big") + frame)


def ask(port: int, api_key: int, version: int, body: bytes = b"") -> bytes:
    """Sends one request, of a version without tagged fields, and returns the reply's body."""
    correlation_id, no_client_id = 1, -1
    with socket.create_connection((HOST, port), timeout=30) as peer:
        header = struct.pack(">hhih", api_key, version, correlation_id, no_client_id)
        write_frame(peer, header + body)
        return read_frame(peer)[4:]


def answers(port: int) -> bool:
    """Whether a broker on `port` answers ApiVersions without an error."""
    try:
        return ask(port, API_VERSIONS, 0).startswith(b"\0\0")
    except OSError:
        return False


def _read_exactly(peer: socket.socket, size: int) -> bytes:
    data = bytearray()
    while len(data) < size:
        chunk = peer.recv(size - len(data))
        if not chunk:
            raise ConnectionError("the peer closed the connection")
        data += chunk
    return bytes(data)
