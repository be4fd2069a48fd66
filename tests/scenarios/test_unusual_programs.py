"""Programs at the edges of what C and MPI allow behave as they do untraced."""

import subprocess

import pytest

from harness import PROGRAMS


def test_a_pending_cancellation_does_not_act_inside_the_recorder(mpi):
    job = mpi.run("failures/odd_threads.c", "cancel", ranks=1, flags=["-pthread"])
    assert (job.stdout, job.report.status) == ("100000 calls\n", 0)


def test_exit_on_a_small_stack(mpi):
    job = mpi.run("failures/odd_threads.c", "exit", ranks=1, flags=["-pthread"])
    assert job.anchor.exists()
    assert (job.stdout, job.report.status) == ("0 calls\n", 0)


@pytest.mark.sanitize
def test_completions_that_fail_with_ignored_statuses(mpi, build):
    job = mpi.run("failures/failed_completions.cpp")
    assert job.stdout.count("form") >= 16
    assert job.report.errors == []
    traced, untraced = job.stdout.splitlines(), job.run_untraced().stdout.splitlines()
    differing = [ours for ours, theirs in zip(traced, untraced, strict=True) if ours != theirs]
    if build.has("openmpi5") or build.has("openmpi6"):
        # The one known difference, in docs/coverage.md: these drop Waitall's MPI_ERR_IN_STATUS.
        differing = [line for line in differing if not (line.startswith("form 1,") and "error 18," in line)]
    assert differing == []


@pytest.mark.any_mpi
def test_recursion_makes_a_bounded_number_of_stacks(mpi):
    job = mpi.run("failures/recursion.c", ranks=1, flags=["-O0"], env={"MPITRACE_MODE": "leaks"})
    job.assert_findings()
    assert len(job.report.findings[0]["stack"]) == 8
    assert (job.folder / "traces.def").stat().st_size < 4 << 20


def test_a_private_stub_does_not_capture_a_later_mpi(mpi, build, tmp_path):
    source = PROGRAMS / "failures/plugin_host.c"
    subprocess.check_call(["cc", source, "-o", tmp_path / "host", "-ldl"])
    subprocess.check_call(["cc", source, "-DSTUB", "-shared", "-fPIC", "-o", tmp_path / "stub.so"])
    real = build.compile("failures/plugin_host.c", flags=["-DREAL", "-shared", "-fPIC"])
    job = mpi.run(tmp_path / "host", tmp_path / "stub.so", real, ranks=1)
    assert (job.stdout, job.report.status) == ("done\n", 0)
    assert job.archive.count("MPI_Barrier") == 1
