"""A Semel whose syncs are counted or slowed from outside, by strace."""

from collections.abc import Mapping

from harness import install
from harness.brokers import Semel

SYNC_CALLS = "fsync,fdatasync,syncfs,sync_file_range,msync"


class TracedSemel(Semel):
    TAMPERING: tuple[str, ...] = ()

    def _prepare(self, settings: Mapping[str, str]) -> list[str]:
        self._trace = self.directory / "syncs.trace"
        return [
            install.debian_program("strace"),
            # The broker stays this process's child, and stops at no other system call.
            *("--daemonize", "--follow-forks", "--seccomp-bpf"),
            # One line for each call, even when threads overlap, and no other lines.
            *(f"--trace={SYNC_CALLS}", "--status=successful", "--signal=none", "--quiet=all"),
            f"--output={self._trace}",
            *self.TAMPERING,
            *super()._prepare(settings),
        ]

    def syncs(self) -> int:
        return self._trace.read_bytes().count(b"\n")


class SlowSemel(TracedSemel):
    """Each sync takes 2 ms longer, as on a disk behind a network."""

    TAMPERING = (f"--inject={SYNC_CALLS}:delay_exit=2ms",)
