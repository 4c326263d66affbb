"""Several brokers of one kind that form a cluster on loopback."""

import contextlib
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Self

from harness import metadata
from harness.brokers import PATIENCE_SECONDS, Broker, BrokerError, Membership
from harness.metadata import Metadata, Partition
from harness.network import free_port


class Cluster:
    """Nodes numbered from 1; a single one has no peers. Leaving a `with` block kills them."""

    def __init__(
        self,
        kind: type[Broker],
        directory: Path,
        settings: Mapping[str, str] | None = None,
        size: int = 3,
        *,
        first_port: int | None = None,
    ) -> None:
        self.kind = kind
        peer_ports = {node: free_port() for node in range(1, size + 1)}
        self.nodes = {
            node: kind(
                directory / f"node-{node}",
                settings,
                port=first_port and first_port + node - 1,
                membership=Membership(node, peer_ports) if size > 1 else None,
            )
            for node in peer_ports
        }
        self.bootstrap = ",".join(node.bootstrap for node in self.nodes.values())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def pids(self) -> list[int]:
        return [node.process.pid for node in self.nodes.values()]

    @property
    def ports(self) -> list[int]:
        """Of the nodes that are neither stopped nor frozen."""
        return [port for node in self.nodes.values() for port in node.ports]

    def start(self) -> float:
        """Returns the seconds from launch until every node has answered."""
        launched = time.perf_counter()
        for node in self.nodes.values():
            node.launch()
        for node in self.nodes.values():
            node.wait_for_answer()
        seconds = time.perf_counter() - launched
        self.wait_until("never formed", lambda view: len(view.nodes) == len(self.nodes))
        return seconds

    def kill(self) -> None:
        for node in self.nodes.values():
            node.kill()

    def leader(self, topic: str, partition: int = 0) -> Broker:
        def leader_in(view: Metadata) -> int:
            return view.topics[topic][partition].leader

        view = self.wait_until("elected no leader", lambda view: leader_in(view) in self.nodes)
        return self.nodes[leader_in(view)]

    def wait_for_partitions(self, failure: str, holds: Callable[[Partition], bool]) -> None:
        def holds_for_all(view: Metadata) -> bool:
            return all(holds(each) for topic in view.topics.values() for each in topic.values())

        self.wait_until(failure, holds_for_all)

    def wait_until_in_sync(self) -> None:
        self.wait_for_partitions(
            "has a replica that never caught up",
            lambda partition: sorted(partition.in_sync) == sorted(partition.replicas),
        )

    def wait_until(self, failure: str, holds: Callable[[Metadata], bool]) -> Metadata:
        """Waits until it holds in the view of every running node, and returns one such view."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError, KeyError):
                views = [metadata.describe(port) for port in self.ports]
                if views and all(map(holds, views)):
                    return views[0]
            time.sleep(0.05)
        raise BrokerError(f"The cluster {failure}. Its logs end:\n{self.log_tail()}")

    def log_tail(self) -> str:
        return "\n".join(f"node {number}:\n{each.log_tail()}" for number, each in self.nodes.items())
