"""Builds the programs in examples/, and gives the command that runs each."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from harness import jvm
from harness.brokers import semel_binary
from harness.build import ROOT, cached, run

EXAMPLES = ROOT / "examples"

Command = list[str | Path]


def java(program: str) -> Command:
    class_path = jvm.program("examples", "current-client", list(EXAMPLES.glob("java/*.java")))
    quiet = "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"
    return ["java", "-XX:TieredStopAtLevel=1", quiet, "-cp", class_path, program.title()]


def python(program: str) -> Command:
    return [sys.executable, EXAMPLES / "python" / f"{program}.py"]


def go(program: str) -> Command:
    def build(directory: Path) -> None:
        run("go", "build", "-o", directory, "./...", cwd=EXAMPLES / "go")

    sources = [path for path in (EXAMPLES / "go").rglob("*") if path.is_file()]
    return [cached("go-examples", sources, build) / program]


def rust(program: str) -> Command:
    """`cargo test` leaves these beside the binary that it builds."""
    if not os.environ.get("SEMEL"):
        run("cargo", "build", "--release", "--example", program)
    built = semel_binary().parent / "examples" / program
    if not built.exists():
        raise FileNotFoundError(f"{built} is missing. Build SEMEL's profile with --examples")
    return [built]


LANGUAGES: tuple[Callable[[str], Command], ...] = (java, python, go, rust)
