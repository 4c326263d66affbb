"""A node's view of its cluster, asked for over the bare protocol."""

import struct
from dataclasses import dataclass

from harness.network import Reply, ask, string

METADATA = 3
UNKNOWN_TOPIC_OR_PARTITION = 3


@dataclass(frozen=True)
class Partition:
    leader: int
    replicas: list[int]
    in_sync: list[int]


@dataclass(frozen=True)
class Metadata:
    nodes: list[int]
    topics: dict[str, dict[int, Partition]]


def describe(port: int, topic: str | None = None) -> Metadata:
    """Of one topic, or of all. Asking creates none."""
    wanted = struct.pack(">i", -1) if topic is None else struct.pack(">i", 1) + string(topic)
    reply = Reply(ask(port, METADATA, 4, wanted + b"\0"))
    reply.skip(4)  # throttle time
    nodes = []
    for _ in range(reply.number(4)):
        nodes.append(reply.number(4))
        reply.string()  # host
        reply.skip(4)  # port
        reply.string()  # rack
    reply.string()  # cluster id
    reply.skip(4)  # controller
    topics = {}
    for _ in range(reply.number(4)):
        error, name = reply.number(2), reply.string()
        reply.skip(1)  # internal
        partitions = dict(_partition(reply) for _ in range(reply.number(4)))
        if error != UNKNOWN_TOPIC_OR_PARTITION:
            topics[name] = partitions
    return Metadata(nodes, topics)


def _partition(reply: Reply) -> tuple[int, Partition]:
    def nodes() -> list[int]:
        return [reply.number(4) for _ in range(reply.number(4))]

    reply.skip(2)  # error
    return reply.number(4), Partition(reply.number(4), nodes(), nodes())
