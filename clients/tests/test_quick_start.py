"""The commands of docs/quick-start.md print what it shows, with `kill -9` between its two parts."""

import os
import re
import subprocess

import pytest

from harness.brokers import Kafka, semel_binary
from harness.build import ROOT
from libraries import PATIENCE_SECONDS


def test_it_goes_as_written(broker_kind, tmp_path):
    if broker_kind is Kafka:
        pytest.skip("Kafka does not deduplicate by id")
    page = (ROOT / "docs/quick-start.md").read_text()
    before, after = re.findall(r"^```console\n(.*?)^```", page, re.M | re.S)
    with broker_kind(tmp_path) as broker:
        (tmp_path / "client.properties").write_text(f"bootstrap.servers={broker.bootstrap}\n")
        variables = {
            "PATH": f"{semel_binary().parent}{os.pathsep}{os.environ['PATH']}",
            "SEMEL_CLIENT_CONFIG": str(tmp_path / "client.properties"),
        }
        for part in (before, after):
            broker.start()
            shown = ""
            for command in re.findall(r"^\$ (.*)", part, re.M):
                printed = subprocess.check_output(
                    f"{command} 2>&1", shell=True, env=variables, timeout=PATIENCE_SECONDS
                )
                shown += f"$ {command}\n{printed.decode()}"
            assert shown == part
            broker.kill()
