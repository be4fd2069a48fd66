"""Jobs that a real Slurm starts. It runs in namespaces of its own, which end with the test."""

import os
import subprocess
from collections import Counter

import pytest

from harness import PROGRAMS, Process, require

HOSTS = PROGRAMS / "hosts"
APART = ["unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child", HOSTS / "network.sh"]


@pytest.mark.slow
def test_steps_arrays_and_requeues_each_get_a_folder(mpi, build):
    for program in ("slurmctld", "slurmd", "srun", "ip"):
        require(program)
    if os.geteuid() != 0 or subprocess.run([*APART, "true"], capture_output=True).returncode != 0:
        pytest.skip("Slurm needs root, and namespaces")
    cwd = mpi.new_folder()
    command = [*APART, HOSTS / "slurm.sh", HOSTS / "slurm_jobs.sh", "pmi2" if build.has("mpich") else "pmix",
               build.preload, build.compile("hosts/ring.c")]
    with Process(command, cwd, mpi.environment()) as cluster:
        result = cluster.wait()
    assert result.status == 0, result.stderr

    outcomes = Counter()
    for folder in [path for path in (cwd / "mpitrace-out").iterdir() if not path.is_symlink()]:
        report = mpi.check(folder)
        [job] = report.json["jobs"]
        outcomes[job["label"], job["size"], report.verdict] += 1
    assert outcomes == {("steps", 2, "findings"): 2, ("array", 2, "findings"): 2,
                        ("requeue", 2, "inconclusive"): 1, ("requeue", 2, "findings"): 1}
