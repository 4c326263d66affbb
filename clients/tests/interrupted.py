"""Halts a worker in the middle of a transaction, so that a fault lands on a chosen step."""

import contextlib

from workers import Crew, Worker, WorkerError

# How many of debit, credit, stage and commit are done, and whether the next is under way.
STEPS = {
    "read": (0, False),
    "debited": (1, False),
    "credited": (2, False),
    "staged": (3, False),
    "committing": (3, True),
    "committed": (4, False),
}


class Interrupted:
    """A worker that has been led to one step of a transaction."""

    def __init__(self, crew: Crew, step: str) -> None:
        self.crew = crew
        self.step = step
        done, self.under_way = STEPS[step]
        self.worker, self.remaining = self._lead(done)
        if self.under_way:
            self.worker.tell(self.remaining.pop(0))

    def _lead(self, done: int) -> tuple[Worker, list[str]]:
        for _ in range(5):
            worker, transfer = self.crew.take_aside()
            orders = self.crew.orders(transfer)
            try:
                worker.obey(orders[:done])
            except WorkerError as error:
                # An earlier fault may have cost it its membership.
                failure = error
                self.crew.hire(worker.name)
            else:
                return worker, orders[done:]
        raise failure

    def resume(self) -> bool:
        """Returns whether the worker got through. If not, a successor has taken its name."""
        with contextlib.suppress(WorkerError):
            if self.under_way:
                self.worker.hear()
            self.worker.obey(self.remaining)
            self.crew.working.append(self.worker)
            return True
        self.crew.hire(self.worker.name)
        return False
