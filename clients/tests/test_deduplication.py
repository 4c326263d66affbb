"""Stock consumers read past the gaps that duplicates leave, and stock producers need only an id."""

import contextlib
import subprocess
from dataclasses import replace

import pytest

import gaps
import samples
import stored
from gaps import ID_HEADER, START
from harness.brokers import Kafka
from harness.network import free_port
from libraries import (
    CONFLUENT_KAFKA,
    JAVA,
    LIBRARIES,
    PATIENCE_SECONDS,
    Client,
    ClientError,
    Library,
    consumed,
    output_of,
)
from watcher import LEVELS, Watcher

KCAT = Library("kcat", lambda: ["kcat"])
READERS = (*LIBRARIES, KCAT)
PLACEHOLDER = stored.Batch("none", producer_id=-1, count=1)

# The notation is that of `gaps`. Each of these is told once as it is, and once with more to come.
TAILS = (
    # A whole batch is dropped.
    "abc abc",
    "abc a^bc",
    "a a a",
    # Its last records, its first, its middle, or a repeat within it.
    "abc dabc",
    "abc d^abc",
    "abc dab^c",
    "ab abc",
    "ab a^bc",
    "ab c^abd",
    "aab^b",
    # A transaction holds nothing but duplicates.
    "ab AB +",
    "ab AB -",
    "ab A^B - ab",
    "ab AB - C +",
    # It holds other records too.
    "ab CAB +",
    "ab CAB -",
    "ab C^AB - CD +",
    "ab C ^AB D - ab",
    "ab C AB D - AB + E -",
    "A A + A B - B +",
    # Another producer's duplicates lie inside it.
    "ab C ab D - CAB +",
    "ab C ^ab eab D + ab",
)
IN_EACH_CODEC = ("ab acbdab", "ab cd^ab", "ab c^ab ab e")


@pytest.fixture(scope="module")
def watched(broker_kind, settings, tmp_path_factory):
    """A lone broker, and the proxy through which clients reach it."""
    if broker_kind is Kafka:
        pytest.skip("Kafka does not deduplicate by id")
    directory, port = tmp_path_factory.mktemp("watched"), free_port()
    with (
        Watcher(port) as watcher,
        broker_kind(directory, settings, port=port, advertised_port=watcher.port) as broker,
    ):
        broker.start()
        yield broker, watcher


@contextlib.contextmanager
def running(command, stdin=b""):
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as process:
        process.stdin.write(stdin)
        process.stdin.close()
        process.stdin = None
        try:
            yield process
        finally:
            process.kill()


def output(process):
    lines = process.communicate(timeout=PATIENCE_SECONDS)[0].splitlines()
    assert process.returncode == 0
    return lines


def consume_command(client, partitions, start, count, level):
    if client.library is not KCAT:
        return client.command("consume", ",".join(map(str, partitions)), start, count, level)
    words = ["-t", client.topic, "-o", start, "-c", count, "-f", r"%o\t%p\t%T\t%k\t%s\n"]
    words += ["-X", f"isolation.level={level}", "-X", "fetch.wait.max.ms=50"]
    return ["kcat", "-b", client.bootstrap, "-C", *map(str, words)]


def stories(library):
    told = [(story + more, "none") for story in TAILS for more in ("", " z")]
    return told + [(story, codec) for codec in library.codecs[1:] for story in IN_EACH_CODEC]


def with_id(record, name):
    return replace(record, headers=((ID_HEADER, name),))


@pytest.mark.parametrize("library", READERS, ids=str)
def test_a_reader_gets_past_every_gap_and_delivers_nothing_aborted(watched, topic, library):
    (broker, watcher), told = watched, stories(library)
    log = gaps.Log(broker, topic, 2 * len(told))
    for partition, (story, codec) in enumerate(told * 2):
        if partition == len(told):
            log.keep_batches_apart()
        log.tell(partition, story, codec)
    names = [f"{story} ({codec}{way})" for way in ("", ", apart") for story, codec in told]
    assert stored.batches(broker, topic)[-1] == PLACEHOLDER
    assert len(stored.batches(broker, topic, len(told))) == 1
    codecs = {stored.batches(broker, topic, each)[-1].codec for each in range(len(told))}
    assert codecs == set(library.codecs)

    def stuck():
        return [
            f"{names[partition]}, {level}: at {found.get(partition)} of {end}"
            for level, found in watcher.positions.items()
            for partition, end in log.ends.items()
            if found.get(partition) != end
        ]

    client = Client(library, broker.bootstrap, topic)
    watcher.forget()
    with contextlib.ExitStack() as stack:
        readers = {}
        for level, expected in log.expected.items():
            count = sum(len(records) + 1 for records in expected.values())
            command = consume_command(client, log.ends, START, count, level)
            readers[level] = stack.enter_context(running(command))
        assert stored.eventually(lambda: not stuck(), PATIENCE_SECONDS), "\n".join(stuck())
        # Only a later record shows that a reader has delivered all that it ever will.
        for partition in log.ends:
            log.write(partition)
        for level, reader in readers.items():
            read = {name: [] for name in names}
            for offset, record in consumed(output(reader)):
                read[names[record.partition]].append((offset, record.value))
            assert read == dict(zip(names, log.expected[level].values(), strict=True)), level


