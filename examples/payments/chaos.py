"""Sends payments from an outbox to a ledger, kills every process at random, and audits."""

import argparse
import random
import sys

from confluent_kafka import Consumer, TopicPartition

from harness.cli import unwind_on_sigterm
from pipeline import PARTITIONS, TOPIC, Pipeline, running

DAY_MS = 86_400_000
CHANCE_OF_ANOTHER_VICTIM = 0.25

# Amounts have more digits than a float holds.
PAY = """
    INSERT INTO outbox (account, amount)
    SELECT 'account-' || floor(random() * 100), (random() * 1e18)::bigint * 0.01 + n * 0.01
    FROM generate_series(1, %s) n"""
COLUMNS = "payment_id, account, amount, created_at"
LOST = f"SELECT {COLUMNS} FROM outbox EXCEPT ALL SELECT {COLUMNS} FROM ledger"
EXTRA = f"SELECT {COLUMNS} FROM ledger EXCEPT ALL SELECT {COLUMNS} FROM outbox"


def pay_and_kill(pipeline: Pipeline, payments: int, rounds: int) -> None:
    turns: list[str] = []
    for number in range(rounds):
        before, after = payments * number // rounds, payments * (number + 1) // rounds
        pipeline.database.run(PAY, after - before)
        moment = random.randint(before + 1, after)
        pipeline.wait_until("count(*) >= %s FROM outbox WHERE sent", moment)

        # Each gets its turn, and may take others with it.
        turns = turns or random.sample(list(pipeline.processes), len(pipeline.processes))
        chosen = turns.pop()
        victims = {
            name: process
            for name, process in pipeline.processes.items()
            if name == chosen or random.random() < CHANCE_OF_ANOTHER_VICTIM
        }
        print(f"payment {moment}: kill -9 {', '.join(victims)}", flush=True)
        for process in reversed(victims.values()):
            process.kill()
        for process in victims.values():
            process.start()
        catch_up(pipeline)


def catch_up(pipeline: Pipeline) -> None:
    """By offsets and not by rows, so that a loss is counted and a late duplicate is not missed."""
    pipeline.wait_until("bool_and(sent) FROM outbox")
    pipeline.wait_until("to_regclass('semel_offsets') IS NOT NULL")
    pipeline.wait_until("sum(next_offset) >= %s FROM semel_offsets", records_sent(pipeline))


def records_sent(pipeline: Pipeline) -> int:
    """A record that Semel drops still takes an offset."""
    consumer = Consumer({"bootstrap.servers": pipeline.broker.bootstrap, "group.id": "audit"})
    partitions = [TopicPartition(TOPIC, number) for number in range(PARTITIONS)]
    ends = [consumer.get_watermark_offsets(partition)[1] for partition in partitions]
    consumer.close()
    return sum(ends)


def audit(pipeline: Pipeline) -> bool:
    database = pipeline.database
    [(payments, owed)] = database.run("SELECT count(*), sum(amount) FROM outbox")
    [(rows, booked)] = database.run("SELECT count(*), sum(amount) FROM ledger")
    lost, extra = len(database.run(LOST)), len(database.run(EXTRA))
    sent = records_sent(pipeline)
    print(f"\noutbox  {payments} payments, sum {owed}")
    print(f"sender  {sent} records, of which {sent - payments} were sent again")
    print(f"ledger  {rows} rows, sum {booked}")
    if lost or extra:
        print(f"FAILED: {lost} lost, {extra} doubled or altered")
        return False
    print("Each payment is in the ledger once.")
    return True


def main() -> None:
    parser = argparse.ArgumentParser(prog="examples/payments/run", description=__doc__)
    parser.add_argument("--payments", type=int, default=5000, help="default: %(default)s")
    parser.add_argument("--rounds", type=int, default=20, help="of kills; default: %(default)s")
    parser.add_argument("--no-dedup", action="store_true", help="behave as Kafka does")
    options = parser.parse_args()
    if not 1 <= options.rounds <= options.payments:
        parser.error("--rounds must be from 1 to the number of payments")
    unwind_on_sigterm()
    with running({"dedup.window.ms": str(0 if options.no_dedup else DAY_MS)}) as pipeline:
        pay_and_kill(pipeline, options.payments, options.rounds)
        sys.exit(0 if audit(pipeline) else 1)


if __name__ == "__main__":
    main()
