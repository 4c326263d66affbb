"""Runs every linter over clients/, bench/, examples/ and deploy/, and fails if any complains."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness import examples, install, jvm
from harness.build import OUTPUT, ROOT
from harness.install import CLIENTS, PROGRAMS

FOLDERS = (CLIENTS, ROOT / "bench", ROOT / "examples", ROOT / "deploy")
SCRIPTS = (
    "clients/run",
    "clients/install",
    "clients/lint",
    "clients/broker",
    "clients/franz-go",
    "bench/run",
    "bench/sink",
    "examples/payments/run",
    "deploy/release",
    "deploy/test-packages",
    ".ci/run",
)


def passes(*command: str | Path, cwd: Path = ROOT) -> bool:
    return subprocess.run(command, cwd=cwd, check=False).returncode == 0


def sources(pattern: str) -> list[Path]:
    return sorted(path for folder in FOLDERS for path in folder.rglob(pattern))


def python() -> bool:
    tools = install.python_tools()
    ruff = ("--no-cache", "--config", CLIENTS / "ruff.toml", *FOLDERS)
    mypy = ("--config-file", CLIENTS / "mypy.ini", "--cache-dir", OUTPUT / "mypy")
    typed = [path for path in sources("*.py") if not re.match("test_|conftest", path.name)]
    return all(
        [
            passes(tools / "ruff", "check", *ruff),
            passes(tools / "ruff", "format", "--check", *ruff),
            passes(tools / "mypy", "--strict", *mypy, *typed),
        ]
    )


def go() -> bool:
    modules = (PROGRAMS / "go", examples.EXAMPLES / "go")
    unformatted = subprocess.check_output(["gofmt", "-l", *modules], text=True)
    print(unformatted, end="")
    return all(passes("go", "vet", "./...", cwd=module) for module in modules) and not unformatted


def javascript() -> bool:
    installed = install.node_client()
    return passes(installed / "node_modules/.bin/eslint", "--max-warnings=0", cwd=installed)


def web_console() -> bool:
    installed = install.node_package(CLIENTS / "console")
    shutil.rmtree(installed / "source", ignore_errors=True)
    shutil.copytree(ROOT / "crates/server/console", installed / "source")
    tools = installed / "node_modules/.bin"
    return all(
        [
            passes(tools / "tsc", cwd=installed),
            passes(tools / "eslint", "--max-warnings=0", "source", cwd=installed),
            passes(tools / "prettier", "--check", "--log-level=warn", "source", cwd=installed),
        ]
    )


def java() -> bool:
    # Compiling is itself a check: any warning fails it.
    install.java_client("current")
    install.java_client("oldest")
    install.streams_application()
    install.kafka_tools()
    install.load_generator()
    examples.java("send")
    checkstyle = ("-cp", jvm.libraries("checkstyle"), "com.puppycrawl.tools.checkstyle.Main")
    return passes("java", *checkstyle, "-c", CLIENTS / "checkstyle.xml", *sources("*.java"))


def shell() -> bool:
    present = [script for script in SCRIPTS if (ROOT / script).exists()]
    return passes(install.debian_program("shellcheck"), *present)


def lock_files() -> bool:
    """A recorded download address would tie the project to one registry."""
    return all('"resolved"' not in path.read_text() for path in sources("package-lock.json"))


if __name__ == "__main__":
    checks = (python, go, javascript, web_console, java, shell, lock_files)
    if failed := [check.__name__ for check in checks if not check()]:
        sys.exit(f"lint failed: {', '.join(failed)}")
