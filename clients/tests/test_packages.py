"""deploy/, as far as it runs without a release build, Docker or systemd."""

import contextlib
import json
import os
import random
import re
import subprocess

import pytest
import yaml

import stored
from harness.brokers import semel_binary
from harness.build import ROOT
from libraries import PATIENCE_SECONDS, output_of

DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
PROPERTIES = "/etc/semel/server.properties"
PASSWORD = "console-password"


def test_the_archive_does_the_main_job():
    variables = os.environ | {"SEMEL": str(semel_binary())}
    subprocess.run([DEPLOY / "test-packages", "archive"], env=variables, check=True)


@pytest.fixture
def hosts():
    """Loopback addresses that are this test's own, so that the files' ports can stay."""
    network = f"127.{random.randrange(1, 255)}.{random.randrange(255)}"
    return {f"semel-{node}": f"{network}.{node}" for node in (1, 2, 3)}


@contextlib.contextmanager
def container(directory, host, arguments, variables, properties="container.properties"):
    """Runs it as a plain process, which listens on `host` alone."""
    directory.mkdir(exist_ok=True)
    text = (DEPLOY / properties).read_text().replace("/var/lib/semel", str(directory / "data"))
    (directory / "server.properties").write_text(re.sub(r"://[\d.]*:", f"://{host}:", text))
    arguments = [word.replace(PROPERTIES, "server.properties") for word in arguments]
    with subprocess.Popen([semel_binary(), *arguments], env=variables, cwd=directory) as process:
        try:
            yield process
        finally:
            process.kill()


def await_health(process, host):
    check = json.loads(re.search(r"^ +CMD (.*)", DOCKERFILE, re.M)[1].replace("127.0.0.1", host))
    assert stored.eventually(
        lambda: process.poll() is not None or subprocess.run(check, check=False).returncode == 0,
        PATIENCE_SECONDS,
    )
    assert process.poll() is None


def semel(bootstrap, *words, stdin=b""):
    return output_of([semel_binary(), *words, "--bootstrap", bootstrap], stdin)


@pytest.mark.parametrize("packaging", ["image", "unit"])
def test_a_lone_broker_starts_from_its_file_and_variables(packaging, hosts, tmp_path):
    host = hosts["semel-1"]
    if packaging == "image":
        arguments = json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.M)[1])
        properties = re.search(rf"^COPY deploy/(\S+) {PROPERTIES}", DOCKERFILE, re.M)[1]
    else:
        unit = (DEPLOY / "semel.service").read_text()
        arguments = re.search(r"^ExecStart=\S+ (.*) \$SEMEL_FLAGS", unit, re.M)[1].split()
        properties = "server.properties"
    arguments.append(f"--http={host}:9644")
    with container(tmp_path, host, arguments, {"KAFKA_NUM_PARTITIONS": "4"}, properties) as process:
        await_health(process, host)
        assert b"4 partitions" in semel(f"{host}:9092", "topic", "create", "payments")[0]
        assert (tmp_path / "data" / "manifest").exists()


def test_the_compose_file_founds_a_cluster(hosts, tmp_path):
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]

    def on_loopback(text, name):
        for mapping in services[name]["ports"]:
            published, _, port = mapping.rpartition(":")
            text = text.replace(published, f"{name}:{port}")
        text = re.sub(r"\$\{SEMEL_CONSOLE_PASSWORD.*\}", PASSWORD, text.replace("0.0.0.0", name))
        return re.sub(r"semel-\d", lambda found: hosts[found[0]], text)

    with contextlib.ExitStack() as running:
        nodes = {}
        for name, service in services.items():
            arguments = [on_loopback(word, name) for word in service["command"]]
            variables = {
                key: on_loopback(text, name) for key, text in service["environment"].items()
            }
            started = container(tmp_path / name, hosts[name], arguments, variables)
            nodes[hosts[name]] = running.enter_context(started)
        for host, process in nodes.items():
            await_health(process, host)

        first, second, third = nodes
        create = ["topic", "create", "payments", "--replicas=3", "--set=dedup.window.ms=86400000"]
        status = [f"{first}:9092", "cluster", "status"]
        assert stored.eventually(lambda: b"".join(semel(*status)).count(b" up ") == 3, 60)
        assert all(f"{host}:9092".encode() in b"".join(semel(*status)) for host in nodes)
        semel(f"{first}:9092", *create)
        for bootstrap in (f"{second}:9092", f"{third}:19092"):
            semel(bootstrap, "produce", "payments", "--id=payment-7", stdin=b"debit 10\n")
        assert semel(f"{first}:19092", "consume", "payments", "--until-end") == [b"debit 10"]
        curl = ["curl", "--fail", "--silent", "--noproxy", "*", "--user", f"admin:{PASSWORD}"]
        assert b"payments" in b"".join(output_of([*curl, f"http://{third}:9644/api/topics"]))
