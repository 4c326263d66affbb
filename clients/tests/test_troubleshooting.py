"""What the headings of docs/troubleshooting.md quote is still in the broker's source."""

import re

from harness.build import ROOT


def test_each_quoted_message_exists():
    files = ROOT.glob("crates/*/src/**/*.rs")
    source = re.sub(r"\\\n *", "", "".join(path.read_text() for path in files))
    headings = re.findall(r"^### .*", (ROOT / "docs/troubleshooting.md").read_text(), re.M)
    quotes = re.findall(r"`([^`]+)`", "\n".join(headings))
    assert len(quotes) > 40
    patterns = {quote: r"\{[^{}]*\}".join(map(re.escape, quote.split("…"))) for quote in quotes}
    assert [quote for quote, pattern in patterns.items() if not re.search(pattern, source)] == []
