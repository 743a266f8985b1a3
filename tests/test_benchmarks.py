"""The benchmarks that reach into private modules still run. They are run small, and no time is looked at."""

import subprocess
import sys
from pathlib import Path

import pytest

BENCH = Path(__file__).parents[1] / "bench"


@pytest.mark.parametrize(
    ("name", "sizes", "told"),
    [
        ("ledger", "ledger.ROUNDS = ledger.CALLS = 1", "PostgreSQL, 1 times status"),
        ("fleet", "fleet.ADMISSIONS = 8", "PostgreSQL, 10 contested releases: 0 spent twice, 0 never"),
    ],
)
def test_a_benchmark_runs_to_its_end(name, sizes, told):
    code = f"import {name}; {sizes}; raise SystemExit({name}.main(20))"
    done = subprocess.run([sys.executable, "-c", code], cwd=BENCH, capture_output=True, text=True)
    assert done.returncode == 0 and told in done.stdout, done.stderr


@pytest.mark.parametrize("name", ["explore", "stdlib"])
def test_a_long_benchmark_finds_what_it_imports(name):
    done = subprocess.run([sys.executable, "-c", f"import {name}"], cwd=BENCH, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
