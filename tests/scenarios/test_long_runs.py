"""A trace stays small, and its verdict exact, however long the run."""

import pytest

SOURCE = "timeline/long_run.c"
LEAKS = {"MPITRACE_MODE": "leaks"}


def run(mpi, *arguments, env=None, **options):
    # A lone rank waits for nobody, and on a busy machine each yield costs it a time slice.
    env = {"OMPI_MCA_mpi_yield_when_idle": 0, **(env or {})}
    return mpi.run(SOURCE, *arguments, ranks=1, env=env, **options)


def test_ten_million_polls_fold_and_keep_their_count(mpi):
    job = run(mpi, "polls", 10_000_000)
    assert job.size < 1_000_000
    assert (job.archive.count("MPI_Test"), job.archive.count("MPI_Iprobe")) == (5_000_000, 5_000_000)
    [released] = job.archive.records("request released")
    assert released.attributes["polls"] == 5_000_000
    assert job.report.status == 0 and job.validate() == 1


def test_tests_that_have_nothing_to_complete_fold_too(mpi):
    job = run(mpi, "idle-polls", 400_000)
    assert len(job.archive.calls("MPI_Test", "MPI_Testany", "MPI_Testall")) == 4
    assert job.archive.count("MPI_Test", "MPI_Testany", "MPI_Testall") == 400_000
    assert job.report.status == 0


@pytest.mark.sanitize
def test_leaks_mode_is_exact_and_does_not_grow(mpi):
    short, long = (run(mpi, "steps", steps, env=LEAKS) for steps in (1000, 200_000))
    long.assert_findings()
    long.validate()
    stack = long.report.only(rule="group-leak")["stack"]
    assert [frame["function"] for frame in stack[:2]] == ["step", "main"]
    assert long.size < short.size + 50_000
    assert long.archive.records("growth")


@pytest.mark.sanitize
@pytest.mark.parametrize("env", [LEAKS, {"MPITRACE_MAX_SIZE": "2M"}], ids=["leaks mode", "size bound"])
def test_a_bounded_trace_is_exact_after_a_crash(mpi, env):
    steps = 100_000 if mpi.build.sanitize else 500_000
    job = run(mpi, "crash", steps, env=env, status=None)
    assert job.size < 8_000_000
    assert (job.report.verdict, job.report.errors) == ("inconclusive", [])
    made_by = [r.attributes["calling_context"].region.name for r in job.archive.records("open handle")]
    assert sorted(made_by) == ["MPI_Comm_group"] * 5 + ["MPI_Issend"] * 5
    made = {r.attributes["calling_context"].region.name: r.value for r in job.archive.records("call site")}
    assert made["MPI_Issend"] == made["MPI_Comm_group"] == steps
    sites = [record.attributes["calling_context"] for record in job.archive.records("open handle")]
    assert {(site.parent.region.name, site.parent.parent.region.name) for site in sites} == {("step", "main")}
    assert max(record.value for record in job.archive.records("growth")) >= 4


@pytest.mark.sanitize
def test_at_the_size_bound_the_timeline_stops_and_says_so(mpi):
    job = run(mpi, "steps", 200_000, env={"MPITRACE_MAX_SIZE": "2M"})
    assert job.size <= 2 * 2**20
    job.assert_findings()
    job.validate(matched=False)
    assert 1000 < job.count_calls()[0, "MPI_Issend"] < 200_000
    assert "MPITRACE_MAX_SIZE" in job.ranks[0]["timeline_gaps"]


@pytest.mark.any_mpi
def test_pcontrol_pauses_the_timeline_only(mpi):
    job = run(mpi, "paused", 1000)
    job.assert_findings()
    job.validate()
    assert [job.archive.count(name) for name in ("MPI_Issend", "MPI_Info_create", "MPI_Barrier")] == [0, 1, 1]
    assert "MPI_Pcontrol" in job.ranks[0]["timeline_gaps"]


@pytest.mark.any_mpi
def test_excluded_families_leave_the_timeline_only(mpi):
    job = run(mpi, "steps", 1000, env={"MPITRACE_EXCLUDE": "group,p2p,request"})
    job.assert_findings()
    job.validate()
    assert not {call.region.description for call in job.archive.calls()} & {"group", "p2p", "request"}
    assert job.archive.count("MPI_Barrier") == 1
    assert "MPITRACE_EXCLUDE" in job.ranks[0]["timeline_gaps"]
