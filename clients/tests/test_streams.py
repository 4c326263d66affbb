"""A Kafka Streams application keeps exact balances while it and the broker are killed."""

import shutil
import signal
import subprocess
import time
from collections import Counter

import pytest

import stored
from bank import PARTITIONS, Bank
from harness import install
from harness.brokers import Kafka
from libraries import PATIENCE_SECONDS, java

TRANSFERS_AT_A_TIME = 40
REPARTITION, CHANGELOG = "bank-by-account-repartition", "bank-balances-changelog"


class Application:
    def __init__(self, bank, directory):
        self.bank = bank
        self.state = directory / "state"
        self.log = directory / "streams.log"
        self.properties = directory / "streams.properties"
        # Kafka's answer to a commit that loses to its timeout shuts the application down
        # (KAFKA-20785), so there the timeout must outlast the broker's restart.
        timeout_ms = 40_000 if bank.broker.kind is Kafka else 5000
        settings = {
            "bootstrap.servers": bank.broker.bootstrap,
            "application.id": bank.transfers_topic,
            "state.dir": self.state,
            "processing.guarantee": "exactly_once_v2",
            # Every posting then yields a balance, so each can be checked.
            "statestore.cache.max.bytes": 0,
            # With the default, a transaction can be over before the test has seen it open.
            "commit.interval.ms": 1000,
            # The rest only hurries things: recovery, the changelog's compaction, purging.
            "session.timeout.ms": 3000,
            "heartbeat.interval.ms": 300,
            "transaction.timeout.ms": timeout_ms,
            "reconnect.backoff.max.ms": 200,
            "topic.segment.ms": 1000,
            "topic.min.cleanable.dirty.ratio": 0.01,
            "repartition.purge.interval.ms": 1000,
        }
        self.properties.write_text("".join(f"{k}={v}\n" for k, v in settings.items()))

    def start(self):
        topics = [self.bank.transfers_topic, self.bank.ledger_topic]
        command = [*java(install.streams_application(), "Balances"), self.properties, *topics]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def wait_for(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert self.process.poll() is None, "the application exited"
            assert time.monotonic() < deadline, "the application made no progress"
            time.sleep(0.05)

    def catch_up(self):
        self.bank.request(TRANSFERS_AT_A_TIME)
        self.wait_for(lambda: len(self.bank.ledger()) >= 2 * len(self.bank.transfers))

    def has_compacted_changelog(self):
        self.catch_up()
        return len(self.bank.read(CHANGELOG)) < 2 * len(self.bank.transfers)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)

    def freeze_inside_a_transaction(self):
        def caught():
            self.thaw()
            self.bank.request(TRANSFERS_AT_A_TIME)
            stored.eventually(self.bank.has_open_transaction, seconds=0.3)
            self.process.send_signal(signal.SIGSTOP)
            # A commit that was already on its way lands meanwhile.
            return not stored.eventually(lambda: not self.bank.has_open_transaction(), seconds=0.2)

        self.wait_for(caught)


@pytest.fixture
def application(own_broker, tmp_path):
    application = Application(Bank(own_broker, "bank"), tmp_path)
    application.start()
    yield application
    application.kill()
    print(application.log.read_text()[-8000:])


def kill_application(application):
    application.kill()
    application.start()


def kill_broker(application):
    application.bank.broker.kill()
    application.bank.broker.start()
    application.thaw()


def outlast_the_transaction(application):
    application.wait_for(lambda: not application.bank.has_open_transaction())
    application.thaw()


def kill_both_and_wipe_the_state(application):
    application.kill()
    application.bank.broker.kill()
    shutil.rmtree(application.state)
    application.bank.broker.start()
    application.start()


def test_balances_stay_exact_through_kills_and_lost_state(application, own_broker):
    bank = application.bank
    faults = [kill_application, kill_broker, outlast_the_transaction, kill_both_and_wipe_the_state]
    if own_broker.kind is Kafka:
        faults.remove(outlast_the_transaction)
    # So that each restoration reads a compacted log.
    application.wait_for(application.has_compacted_changelog)
    for fault in faults:
        application.catch_up()
        application.freeze_inside_a_transaction()
        fault(application)
    application.catch_up()
    application.wait_for(lambda: not bank.has_open_transaction())

    balances, changes = Counter(), Counter()
    for account, balance in bank.ledger():
        changes[account, balance - balances[account]] += 1
        balances[account] = balance
    assert changes == Counter(post for each in bank.transfers for post in each.postings())
    assert balances.total() == 0
    assert len(bank.ledger("read_uncommitted")) > changes.total(), "no kill cost a transaction"
    assert stored.partition_count(own_broker, REPARTITION) == PARTITIONS
