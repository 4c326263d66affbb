"""The Python in docs/embedding.md starts a broker that serves."""

import os
import re

from confluent_kafka import Producer

from harness.brokers import semel_binary
from harness.build import ROOT
from libraries import PATIENCE_SECONDS


def test_the_fixture_works_as_written(monkeypatch):
    monkeypatch.setenv("PATH", str(semel_binary().parent), prepend=os.pathsep)
    page = (ROOT / "docs/embedding.md").read_text()
    defined = {}
    exec(re.search(r"^```python\n(.*?)^```", page, re.M | re.S)[1], defined)
    with defined["semel"]() as bootstrap:
        cluster = Producer({"bootstrap.servers": bootstrap}).list_topics(timeout=PATIENCE_SECONDS)
    assert [f"{node.host}:{node.port}" for node in cluster.brokers.values()] == [bootstrap]
