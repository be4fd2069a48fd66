"""Ranks that are user-level threads: with AMPI where ampicc is found, and everywhere with a stand-in."""

import shutil
from collections import Counter
from pathlib import Path

import pytest

from harness import Build, Mpi, abis
from harness.build import PROGRAMS, output_of
from harness.findings import expectations

pytestmark = pytest.mark.any_mpi

STAND_IN = [f"-I{PROGRAMS / 'ampi/stand_in'}"]


def static_flags(build):
    return [f"-Wl,@{build.folder}/lib/mpitrace/ampi.flags", f"-L{build.folder}/lib", "-lmpitrace_ampi"]


def assert_ring(job, ranks):
    job.assert_as_untraced()
    leaks = Counter()
    for finding in job.report.findings:
        leaks[finding["rule"], finding["call"], Path(finding["file"]).name] += finding["count"]
    assert leaks == {("group-leak", "MPI_Comm_group", "ring.c"): sum(range(ranks)),
                     ("request-leak", "MPIX_Grequest_start", "ring.c"): ranks // 2}
    assert {properties["ending"] for properties in job.ranks.values()} == {"exited"}
    assert job.validate() == ranks
    for rank in range(4):
        assert job.archive.count("MPI_Comm_group", rank=rank) == rank + 1
        assert job.archive.count("grequest poll callback", rank=rank) == (0 if rank % 2 else 3)
        assert job.archive.received(rank) == [((rank - 1) % ranks, 0, 4)]


@pytest.mark.parametrize("linked, ranks", [("shared", 4), ("shared", 200), ("static", 4)])
def test_many_ranks_in_one_process(mpi, build, linked, ranks):
    if linked == "shared":
        flags = [build.compile("ampi/stand_in/ranks.c", flags=["-shared", "-fPIC"], compiler="gcc")]
    else:
        flags = [PROGRAMS / "ampi/stand_in/ranks.c", *static_flags(build)]
    program = build.compile("ampi/ring.c", flags=STAND_IN + flags, compiler="gcc")
    assert_ring(mpi.run(program, f"+vp{ranks}", ranks=None), ranks)


@pytest.fixture(scope="module")
def ampi(mpi, build):
    compiler = shutil.which("ampicc")
    if not compiler:
        pytest.skip("needs AMPI's ampicc on the PATH")
    return Mpi(Build(build.folder, mpicc=compiler, mpirun=shutil.which("charmrun")), mpi.new_folder)


def test_doctor_knows_each_way_of_linking(mpi, ampi):
    ours = static_flags(ampi.build)
    cases = [(["-charm-shared"], 0, "uses ampi"), (ours, 0, "uses ampi"), ([], 1, " ".join(ours))]
    for flags, status, text in cases:
        result = mpi.mpitrace("doctor", ampi.build.compile("ampi/ring.c", flags=flags))
        assert result.status == status and text in result.stdout


def run(mpi, ampi, source, *arguments, linked="shared", processes=1):
    flags = ["-charm-shared"] if linked == "shared" else static_flags(ampi.build)
    launch = [ampi.build.mpirun, "++local", "++no-va-randomization", f"+p{processes}"] * (processes > 1)
    program = ampi.build.compile(source, flags=flags)
    return mpi.run(*launch, program, *arguments, "+vp4", "++quiet", ranks=None)


@pytest.mark.parametrize("processes", [1, 2])
@pytest.mark.parametrize("linked", ["shared", "static"])
def test_ampi_has_exact_leaks(mpi, ampi, linked, processes):
    assert_ring(run(mpi, ampi, "ampi/ring.c", linked=linked, processes=processes), 4)


@pytest.mark.parametrize("case", ["leak", "stay"])
def test_ops_classes_and_attributes_on_ampi(mpi, ampi, case):
    job = run(mpi, ampi, "ampi/handles.c", case, processes=2)
    job.assert_as_untraced()
    assert dict(job.report.counts) == (dict(expectations("ampi/handles.c")) if case == "leak" else {})
    assert job.report.verdict == ("findings" if case == "leak" else "clean")
    assert job.validate() == 4


@pytest.mark.parametrize("linked, trip", [("shared", "away"), ("static", "back")])
def test_a_rank_that_migrates_makes_the_job_inconclusive(mpi, ampi, linked, trip):
    job = run(mpi, ampi, "ampi/migrate.c", trip, "+ampiEnableMigrateToPe", linked=linked, processes=2)
    job.assert_as_untraced()
    assert job.stdout.count("is done") == 4
    assert (job.report.verdict, job.report.findings) == ("inconclusive", [])
    assert "migrated" in mpi.mpitrace("check", job.folder).stdout


def test_the_declarations_and_constants_are_ampis(mpi, ampi):
    wrong, compared = abis.wrong_declarations(ampi.build)
    assert set(wrong) == {"MPIX_Grequest_start"} and compared > 300
    program = abis.constants_program(ampi.build, "-charm-shared")
    wrong, compared = abis.wrong_constants(mpi.run(program, "+vp1", ranks=None, traced=False).stdout)
    assert wrong == {} and compared > 100
    [library] = [word for word in output_of("ldd", program).split() if word.endswith("/libmoduleampi.so")]
    assert abis.undescribed(output_of("nm", "-D", "--defined-only", library).split()) == set()
