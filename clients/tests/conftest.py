import re

import pytest

from harness import install
from harness.brokers import BROKERS, Kafka
from harness.cli import unwind_on_sigterm
from harness.cluster import Cluster

# Failures are noticed in seconds rather than in Kafka's usual tens of them.
SETTINGS = {
    "group.initial.rebalance.delay.ms": "0",
    "group.min.session.timeout.ms": "3000",
    "group.consumer.min.session.timeout.ms": "3000",
    "group.consumer.session.timeout.ms": "3000",
    "group.consumer.min.heartbeat.interval.ms": "300",
    "group.consumer.heartbeat.interval.ms": "300",
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",
    "log.cleaner.backoff.ms": "500",
}


def pytest_addoption(parser):
    parser.addoption("--broker", choices=BROKERS, default="semel", help="the broker to test")
    parser.addoption("--nodes", type=int, default=1, help="for tests that name no number")


@pytest.fixture(scope="session")
def broker_kind(request):
    """Also builds every client, so that no build runs against a test's deadline."""
    unwind_on_sigterm()
    install.every_client()
    return BROKERS[request.config.getoption("--broker")]


@pytest.fixture(scope="session")
def settings(broker_kind):
    if broker_kind is not Kafka:
        return SETTINGS
    # These shorten a restarted Kafka's wait for its dead registration to lapse, and its loading.
    return SETTINGS | {
        "broker.session.timeout.ms": "3000",
        "broker.heartbeat.interval.ms": "500",
        "offsets.topic.num.partitions": "1",
        "transaction.state.log.num.partitions": "1",
    }


@pytest.fixture(scope="session")
def nodes(request):
    return request.config.getoption("--nodes")


@pytest.fixture(scope="session")
def shared_broker(broker_kind, settings, nodes, tmp_path_factory):
    with Cluster(broker_kind, tmp_path_factory.mktemp("broker"), settings, nodes) as broker:
        broker.start()
        yield broker


@pytest.fixture
def broker(shared_broker, nodes):
    yield shared_broker
    assert len(shared_broker.ports) == nodes, f"a node died:\n{shared_broker.log_tail()}"


@pytest.fixture
def own_broker(broker_kind, settings, nodes, tmp_path):
    """For a test that kills it."""
    with Cluster(broker_kind, tmp_path / "broker", settings, nodes) as broker:
        broker.start()
        yield broker
        print(broker.log_tail())


@pytest.fixture
def topic(request):
    """A name that no other test uses."""
    return re.sub(r"[^a-z0-9]+", "-", request.node.name).strip("-")
