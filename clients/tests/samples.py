"""Records that between them have every shape a record can take."""

import time

from harness.record import Record

# Recent, so that retention leaves the records alone.
START_MS = int(time.time() - 3600) * 1000
# Some clients send a batch uncompressed unless that makes it smaller.
COMPRESSIBLE = ("padding", b"ab" * 150)


def varied(count: int, partitions: int = 1) -> list[Record]:
    """Null, empty, non-ASCII and large fields, with timestamps that sometimes run backwards."""
    records = []
    for number in range(count):
        key = (b"key-%d" % number, None, b"", "ключ".encode())[number % 4]
        value = (b"value-%d" % number, "värde ✓".encode(), None, b"", b"x" * 2000)[number % 5]
        if key is None and value is None:
            # The pure Python clients refuse to send this one.
            key = b"tombstone"
        headers = (COMPRESSIBLE, ("number", b"%d" % number), ("empty", b""))[: 1 + number % 3]
        timestamp = START_MS + 10 * number - (25 if number % 7 == 6 else 0)
        records.append(Record(number % partitions, timestamp, key, value, headers))
    return records


def numbered(number: int, partitions: int = 1) -> Record:
    """One of a series, ten milliseconds apart."""
    return Record(number % partitions, START_MS + 10 * number, b"%d" % number, b"value-%d" % number)
