"""The library in a process: what it exports and needs, and jobs that it sees only in part."""

import re
from pathlib import Path

import pytest

from harness import Build, Mpi, require
from harness.build import output_of

WORKER = "failures/worker.c"


def test_it_exports_only_names_of_this_mpi_and_its_own(build):
    symbols = output_of("nm", "-D", "--defined-only", build.library)
    exported = {line.split()[-1] for line in symbols.splitlines()}
    assert "MPI_Isend" in exported
    foreign = {name for name in exported if not re.match(r"(?i:p?mpix?_)|mpitrace_|ompi_\w+_f$", name)}
    assert foreign <= {"__asan_default_options", "on_exit"}
    # mpi4py takes any such symbol for a function that it may call.
    assert {name for name in exported if re.fullmatch(r"P?MPIX?_[A-Z][a-z]\w*", name)} <= build.functions


def test_it_links_no_mpi(build):
    needed = output_of("ldd", build.library)
    assert not re.search(r"lib(mpi|mpich|open-pal|open-rte|pmix|python|unwind)[\d.]", needed)
    undefined = output_of("nm", "-D", "--undefined-only", build.library)
    assert not re.search(r"(?i)\b(p?mpix?|ompi)_", undefined)


@pytest.mark.parametrize("traced, untraced", [([0], [1, 2]), ([1, 2], [0])], ids=["first", "all but first"])
def test_only_some_ranks_are_preloaded(mpi, build, traced, untraced):
    worker = [build.compile(WORKER), 10]
    commands = [["env", f"LD_PRELOAD={build.preload}", *worker] if rank in traced else worker
                for rank in range(3)]
    job = mpi.run(*commands[0], ":", "-n", 1, *commands[1], ":", "-n", 1, *commands[2], ranks=1, traced=False)
    assert job.stdout == "total 135\n"
    assert (job.report.verdict, job.report.status, job.report.findings) == ("inconclusive", 3, [])
    assert [rank for rank, properties in job.ranks.items() if properties["ending"] == "missing"] == untraced
    assert job.validate() == 10 * len(traced)
    text = mpi.mpitrace("check", job.folder).stdout
    assert "LD_PRELOAD" in text and ("rank 0" if untraced == [0] else "ranks 1-2") in text


@pytest.mark.parametrize("how, verdict", [("plain", "clean"), ("idle", "clean"), ("deep", "inconclusive")])
def test_a_library_that_is_bound_past_the_preload(mpi, build, how, verdict):
    source = "failures/deep_binding.c"
    job = mpi.run(source, build.compile(source, flags=["-DLIBRARY", "-shared", "-fPIC", "-Wl,-z,lazy"]), how)
    assert (job.report.verdict, job.report.findings) == (verdict, [])
    assert ("RTLD_DEEPBIND" in mpi.mpitrace("check", job.folder).stdout) == (how == "deep")


def test_with_the_other_family_the_job_runs_untraced(mpi, build):
    suffix = "openmpi" if build.has("mpich") else "mpich"
    other = Mpi(Build(build.folder, mpicc=require(f"mpicc.{suffix}"), mpirun=require(f"mpirun.{suffix}")),
                mpi.new_folder)
    job = other.run("timeline/exchange.c", ranks=4)
    assert sorted(job.stdout.splitlines()) == sorted(job.run_untraced().stdout.splitlines())
    [message] = job.messages
    assert "Open MPI" in message and "MPICH" in message
    assert not job.out.exists()

    earlier = mpi.run(WORKER, 1)
    other.run(WORKER, 1, cwd=earlier.cwd)
    assert mpi.mpitrace("check", cwd=earlier.cwd).status == 3, "an earlier job passed for the untraced one"


@pytest.mark.needs("openmpi4")
def test_a_newer_mpi_gets_a_warning_and_no_false_finding(mpi, build, pytestconfig):
    prefix = pytestconfig.getoption("openmpi5")
    if not prefix:
        pytest.skip("needs an Open MPI 5 too: name it with --openmpi5")
    tools = Path(prefix) / "bin"
    newer = Mpi(Build(build.folder, mpicc=str(tools / "mpicc"), mpirun=str(tools / "mpirun")), mpi.new_folder)
    for source, ranks in [("isendrecv.c", 2), ("mpi4_request_makers.c", 2), ("sessions.c", 1)]:
        job = newer.run(f"handles/{source}", ranks=ranks)
        [message] = job.messages
        assert re.search(r"MPI_[A-Z]\w+", message)
        assert (job.report.findings, job.report.verdict) == ([], "inconclusive")
        job.validate(matched=False)
