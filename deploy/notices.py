"""Prints the licences of what the `semel` binary is built from, as their sources state them."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice|copyright)(?!.*\.(rs|py|sh|c|h)$)", re.I)


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], cwd=ROOT, text=True)


def linked_crates() -> list[dict[str, Any]]:
    tree = cargo("tree", "--package=semel", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = cargo("metadata", "--format-version=1", "--filter-platform=host-tuple")
    packages = json.loads(metadata)["packages"]
    return [
        one for one in packages if one["source"] and (one["name"], f"v{one['version']}") in linked
    ]


def licence_texts(crate: dict[str, Any]) -> set[str]:
    """Also those of the C libraries that it bundles."""
    files = Path(crate["manifest_path"]).parent.rglob("*")
    found = (path for path in files if LICENCE_FILE.match(path.name) and path.is_file())
    return {path.read_text(encoding="utf-8", errors="replace").strip() for path in found}


def main() -> None:
    holders = defaultdict(list)
    print(
        "Semel's binary is built from Rust's standard library (MIT OR Apache-2.0) and these crates."
    )
    print("The licence texts that come with them follow.\n")
    for crate in linked_crates():
        name = f"{crate['name']} {crate['version']}"
        texts = licence_texts(crate)
        if not crate["license"] and not texts:
            sys.exit(f"{name} states no licence, so it cannot be shipped")
        authors = "" if texts else f", by {', '.join(crate['authors']) or 'its authors'}"
        print(f"{name}: {crate['license'] or 'see below'}{authors} {crate['repository'] or ''}")
        for text in sorted(texts):
            holders[text].append(name)
    for text, names in holders.items():
        print(f"\n{'=' * 80}\n{', '.join(names)}\n{'=' * 80}\n\n{text}")


if __name__ == "__main__":
    main()
