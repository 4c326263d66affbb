import re

import pytest

from harness import install
from harness.brokers import BROKERS
from harness.cli import unwind_on_sigterm
from libraries import LIBRARIES


def pytest_addoption(parser):
    parser.addoption("--broker", choices=BROKERS, default="semel", help="the broker to test")


@pytest.fixture(scope="session")
def broker_kind(request):
    """Also builds every client, so that no build runs against a test's deadline."""
    unwind_on_sigterm()
    install.debian_program("kcat")
    for library in LIBRARIES:
        library.program()
    return BROKERS[request.config.getoption("--broker")]


@pytest.fixture(scope="session")
def shared_broker(broker_kind, tmp_path_factory):
    with broker_kind(tmp_path_factory.mktemp("broker")) as broker:
        broker.start()
        yield broker


@pytest.fixture
def broker(shared_broker):
    yield shared_broker
    assert shared_broker.process.poll() is None, f"the broker died:\n{shared_broker.log_tail()}"


@pytest.fixture
def topic(request):
    """A name that no other test uses."""
    return re.sub(r"[^a-z0-9]+", "-", request.node.name).strip("-")
