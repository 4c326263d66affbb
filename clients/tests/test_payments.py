"""A short run of examples/payments."""

import subprocess

from harness.build import ROOT


def test_each_payment_is_in_the_ledger_once() -> None:
    command = [ROOT / "examples/payments/run", "--payments=1200", "--rounds=4"]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    kills, _, audit = ended.stdout.partition("\n\n")
    assert all(name in kills for name in ("sender", "Semel", "sink", "PostgreSQL"))
    assert "ledger  1200 rows" in audit
    assert "Each payment is in the ledger once." in audit
