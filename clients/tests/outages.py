"""Ways for one node of a cluster to be away while the body of a `with` block runs."""

import contextlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from harness.cluster import Cluster


@contextlib.contextmanager
def killed(cluster: Cluster, node: int) -> Iterator[None]:
    cluster.nodes[node].kill()
    yield
    cluster.nodes[node].start()


@contextlib.contextmanager
def stopped(cluster: Cluster, node: int) -> Iterator[None]:
    cluster.nodes[node].stop()
    assert cluster.nodes[node].process.returncode == 0
    yield
    cluster.nodes[node].start()


@contextlib.contextmanager
def wiped(cluster: Cluster, node: int) -> Iterator[None]:
    cluster.nodes[node].wipe()
    yield
    cluster.nodes[node].start()


@contextlib.contextmanager
def frozen(cluster: Cluster, node: int) -> Iterator[None]:
    """It wakes once it is deposed, to the requests that clients have sent it meanwhile."""

    def thaw_when_deposed() -> None:
        cluster.wait_until_deposed(node)
        cluster.nodes[node].thaw()

    cluster.nodes[node].freeze()
    with ThreadPoolExecutor() as beside:
        thawing = beside.submit(thaw_when_deposed)
        yield
        thawing.result()
