"""Semel and Apache Kafka as child processes on loopback, behind one interface."""

import functools
import os
import shutil
import signal
import subprocess
import time
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from harness import jvm
from harness.build import ROOT, run
from harness.network import HOST, answers, free_port

PATIENCE_SECONDS = 120


class BrokerError(Exception):
    """A broker did not start, or did not stop when asked."""


@dataclass(frozen=True)
class Membership:
    """A node's place among the founders of a cluster."""

    node_id: int
    peer_ports: Mapping[int, int]

    @property
    def peer_listen(self) -> str:
        return f"{HOST}:{self.peer_ports[self.node_id]}"

    @property
    def peers(self) -> str:
        return ",".join(f"{node}@{HOST}:{port}" for node, port in self.peer_ports.items())


class Broker(ABC):
    """One node, with its data and log under `directory`. Leaving a `with` block kills it."""

    def __init__(
        self,
        directory: Path,
        settings: Mapping[str, str] | None = None,
        *,
        port: int | None = None,
        advertised_port: int | None = None,
        membership: Membership | None = None,
    ) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.directory = directory
        self.data = directory / "data"
        self.log = directory / "broker.log"
        self.port = port or free_port()
        self.listen = f"{HOST}:{self.port}"
        self.bootstrap = f"{HOST}:{advertised_port or self.port}"
        # A second listener, if the settings give one named SECURE a protocol.
        protocols = (settings or {}).get("listener.security.protocol.map", "")
        self.secure = f"{HOST}:{free_port()}" if "SECURE:" in protocols else ""
        self._more_listeners = self.secure and f",SECURE://{self.secure}"
        self._membership = membership
        self._frozen = False
        self._command = self._prepare(settings or {})
        self._process: subprocess.Popen[bytes] | None = None

    @abstractmethod
    def _prepare(self, settings: Mapping[str, str]) -> list[str]:
        """Does whatever must precede the first start, and returns the command that starts."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def process(self) -> subprocess.Popen[bytes]:
        assert self._process, "the broker was never started"
        return self._process

    @property
    def ports(self) -> list[int]:
        """Its own, unless it is stopped or frozen."""
        return [self.port] if self.process.poll() is None and not self._frozen else []

    def start(self) -> None:
        self.launch()
        self.wait_for_answer()

    def launch(self) -> None:
        self._frozen = False
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def wait_for_answer(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not answers(self.port):
            if self.process.poll() is not None:
                raise self._error(f"exited with status {self.process.returncode} while starting")
            if time.monotonic() > deadline:
                raise self._error("never answered")
            time.sleep(0.001)

    def stop(self) -> None:
        """SIGTERM."""
        self.process.terminate()
        try:
            self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise self._error("ignored SIGTERM") from None

    def kill(self) -> None:
        """SIGKILL, as `kill -9` sends."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def freeze(self) -> None:
        self._frozen = True
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)
        self._frozen = False

    def wipe(self) -> None:
        """Kills it, and takes away all that it stored."""
        self.kill()
        shutil.rmtree(self.data)

    def log_tail(self) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-40:])

    def _error(self, what: str) -> BrokerError:
        return BrokerError(f"{type(self).__name__} {what}. Its log ends:\n{self.log_tail()}")


@functools.cache
def semel_binary() -> Path:
    if named := os.environ.get("SEMEL"):
        return Path(named).resolve()
    run("cargo", "build", "--release")
    return ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "semel"


class Semel(Broker):
    @property
    def http(self) -> str:
        """The address that its latest start took."""
        return self.log.read_text(errors="replace").rpartition("serving HTTP on ")[2].split()[0]

    def metrics(self) -> str:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://{self.http}/metrics") as response:
            return str(response.read(), "utf-8")

    def _prepare(self, settings: Mapping[str, str]) -> list[str]:
        command = [str(semel_binary()), "serve", "--data-dir", str(self.data)]
        command += ["--listen", self.listen, "--http", f"{HOST}:0"]
        if self.secure:
            command += ["--set", f"listeners=PLAINTEXT://{self.listen}{self._more_listeners}"]
        if self.bootstrap != self.listen:
            command += ["--advertise", self.bootstrap]
        if member := self._membership:
            command += ["--node-id", str(member.node_id), "--peer-listen", member.peer_listen]
            command += ["--peers", member.peers]
        for name, value in settings.items():
            command += ["--set", f"{name}={value}"]
        return command


class Kafka(Broker):
    # What Kafka's own start script passes.
    JVM_OPTIONS = (
        "-Xms1g",
        "-Xmx1g",
        "-XX:+UseG1GC",
        "-XX:MaxGCPauseMillis=20",
        "-XX:InitiatingHeapOccupancyPercent=35",
        "-XX:+ExplicitGCInvokesConcurrent",
        "-XX:MaxInlineLevel=15",
    )
    CLUSTER_ID = "c2VtZWwtaGFybmVzcy0wMQ"

    def _prepare(self, settings: Mapping[str, str]) -> list[str]:
        member = self._membership or Membership(1, {1: free_port()})
        replicas = min(3, len(member.peer_ports))
        majority = replicas // 2 + 1
        node = {
            "process.roles": "broker,controller",
            "node.id": member.node_id,
            "controller.quorum.voters": member.peers,
            "controller.listener.names": "CONTROLLER",
            "listeners": f"PLAINTEXT://{self.listen},CONTROLLER://{member.peer_listen}"
            + self._more_listeners,
            "advertised.listeners": f"PLAINTEXT://{self.bootstrap}{self._more_listeners}",
            "log.dirs": str(self.data),
            "default.replication.factor": replicas,
            "min.insync.replicas": majority,
            "offsets.topic.replication.factor": replicas,
            "transaction.state.log.replication.factor": replicas,
            "transaction.state.log.min.isr": majority,
        }
        properties = self.directory / "server.properties"
        properties.write_text("".join(f"{k}={v}\n" for k, v in {**node, **settings}.items()))
        java = ["java", "-cp", jvm.libraries("kafka")]
        if not self.data.exists():
            storage_tool = [*java, "-XX:TieredStopAtLevel=1", "kafka.tools.StorageTool"]
            command = [*storage_tool, "format", "-t", self.CLUSTER_ID, "-c", str(properties)]
            with self.log.open("ab") as log:
                if subprocess.run(command, stdout=log, stderr=log, check=False).returncode:
                    raise self._error("could not format its directory")
        return [*java, *self.JVM_OPTIONS, "kafka.Kafka", str(properties)]


BROKERS: dict[str, type[Broker]] = {"semel": Semel, "kafka": Kafka}
