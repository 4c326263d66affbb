"""PostgreSQL as a child process on loopback."""

import contextlib
import os
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Self

import psycopg

from harness.brokers import PATIENCE_SECONDS
from harness.network import HOST, free_port


def program(name: str) -> str:
    # Debian keeps the server's programs out of PATH.
    debian = Path("/usr/lib/postgresql").glob(f"*/bin/{name}")
    found = next(map(str, debian), None) or shutil.which(name)
    return found or sys.exit("PostgreSQL is missing. Install it: `apt-get install postgresql`.")


class Postgres:
    """A new server on its default settings. Leaving a `with` block stops and removes it."""

    def __init__(self) -> None:
        self._port = free_port()
        self.url = f"postgres://postgres@{HOST}:{self._port}/postgres"
        self._process: subprocess.Popen[bytes] | None = None
        self._initdb = program("initdb")
        self.directory = Path(tempfile.mkdtemp(prefix="semel-postgres-"))
        self._log = self.directory / "log"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            # Unlike SIGKILL, it lets the server free its shared memory.
            self._process.send_signal(signal.SIGQUIT)
            self._process.wait()
        shutil.rmtree(self.directory)

    def start(self) -> None:
        if not (self.directory / "data").exists():
            options = ["-D", "data", "-U", "postgres", "-E", "UTF8", "--no-locale", "--no-sync"]
            if self._spawn(self._initdb, *options).wait():
                raise RuntimeError(f"initdb failed:\n{self._log.read_text()}")
        options = ["-D", "data", "-h", HOST, "-p", str(self._port), "-k", ""]
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            # It refuses to start while a process of a killed server lingers.
            if not self._process or self._process.poll() is not None:
                self._process = self._spawn(program("postgres"), *options)
            with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url):
                return
            time.sleep(0.05)
        raise RuntimeError(f"PostgreSQL never answered:\n{self._log.read_text()}")

    def kill(self) -> None:
        """SIGKILL, to the server and to each of its backends."""
        assert self._process, "the server was never started"
        self._process.send_signal(signal.SIGSTOP)
        for child in _children(self._process.pid):
            os.kill(child, signal.SIGKILL)
        self._process.kill()
        self._process.wait()

    def run(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        """Commits, and returns the rows, if there are any."""
        with psycopg.connect(self.url, autocommit=True) as session:
            cursor = session.execute(sql, values or None)
            return cursor.fetchall() if cursor.description else []

    def _spawn(self, *command: str) -> subprocess.Popen[bytes]:
        owner: dict[str, Any] = {}
        # PostgreSQL refuses to run as root.
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            owner = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        with self._log.open("ab") as log:
            return subprocess.Popen(
                command, cwd=self.directory, env={}, stdout=log, stderr=log, **owner
            )


def _children(parent: int) -> list[int]:
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        # A process may end meanwhile.
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{parent}\n".encode() in status.read_bytes():
                found.append(int(status.parent.name))
    return found
