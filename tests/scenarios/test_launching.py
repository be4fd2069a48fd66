"""Jobs that start in other ways than one program under mpirun with MPI_Init."""

import shutil
from pathlib import Path

import pytest

from harness.archive import read_ranks, validate
from harness.findings import expectations

pytestmark = pytest.mark.core


@pytest.mark.needs("MPI_Session_init")
@pytest.mark.parametrize("sessions", [1, pytest.param(3, marks=pytest.mark.needs("openmpi5"))])
def test_sessions_without_init(mpi, sessions):
    job = mpi.run("coverage/sessions_only.c", sessions)
    job.assert_findings()
    assert job.validate() == 2 * sessions
    assert [rank["world"] for rank in job.ranks.values()] == ["unused"] * 2


@pytest.mark.needs("openmpi")
def test_spawned_children_are_jobs_of_their_own(mpi):
    job = mpi.run("coverage/spawn.c", ranks=1, env={"OMPI_MCA_btl": "self,tcp"})
    anchors = {anchor.resolve() for anchor in job.out.glob("*/traces.otf2")}
    assert sorted(len(read_ranks(anchor)) for anchor in anchors) == [1, 2, 2]
    assert len(read_ranks(job.out / "latest/traces.otf2")) == 1
    for anchor in anchors:
        validate(anchor)
    report = mpi.check(job.out)
    assert (report.status, report.counts) == (1, expectations("coverage/spawn.c"))
    assert job.messages == []


@pytest.mark.needs("mpich")
@pytest.mark.parametrize("launcher", [["mpiexec.hydra", "-pmi-port"], ["mpiexec.gforker"]], ids=" ".join)
def test_other_launchers_of_mpich(mpi, build, launcher):
    program = shutil.which(launcher[0], path=Path(build.mpirun).parent)
    if not program or build.has("intel"):
        pytest.skip(f"{build.mpi} has no {' '.join(launcher)}")
    job = mpi.run("languages/leaky.c", launcher=[program, *launcher[1:]])
    job.assert_findings()
    assert (list(job.ranks), job.messages) == ([0, 1], [])


def test_a_job_of_two_programs(mpi, build):
    second = build.compile("languages/leaky.c", flags=["-DSECOND"])
    job = mpi.run("languages/leaky.c", ":", "-n", 1, second, ranks=1)
    job.assert_findings()
    assert job.validate() == 6
    assert len({r.program_name for r in job.archive.records("ProgramBegin")}) == 2


def test_a_program_without_a_launcher(mpi):
    job = mpi.run("coverage/alone.c", ranks=None)
    job.assert_findings()
    assert job.validate() == 1
