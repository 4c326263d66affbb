"""What the command lines built on the harness share."""

import argparse
import signal
import sys


def setting(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} is not NAME=VALUE")
    return name, value


def unwind_on_sigterm() -> None:
    """Python's default is to die on the spot, which would leave a broker running."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