def test_every_reader_gets_past_50_000_duplicate_batches_in_a_row(watched, topic):
    broker, _ = watched
    gaps.create_topic(broker, topic, 1, {})
    gaps.repeat_batch(broker, topic, b"first", 1 + 50_001)
    gaps.repeat_batch(broker, topic, b"last", 1)
    for library in READERS:
        client = Client(library, broker.bootstrap, topic)
        with contextlib.ExitStack() as stack:
            commands = (consume_command(client, [0], 0, 2, level) for level in LEVELS)
            for reader in [stack.enter_context(running(command)) for command in commands]:
                read = [(offset, record.value) for offset, record in consumed(output(reader))]
                assert read == [(0, b"first"), (50_002, b"last")], library


@pytest.mark.parametrize("library", LIBRARIES, ids=str)
def test_a_restarted_producer_adds_only_what_is_new_in_each_codec_wherever_it_puts_its_keys(
    watched, topic, library
):
    (broker, _), partitions = watched, 7
    gaps.create_topic(broker, topic, partitions, {"dedup.partitioner": library.partitioner})
    client, keys, sent = Client(library, broker.bootstrap, topic), [], 0
    record = with_id(replace(samples.numbered(0), value=gaps.COMPRESSIBLE.encode()), b"payment")
    for codec in library.codecs:
        # Keys of each length, since hashes differ in how they treat the last bytes.
        new = [f"{codec}-{number}{'é' * (number % 5)}".encode() for number in range(40)]
        run = keys[-20:] + new + new[:5]
        lines = b"".join(replace(record, key=key).line() for key in run)
        client.run("produce", codec, "idempotent", "by-key", stdin=lines)
        keys, sent = keys + new, sent + len(run)

    ends = [stored.offset(broker, topic, stored.LATEST, each) for each in range(partitions)]
    assert (sum(ends), all(ends)) == (sent, True)
    batches = [batch for each in range(partitions) for batch in stored.batches(broker, topic, each)]
    assert {batch.codec for batch in batches} == set(library.codecs)
    assert sorted(record.key for record in everything(broker, topic)) == sorted(keys)


def everything(broker, topic):
    words = ["-b", broker.bootstrap, "-C", "-t", topic, "-e", "-X", "fetch.wait.max.ms=10"]
    lines = output_of(["kcat", *words, "-f", r"%o\t%p\t%T\t%k\t%s\n"])
    return [record for _, record in consumed(lines)]


@pytest.mark.parametrize(
    ("library", "partitioner"), [(JAVA, "crc32"), (CONFLUENT_KAFKA, "murmur2")], ids=str
)
def test_a_producer_that_hashes_keys_another_way_is_refused(watched, topic, library, partitioner):
    broker, _ = watched
    gaps.create_topic(broker, topic, 7, {"dedup.partitioner": partitioner})
    lines = b"".join(with_id(samples.numbered(number), b"p").line() for number in range(20))
    with pytest.raises(ClientError) as refusal:
        Client(library, broker.bootstrap, topic).run(
            "produce", "none", "idempotent", "by-key", stdin=lines
        )
    # librdkafka does not pass the message on.
    assert ("dedup.partitioner" if library is JAVA else "INVALID_RECORD") in str(refusal.value)
    [logged] = [line for line in broker.log_tail().splitlines() if "WARN" in line and topic in line]
    assert "dedup.partitioner" in logged


@pytest.mark.parametrize("contender", ["idempotent", "lower id", "higher id"])
@pytest.mark.parametrize("library", [JAVA, CONFLUENT_KAFKA], ids=str)
def test_a_producer_outlasts_open_transactions_that_have_claimed_its_ids(
    watched, topic, library, contender
):
    broker, watcher = watched
    gaps.create_topic(broker, topic, 1, {})
    ids = gaps.in_order_of_producer_id(broker, [f"{topic}-{number}" for number in range(3)])
    own_id = ids.pop(0 if contender == "lower id" else -1)
    holders = {name: gaps.transactor(broker, topic, ids.pop()) for name in ("kept", "freed")}
    for name, holder in holders.items():
        holder.begin_transaction()
        holder.produce(topic, f"{name} by its holder", "key", headers={ID_HEADER: name})
        holder.flush(PATIENCE_SECONDS)
    record = replace(samples.numbered(0), key=b"key", value=b"by the contender")
    lines = b"".join(with_id(record, name.encode()).line() for name in holders)
    client = Client(library, broker.bootstrap, topic)
    command = client.command("transact", own_id)
    if contender == "idempotent":
        command = client.command("produce", "none", "idempotent")

    watcher.forget()
    with running(command, lines) as process:
        # Two records may make two requests, but a third shows that one was refused.
        assert stored.eventually(lambda: watcher.produces >= 3, PATIENCE_SECONDS)
        holders["kept"].commit_transaction(PATIENCE_SECONDS)
        holders["freed"].abort_transaction(PATIENCE_SECONDS)
        while_claimed = watcher.produces
        said = output(process)

    assert (b"aborted" in said) == (contender == "higher id")
    # Once the claims have ended, at most the try in progress and one to renew its epoch may fail.
    assert watcher.produces - while_claimed <= 2 * (2 + 1)
    read = [record.value for record in everything(broker, topic)]
    assert read == [b"kept by its holder", b"by the contender"]
