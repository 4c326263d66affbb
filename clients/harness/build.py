"""Where build output goes, and how a step is skipped when its inputs have not changed."""

import contextlib
import fcntl
import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUTPUT = ROOT / "target" / "harness"


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    """Runs a build tool, keeping its chatter off stdout, where results go."""
    subprocess.run(command, cwd=cwd, check=True, stdout=sys.stderr)


@contextlib.contextmanager
def alone(name: str) -> Iterator[None]:
    """Keeps processes that test side by side from making the same thing at once."""
    OUTPUT.mkdir(parents=True, exist_ok=True)
    with (OUTPUT / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def cached(name: str, inputs: Iterable[Path], build: Callable[[Path], None]) -> Path:
    """Returns a directory that `build` has filled from the present content of `inputs`."""
    directory = OUTPUT / name
    stamp = directory / ".inputs"
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(inputs))).hexdigest()
    with alone(name):
        if not stamp.exists() or stamp.read_text() != digest:
            print(f"building {name}", file=sys.stderr)
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            build(directory)
            stamp.write_text(digest)
    return directory
