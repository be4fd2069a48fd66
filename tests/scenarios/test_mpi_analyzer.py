"""mpitrace-mpi shares out the ranks, and prints what mpitrace prints."""

import json

import pytest

from harness import wait_until
from harness.build import output_of
from harness.synthetic import synthetic_job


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
    return [stuck.folder, damaged, mpi.run("hosts/ring.c", 1).folder]


def test_the_reports_are_identical(mpi, analyzer, jobs):
    arguments = ["check", "--call-sites", "--format", "text=text", "--format", "json=json", *jobs]
    cwd = mpi.run(analyzer, *arguments, ranks=3, traced=False, status=1).cwd
    shared = [(cwd / name).read_text() for name in ("text", "json")]
    assert mpi.mpitrace(*arguments, cwd=cwd).status == 1
    assert shared == [(cwd / name).read_text() for name in ("text", "json")]
    for part in ("group-leak", "deadlock", "MPI_Comm_dup", "4.evt: truncated"):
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


@pytest.mark.parametrize("command, messages", [("check", 2), ("profile", 4)])
def test_the_other_processes_send_their_share(mpi, analyzer, command, messages):
    folder = synthetic_job(mpi, ranks=7, steps=2)
    traced = mpi.run(analyzer, command, folder, ranks=3, status=None, env={"MPITRACE_CONVERT": "later"})
    wait_until(lambda: mpi.mpitrace("recover", traced.folder).status == 0)
    assert [traced.archive.count("MPI_Ssend", rank=process) for process in (1, 2)] == [messages] * 2


def test_the_plain_command_has_no_mpi(build, analyzer):
    assert "libmpi" in output_of("ldd", analyzer)
    assert "libmpi" not in output_of("ldd", build.command)
