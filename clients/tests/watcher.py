"""A proxy that sees how far a consumer has got, which not every library will say."""

import sys

from harness.network import Reply
from lossy_proxy import PRODUCE, LossyProxy
from stored import FETCH

FIRST_FLEXIBLE_FETCH = 12
LEVELS = ("read_uncommitted", "read_committed")


class Watcher(LossyProxy):
    """Loses nothing. It does not tell topics apart, so watch one at a time."""

    def __init__(self, broker_port: int) -> None:
        super().__init__(broker_port, period=sys.maxsize, depth=1000)
        self.forget()

    def forget(self) -> None:
        # By isolation level and partition, the offset of the latest fetch.
        self.positions: dict[str, dict[int, int]] = {level: {} for level in LEVELS}
        self.produces = 0

    def observe(self, request: bytes) -> None:
        fields = Reply(request)
        key, version = fields.number(2), fields.number(2)
        if key == PRODUCE:
            self.produces += 1
        elif key == FETCH:
            level, offsets = _read_fetch(fields, version)
            self.positions[level] |= offsets


def _read_fetch(fields: Reply, version: int) -> tuple[str, dict[int, int]]:
    is_flexible = version >= FIRST_FLEXIBLE_FETCH

    def length(size: int) -> int:
        return fields.varint() - 1 if is_flexible else fields.number(size)

    def skip_tags() -> None:
        for _ in range(fields.varint() if is_flexible else 0):
            fields.varint()
            fields.skip(fields.varint())

    fields.skip(4)  # correlation id
    fields.string()  # client id
    skip_tags()
    fields.skip(4 * (version < 15) + 12)  # replica, limits
    level = LEVELS[fields.number(1)]
    fields.skip(8 * (version >= 7))  # session
    offsets = {}
    for _ in range(length(4)):
        fields.skip(16 if version >= 13 else length(2))  # the topic's id or name
        for _ in range(length(4)):
            partition = fields.number(4)
            fields.skip(4 * (version >= 9))  # leader epoch
            offsets[partition] = fields.number(8)
            fields.skip(4 * is_flexible + 8 * (version >= 5) + 4)  # last epoch, log start, limit
            skip_tags()
        skip_tags()
    return level, offsets
