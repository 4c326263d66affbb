"""Where build output goes, and how a step is skipped when its inputs have not changed."""

import hashlib
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUTPUT = ROOT / "target" / "harness"


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    """Runs a build tool, keeping its chatter off stdout, where results go."""
    subprocess.run(command, cwd=cwd, check=True, stdout=sys.stderr)


def cached(name: str, inputs: Iterable[Path], build: Callable[[Path], None]) -> Path:
    """Returns a directory that `build` has filled from the present content of `inputs`."""
    directory = OUTPUT / name
    stamp = directory / ".inputs"
    digest = hashlib.sha256(b"\0".join(path.read_bytes() for path in sorted(inputs))).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        print(f"building {name}", file=sys.stderr)
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        build(directory)
        stamp.write_text(digest)
    return directory
