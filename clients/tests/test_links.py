"""Every relative link in the Markdown files leads to a file, and to its heading if it names one."""

import re
import subprocess
from collections import Counter
from urllib.parse import unquote

from harness.build import ROOT

FENCED = re.compile(r"^ *```.*?^ *```", re.M | re.S)
LINK = re.compile(r"\]\(([^)\s]+)[^)]*\)|^\[[^\]]+\]: +(\S+)|(?:src|href)=\"([^\"]+)\"", re.M)


def anchors(page):
    """As GitHub makes them."""
    seen = Counter()
    for heading in re.findall(r"^#+ +(.+)$", FENCED.sub("", page.read_text()), re.M):
        words = re.sub(r"\]\([^)]*\)", "", heading).strip().lower()
        anchor = re.sub(r"[^\w\- ]", "", words).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text()))
    for link in map("".join, LINK.findall(prose)):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (
            anchor and target.suffix == ".md" and anchor not in anchors(target)
        ):
            yield link


def test_no_link_is_broken():
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"]
    pages = subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()
    assert "README.md" in pages
    assert [f"{page}: {link}" for page in pages for link in broken_links(ROOT / page)] == []


def test_a_broken_link_is_found(tmp_path):
    (tmp_path / "other.md").write_text("## `kill -9`, twice\n```\n# comment\n```\n")
    links = ["other.md#kill--9-twice", "#top", "other.md#comment", "#bottom", "missing.md"]
    page = tmp_path / "page.md"
    page.write_text("# Top\n" + "".join(f"[`text`]({link})\n" for link in links))
    assert list(broken_links(page)) == links[2:]
