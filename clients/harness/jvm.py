"""Resolves the class paths named in pom.xml and compiles Java against them."""

import os
from collections.abc import Sequence
from pathlib import Path

from harness.build import cached, run

POM = Path(__file__).with_name("pom.xml")
RESOLVE = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def libraries(profile: str) -> str:
    """Returns the class path of one profile."""

    def resolve(directory: Path) -> None:
        run("mvn", "-B", "-q", "-f", POM, "-P", profile, RESOLVE, f"-DoutputDirectory={directory}")

    return str(cached(f"jars-{profile}", [POM], resolve) / "*")


def program(name: str, profile: str, sources: Sequence[Path]) -> str:
    """Compiles `sources`, refusing any warning, and returns the class path that runs them."""
    jars = libraries(profile)

    def compile_into(directory: Path) -> None:
        run("javac", "-Xlint:all", "-Werror", "-cp", jars, "-d", directory, *sources)

    return f"{cached(f'classes-{name}', [POM, *sources], compile_into)}{os.pathsep}{jars}"
