"""The library in a process: what it exports and needs, and jobs that it sees only in part."""

import re

import pytest

from harness.build import output_of

WORKER = "failures/worker.c"


def test_it_exports_only_names_of_mpi_and_a_few_more(build):
    symbols = output_of("nm", "-D", "--defined-only", build.library)
    exported = {line.split()[-1] for line in symbols.splitlines()}
    assert "MPI_Isend" in exported
    foreign = {name for name in exported if not re.match(r"(?i:[ap]?mpix?_)|mpitrace_", name)}
    assert foreign <= {"__asan_default_options", "__gmon_start__", "dlsym", "dlclose", "on_exit"}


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


@pytest.mark.parametrize("how", ["plain", "idle", "deep"])
def test_a_library_that_is_bound_past_the_preload(mpi, build, how):
    source = "failures/deep_binding.c"
    job = mpi.run(source, build.compile(source, flags=["-DLIBRARY", "-shared", "-fPIC", "-Wl,-z,lazy"]), how)
    assert (job.report.verdict, job.report.findings) == ("clean", [])
    assert job.archive.count("MPI_Comm_group", rank=0) == (2 if how == "idle" else 3)
