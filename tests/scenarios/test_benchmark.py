"""The benchmark runs. What it measures is no test."""

import subprocess
from pathlib import Path

import pytest
from harness import require


@pytest.mark.slow
@pytest.mark.needs("openmpi4")
def test_the_benchmark_runs(build):
    for program in ("eztrace", "hpcc", "lmp", "/usr/bin/time"):
        require(program)
    script = Path(__file__).parents[2] / "bench/overhead.py"
    output = subprocess.check_output([build.python, script, "--quick", "--build", build.library.parents[1]],
                                     text=True, timeout=600)
    rows = [line.split(" | ")[0][2:] for line in output.splitlines() if line.startswith("| ")]
    assert {"self", "mpi4py", "probing", "groups", "LAMMPS melt, inside the program", "`mpitrace check`",
            "events", "call sites and symbols", "stacks with one value",
            "`recover`", "`check`", "`profile`"} <= set(rows)
