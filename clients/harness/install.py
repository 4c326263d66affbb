"""Installs and builds, at pinned versions, everything that is not a broker."""

import os
import shutil
import sys
from pathlib import Path

from harness import jvm
from harness.build import ROOT, alone, cached, run

CLIENTS = ROOT / "clients"
PROGRAMS = CLIENTS / "programs"


def python_tools() -> Path:
    """Returns the `bin` directory of a virtual environment."""
    requirements = CLIENTS / "requirements.txt"

    def create(directory: Path) -> None:
        run(sys.executable, "-m", "venv", directory)
        pip = directory / "bin" / "pip"
        run(pip, "install", "--quiet", "--disable-pip-version-check", "-r", requirements)

    return cached("venv", [requirements], create) / "bin"


def debian_program(name: str) -> str:
    if not shutil.which(name):
        if os.geteuid() != 0 or not shutil.which("apt-get"):
            sys.exit(f"{name} is missing. Install it, for example with `apt-get install {name}`.")
        with alone("apt"):
            run("apt-get", "update", "-qq")
            run("apt-get", "install", "-qq", "-y", "--no-install-recommends", name)
    return name


def go_client() -> Path:
    sources = PROGRAMS / "go"

    def build(directory: Path) -> None:
        run("go", "build", "-o", directory / "client", ".", cwd=sources)

    return cached("go", sources.iterdir(), build) / "client"


def node_client() -> Path:
    return node_package(PROGRAMS / "node")


def node_package(folder: Path) -> Path:
    """Returns a copy of its files, with their packages installed beside them."""
    sources = [path for path in folder.iterdir() if path.is_file()]

    def build(directory: Path) -> None:
        for source in sources:
            shutil.copy(source, directory)
        run("npm", "ci", "--no-audit", "--no-fund", "--loglevel=error", cwd=directory)

    return cached(folder.name, sources, build)


def java_client(release: str) -> str:
    """Returns the class path for the `current` or the `oldest` release."""
    sources = [*PROGRAMS.glob("java/*.java"), *PROGRAMS.glob(f"java/{release}/*.java")]
    return jvm.program(release, f"{release}-client", sources)


def streams_application() -> str:
    """Returns its class path."""
    return jvm.program("streams", "streams", list(PROGRAMS.glob("streams/*.java")))


def kafka_tools() -> str:
    """Returns the class path of the program that runs them."""
    return jvm.program("tools", "kafka", list(PROGRAMS.glob("tools/*.java")))


def every_client() -> None:
    python_tools()
    debian_program("kcat")
    debian_program("chromium")
    go_client()
    node_client()
    java_client("current")
    java_client("oldest")
    streams_application()
    kafka_tools()
    jvm.libraries("connect")


def load_generator() -> str:
    """Returns the class path of the benchmark's client."""
    return jvm.program("load", "current-client", list(ROOT.glob("bench/load/*.java")))
