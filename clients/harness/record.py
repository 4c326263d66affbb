"""A record, and the line of text that carries it to and from a client program."""

from dataclasses import dataclass
from typing import Self

NULL = rb"\N"


@dataclass(frozen=True)
class Record:
    partition: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    headers: tuple[tuple[str, bytes], ...] = ()

    @classmethod
    def parse(cls, line: bytes) -> Self:
        partition, timestamp, key, value, *rest = line.split(b"\t")
        return cls(
            int(partition),
            int(timestamp),
            None if key == NULL else key,
            None if value == NULL else value,
            tuple(zip(map(bytes.decode, rest[::2]), rest[1::2], strict=True)),
        )

    def line(self) -> bytes:
        fields = [b"%d" % self.partition, b"%d" % self.timestamp]
        fields += [NULL if field is None else field for field in (self.key, self.value)]
        for name, value in self.headers:
            fields += [name.encode(), value]
        return b"\t".join(fields) + b"\n"
