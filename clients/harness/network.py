"""Loopback ports and Kafka's framing."""

import random
import socket
import struct

HOST = "127.0.0.1"
API_VERSIONS = 18


def free_port() -> int:
    """Picks below the ephemeral range, so that no client takes the port of a stopped broker."""
    while True:
        port = random.randrange(20_000, 32_000)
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
