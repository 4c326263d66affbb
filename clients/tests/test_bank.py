"""Workers and the broker fail at every step of a transaction, and the books still balance."""

import contextlib

import pytest

import stored
from bank import PARTITIONS, Bank
from libraries import CONFLUENT_CLASSIC, JAVA_CONSUMER, PATIENCE_SECONDS
from workers import Crew, WorkerError

TIMEOUT_MS = 3000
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

    def __init__(self, crew, step):
        self.crew = crew
        self.step = step
        done, self.under_way = STEPS[step]
        self.worker, self.remaining = self._lead(done)
        if self.under_way:
            self.worker.tell(self.remaining.pop(0))

    def _lead(self, done):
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

    def resume(self):
        """Returns whether the worker got through. If not, a successor has taken its name."""
        with contextlib.suppress(WorkerError):
            if self.under_way:
                self.worker.hear()
            self.worker.obey(self.remaining)
            self.crew.working.append(self.worker)
            return True
        self.crew.hire(self.worker.name)
        return False


def kill_worker(victim):
    victim.worker.kill()
    # Its successor aborts what it left open; under a new name, the timeout must.
    renamed = victim.step in ("debited", "staged")
    victim.crew.hire(victim.step if renamed else victim.worker.name)


def freeze_worker(victim):
    bank = victim.crew.bank
    victim.worker.freeze()
    # Some of these fall to the frozen worker, so the wait outlasts its membership.
    bank.request(PARTITIONS)
    victim.crew.work_until(bank.all_consumed)
    assert stored.eventually(lambda: not bank.has_open_transaction(), PATIENCE_SECONDS)
    victim.worker.thaw()
    got_through = victim.resume()
    assert not (got_through and victim.remaining), f"a zombie committed, from {victim.step}"


def kill_broker(victim):
    broker = victim.crew.bank.broker
    broker.kill()
    broker.start()
    victim.resume()


# Between them: both versions of the transaction protocol, and both group protocols.
@pytest.mark.parametrize("processor", [JAVA_CONSUMER, CONFLUENT_CLASSIC], ids=str)
@pytest.mark.parametrize("fault", [kill_worker, freeze_worker, kill_broker])
def test_each_transfer_is_applied_once(own_broker, tmp_path, processor, fault):
    bank = Bank(own_broker, "transfers")
    with Crew(bank, processor, tmp_path, TIMEOUT_MS) as crew:
        crew.replaces_failures = True
        crew.hire("first")
        crew.hire("second")
        for step in STEPS:
            bank.request(2 * PARTITIONS)
            fault(Interrupted(crew, step))
            crew.work_until(bank.all_consumed)
            bank.audit()
