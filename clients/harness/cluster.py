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
        self._wait("never formed", lambda view: len(view.nodes) == len(self.nodes))
        return seconds

    def kill(self) -> None:
        for node in self.nodes.values():
            node.kill()

    def wait_until_deposed(self, node: int) -> None:
        others = self.nodes.keys() - {node}
        self._wait_for_partitions(
            f"found no successor to {node}", lambda each: each.leader in others
        )

    def wait_until_whole(self) -> None:
        """Until every replica is in sync, and every partition is led by its first."""

        def is_whole(partition: Partition) -> bool:
            in_sync = sorted(partition.in_sync) == sorted(partition.replicas)
            return in_sync and partition.leader == partition.replicas[0]

        self._wait_for_partitions("never became whole", is_whole)

    def _wait_for_partitions(self, failure: str, holds: Callable[[Partition], bool]) -> None:
        def holds_for_all(view: Metadata) -> bool:
            return all(holds(each) for topic in view.topics.values() for each in topic.values())

        self._wait(failure, holds_for_all)

    def _wait(self, failure: str, holds: Callable[[Metadata], bool]) -> None:
        """Waits until it holds in the view of every running node."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                views = [metadata.describe(port) for port in self.ports]
                if views and all(map(holds, views)):
                    return
            time.sleep(0.05)
        raise BrokerError(f"The cluster {failure}. Its logs end:\n{self.log_tail()}")

    def log_tail(self) -> str:
        return "\n".join(
            f"node {number}:\n{each.log_tail()}" for number, each in self.nodes.items()
        )
