"""Each library consumes, transforms and produces in transactions; every transfer counts once."""

import re

import pytest

from bank import PARTITIONS, Bank
from libraries import PROCESSORS
from workers import Crew, WorkerError

every_processor = pytest.mark.parametrize("processor", PROCESSORS, ids=str)


@pytest.fixture
def bank(broker, topic):
    return Bank(broker, topic)


@pytest.fixture
def crew(bank, processor, tmp_path):
    with Crew(bank, processor, tmp_path) as crew:
        yield crew


def assert_cannot_commit(zombie, orders, refusal):
    """franz-go notices its lost membership by itself and aborts. The others are refused."""
    zombie.thaw()
    complaint = None
    try:
        zombie.obey(orders)
    except WorkerError as error:
        complaint = str(error)
    assert zombie.commits == 0
    assert complaint is None or re.search(refusal, complaint, re.IGNORECASE), complaint


@every_processor
def test_commits_and_aborts_while_a_second_member_joins(bank, crew):
    bank.request(8)
    bank.request(8, abort=True)
    bank.request(8)
    first = crew.hire("first")
    for commits in (0, 3, 6):
        crew.work_until(lambda commits=commits: first.commits >= commits)
        _, transfer = crew.take_aside()
        first.obey(crew.orders(transfer, "abort"))
        crew.working.append(first)

    second = crew.hire("second")

    def both_commit_a_round():
        before = first.commits, second.commits
        bank.request(2 * PARTITIONS)
        crew.work_until(bank.all_consumed)
        return first.commits > before[0] and second.commits > before[1]

    assert any(both_commit_a_round() for _ in range(100)), "the partitions were never shared"
    bank.audit()
    assert first.commits + second.commits == len(bank.transfers)
    assert len(bank.ledger("read_uncommitted")) >= 2 * (len(bank.transfers) + 3)


@every_processor
def test_a_zombie_is_fenced_by_the_successor_to_its_transactional_id(bank, crew):
    bank.request(8)
    crew.hire("only")
    zombie, transfer = crew.take_aside()
    *writes, commit = crew.orders(transfer)
    zombie.obey(writes)
    zombie.freeze()
    assert bank.has_open_transaction()
    assert bank.ledger() == []

    crew.hire("only")
    crew.work_until(bank.all_consumed)

    assert_cannot_commit(zombie, [commit], "fenced|old epoch|newer producer")
    bank.audit()


@pytest.mark.parametrize("processor", [each for each in PROCESSORS if each.names_member], ids=str)
def test_a_zombie_is_fenced_by_the_group_that_has_moved_on(bank, crew):
    bank.request(8)
    crew.hire("first")
    zombie, transfer = crew.take_aside()
    debit, credit, *ending = crew.orders(transfer)
    zombie.obey([debit, credit])
    zombie.freeze()

    crew.hire("second")
    crew.work_until(bank.all_consumed)

    assert_cannot_commit(zombie, ending, "unknown.member|not known|not aware of this member")
    # Aborts whatever the zombie left open.
    crew.hire("first")
    bank.audit()
