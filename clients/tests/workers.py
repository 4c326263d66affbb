"""Runs the processor programs, and leads them through transactions one order at a time."""

import contextlib
import queue
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Self

from bank import PARTITIONS, Bank, Transfer
from libraries import PATIENCE_SECONDS, Command, Processor

EXITED = ""


class WorkerError(Exception):
    """A processor met an error and exited."""


class Worker:
    def __init__(self, name: str, command: Command, log: Path) -> None:
        self.name = name
        self.commits = 0
        self._log = log
        with log.open("w") as errors:
            self._process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, bufsize=0
            )
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._process.stdout
        for line in self._process.stdout:
            self._lines.put(line.decode().strip())
        self._lines.put(EXITED)

    def hear(self) -> str:
        try:
            line = self._lines.get(timeout=PATIENCE_SECONDS)
        except queue.Empty:
            raise TimeoutError(f"{self.name} is stuck:\n{self._log.read_text()}") from None
        if line == EXITED:
            raise WorkerError(self._log.read_text())
        return line

    def tell(self, order: str) -> None:
        assert self._process.stdin
        # That it has exited is heard next.
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.write(f"{order}\n".encode())

    def obey(self, orders: Iterable[str]) -> None:
        for order in orders:
            self.tell(order)
            if self.hear() == "done" and order == "commit":
                self.commits += 1

    def offer(self) -> Transfer | None:
        """The transfer that it has read and awaits orders for, if any."""
        return None if self._lines.empty() else Transfer.parse(self.hear().removeprefix("record"))

    def freeze(self) -> None:
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._process.send_signal(signal.SIGCONT)

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()


class Crew:
    """The members of a bank's group. Leaving a `with` block kills them."""

    def __init__(
        self, bank: Bank, processor: Processor, logs: Path, timeout_ms: int = 120_000
    ) -> None:
        self.bank = bank
        self.working: list[Worker] = []
        self.replaces_failures = False
        self._processor = processor
        self._logs = logs
        self._timeout_ms = timeout_ms
        self._hired: list[Worker] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self._hired:
            worker.kill()

    def hire(self, name: str) -> Worker:
        """Workers of one name share a transactional id, so the earlier one is now fenced."""
        topic = self.bank.transfers_topic
        words = [self.bank.broker.bootstrap, topic, f"{topic}-{name}", str(self._timeout_ms)]
        log = self._logs / f"{len(self._hired)}-{name}.log"
        worker = Worker(name, [*self._processor.program(), *words], log)
        self._hired.append(worker)
        assert worker.hear() == "ready"
        self.working.append(worker)
        return worker

    def orders(self, transfer: Transfer, ending: str = "commit") -> list[str]:
        """Debit, credit, stage the offset, end."""
        sends = [
            f"send {self.bank.ledger_topic} {account % PARTITIONS} "
            f"{transfer.number} {account} {change}"
            for account, change in transfer.postings()
        ]
        return [*sends, "stage", ending]

    def take_aside(self) -> tuple[Worker, Transfer]:
        """Waits for a worker to offer a transfer, and leaves both to the caller."""
        taken = []

        def take(worker: Worker, transfer: Transfer) -> None:
            self.working.remove(worker)
            taken.append((worker, transfer))

        self._serve(take, lambda: bool(taken))
        return taken[0]

    def work_until(self, finished: Callable[[], bool]) -> None:
        self._serve(lambda worker, transfer: worker.obey(self.orders(transfer)), finished)

    def _serve(
        self, handle: Callable[[Worker, Transfer], None], finished: Callable[[], bool]
    ) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not finished():
            assert time.monotonic() < deadline, "the workers made no progress"
            # Turns go round, so that a busy worker does not starve the others.
            worker = self.working.pop(0)
            self.working.append(worker)
            try:
                if transfer := worker.offer():
                    handle(worker, transfer)
                else:
                    time.sleep(0.01)
            except WorkerError:
                if not self.replaces_failures:
                    raise
                self.working.remove(worker)
                self.hire(worker.name)
