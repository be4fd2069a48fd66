"""mpitrace-mpi shares out the ranks, and prints what mpitrace prints."""

import json
import re

import pytest

from harness import wait_until
from harness.build import output_of
from harness.synthetic import synthetic_job

pytestmark = pytest.mark.any_mpi  # The analyzer is linked with the MPI that CMake found.


@pytest.fixture(scope="module")
def analyzer(build):
    program = build.folder / "bin/mpitrace-mpi"
    if not program.exists():
        pytest.skip("this build has no mpitrace-mpi")
    return program


@pytest.fixture(scope="module")
def jobs(mpi):
    """Leaks, a dead job, a damaged rank, and fewer ranks than the analyzer has processes."""
    damaged = synthetic_job(mpi, ranks=11, steps=2)
    (damaged / "traces/4.evt").write_bytes(b"cut")
    with mpi.start("hosts/stuck.c", ranks=3) as stuck:
        wait_until(lambda: stuck.stdout.count("waiting") == 3)
        wait_until(lambda: mpi.mpitrace("status", stuck.folder).stdout.count("in MPI_Wait at") == 3)
    wait_until(lambda: mpi.mpitrace("recover", stuck.folder).status == 0)
    return [stuck.folder, damaged, mpi.run("hosts/ring.c", 1).folder,
            mpi.run("check/unmatched.c", 3000).folder]


def test_the_reports_are_identical(mpi, analyzer, jobs):
    arguments = ["check", "--call-sites", "--format", "text=text", "--format", "json=json", *jobs]
    cwd = mpi.run(analyzer, *arguments, ranks=3, traced=False, status=1).cwd
    shared = [(cwd / name).read_text() for name in ("text", "json")]
    assert mpi.mpitrace(*arguments, cwd=cwd).status == 1
    assert shared == [(cwd / name).read_text() for name in ("text", "json")]
    for part in ("group-leak", "deadlock", "MPI_Comm_dup", "4.evt: truncated", "unmatched-send"):
        assert part in shared[1]


@pytest.mark.parametrize("scope", [[], ["--ranks", "1-4", "--from", "0.002", "--depth", "2"]])
def test_the_profiles_are_identical(mpi, analyzer, jobs, scope):
    # The first has several blocks of messages for each rank.
    folders = [synthetic_job(mpi, ranks=5, steps=3000)] + ([] if scope else [jobs[0], jobs[2]])
    arguments = ["profile", "--format", "json", "-o", "json", *scope, *folders]
    cwd = mpi.run(analyzer, *arguments, ranks=3, traced=False).cwd
    shared = (cwd / "json").read_text()
    assert mpi.mpitrace(*arguments, cwd=cwd).status == 0
    assert shared == (cwd / "json").read_text()
    assert json.loads(shared)["jobs"][0]["waits"]


def test_a_rank_that_another_process_cannot_read_ends_the_profile(mpi, analyzer, jobs):
    alone = mpi.mpitrace("profile", jobs[1]).stderr
    assert "4.evt: truncated" in alone
    assert alone in mpi.run(analyzer, "profile", jobs[1], ranks=3, traced=False, status=2).stderr


def test_each_process_joins_its_share_and_nothing_twice(mpi, analyzer):
    ranks, steps = 16, 50
    folder = synthetic_job(mpi, ranks=ranks, steps=steps)
    told = mpi.run(analyzer, "profile", "--statistics", folder, ranks=4, traced=False).stderr
    counts = [int(count) for count in re.findall(r"joined (\d+) endpoints", told)]
    # The pass that weighs the causes joins nothing again.
    shares, again = counts[:4], counts[4:]
    # A send, a receive and a reduction in each step, and one split.
    assert sum(shares) == ranks * (3 * steps + 1) and again == [0] * 4
    assert max(shares) <= 0.4 * sum(shares)


def test_the_plain_command_has_no_mpi(build, analyzer):
    assert "libmpi" in output_of("ldd", analyzer)
    assert "libmpi" not in output_of("ldd", build.command)
