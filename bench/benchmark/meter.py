"""What a running process costs, as Linux accounts for it."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

QUIET_WINDOW_SECONDS = 0.25
QUIET_CORE_SHARE = 0.04
SETTLE_LIMIT_SECONDS = 10


def cpu_seconds(pid: int) -> float:
    """User and system time of all threads, finer than the 10 ms ticks of /proc."""
    # The id that clock_getcpuclockid(3) returns; Python does not wrap that call.
    return time.clock_gettime((~pid << 3) | 2)


def compiler_seconds(pid: int) -> float:
    """The part of a JVM's time that its JIT has taken."""
    ticks = 0
    for thread in Path(f"/proc/{pid}/task").iterdir():
        # A thread may end meanwhile.
        with contextlib.suppress(OSError):
            name, _, rest = (thread / "stat").read_text().rpartition(")")
            if "Compiler" in name:
                ticks += sum(map(int, rest.split()[11:13]))
    return ticks / os.sysconf("SC_CLK_TCK")


def settle(pids: Sequence[int]) -> list[float]:
    """Waits out background work, and returns the CPU seconds that each used until it ended."""
    deadline = time.monotonic() + SETTLE_LIMIT_SECONDS
    while True:
        before = sum(map(cpu_seconds, pids))
        time.sleep(QUIET_WINDOW_SECONDS)
        used = [cpu_seconds(pid) for pid in pids]
        quiet = sum(used) - before < len(pids) * QUIET_CORE_SHARE * QUIET_WINDOW_SECONDS
        if quiet or time.monotonic() > deadline:
            return used


def rest(pids: Sequence[int]) -> list[float]:
    """Like `settle`, once the kernel has written out the pages of an earlier workload."""
    os.sync()
    return settle(pids)


@contextlib.contextmanager
def sampling(take: Callable[[], None], every_seconds: float) -> Iterator[None]:
    done = threading.Event()

    def repeat() -> None:
        while not done.wait(every_seconds):
            take()

    sampler = threading.Thread(target=repeat)
    sampler.start()
    try:
        yield
    finally:
        done.set()
        sampler.join()


def open_files(pid: int, *, sockets: bool = True) -> int:
    count = 0
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        # It may be closed meanwhile.
        with contextlib.suppress(FileNotFoundError):
            count += sockets or not str(descriptor.readlink()).startswith("socket:")
    return count


def stored_mib(directory: Path, but: Collection[str] = ()) -> float:
    """Leaves out the files with a suffix in `but`."""
    total = 0
    for path in directory.rglob("*"):
        # A file may be deleted meanwhile.
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size if path.suffix not in but else 0
    return total / (1 << 20)


def resident_mib(pid: int) -> float:
    return _status_mib(pid, "VmRSS")


def peak_resident_mib(pid: int) -> float:
    return _status_mib(pid, "VmHWM")


def _status_mib(pid: int, field: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:")) / 1024
