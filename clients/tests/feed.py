"""Trickles numbered records into a running producer."""

import subprocess
import time
from collections.abc import Callable

import samples
from harness.record import Record
from libraries import PATIENCE_SECONDS


class Feed:
    def __init__(self, producer: subprocess.Popen[bytes], partitions: int) -> None:
        self.sent: list[Record] = []
        self._producer = producer
        self._partitions = partitions

    def drip(self) -> None:
        assert self._producer.stdin
        records = [samples.numbered(len(self.sent) + n, self._partitions) for n in range(4)]
        self._producer.stdin.write(b"".join(record.line() for record in records))
        self._producer.stdin.flush()
        self.sent += records
        time.sleep(0.01)

    def until(self, counter: Callable[[], int], rise: int) -> None:
        goal = counter() + rise
        deadline = time.monotonic() + PATIENCE_SECONDS
        while counter() < goal:
            assert self._producer.poll() is None, "the producer gave up"
            assert time.monotonic() < deadline, "the producer made no progress"
            self.drip()
