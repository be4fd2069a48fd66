"""The library on other processors, under qemu-user. scripts/test-processor.sh builds it."""

from pathlib import Path

import pytest

from harness import expectations, require
from harness.build import output_of
from harness.mpis import prefix_of

pytestmark = [pytest.mark.any_mpi, pytest.mark.needs("openmpi4")]

PROCESSORS = {"aarch64": ("arm64", "aarch64-linux-gnu"), "ppc64le": ("ppc64el", "powerpc64le-linux-gnu")}


@pytest.fixture(scope="module", params=PROCESSORS)
def run(request, mpi, build, pytestconfig):
    library = pytestconfig.getoption("foreign_library")
    if not library:
        pytest.skip("runs with scripts/test-processor.sh")
    architecture, triplet = PROCESSORS[request.param]
    root = prefix_of(architecture)
    qemu = [require(f"qemu-{request.param}"), "-L", root, "-E", f"LD_PRELOAD={Path(library).resolve()}"]
    libraries = [root / folder / triplet for folder in ("lib", "usr/lib")]
    # Open MPI's header is the same on all these processors.
    linking = [*output_of(build.mpicc, "--showme:compile").split(), libraries[1] / "libmpi.so.40",
               *(f"-Wl,-rpath-link,{folder}" for folder in libraries)]

    def run(source, *arguments, ranks=1, flags=()):
        program = build.compile(source, flags=[*flags, *linking], compiler=require(f"{triplet}-gcc"))
        job = mpi.run(*qemu, program, *arguments, ranks=ranks, traced=False)
        assert job.report.counts == expectations(source)
        assert job.report.verdict != "inconclusive"
        return job
    return run


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_leaks_have_their_stacks(run, optimisation):
    job = run("languages/leaky.c", ranks=2, flags=[optimisation])
    assert [frame["function"] for frame in job.report.only(call="MPI_Isend")["stack"]] == ["exchange", "main"]
    assert job.validate() == 6


def test_variadic_functions_leave_their_callers_whole(run):
    assert run("mpis/variadic.c").stdout == "handled 3\n"


def test_callbacks(run):
    run("handles/callbacks.c", ranks=2)
