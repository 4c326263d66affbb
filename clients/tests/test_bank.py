"""Workers and the broker fail at every step of a transaction, and the books still balance."""

import pytest

import stored
from bank import PARTITIONS, Bank
from interrupted import STEPS, Interrupted
from libraries import CONFLUENT_CLASSIC, JAVA_CONSUMER, PATIENCE_SECONDS
from workers import Crew

TIMEOUT_MS = 3000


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
