"""The three Fortran bindings."""

import re
from collections import Counter
from pathlib import Path

import pytest

from harness import PROGRAMS
from harness.findings import expectations

pytestmark = [pytest.mark.core, pytest.mark.needs("fortran")]

SOURCE = PROGRAMS / "fortran/calls.F90"


@pytest.fixture(scope="module", params=["mpif", "mpi", "f08"])
def flags(request, build):
    if request.param == "f08" and build.has("mpich3"):
        pytest.skip("conda-forge's MPICH 3 has no mpi_f08")
    if request.param != "mpif" and build.has("intel"):
        pytest.skip("conda-forge's Intel MPI has no Fortran modules")
    # Without -fno-automatic, gfortran 12 gives some calls the line of their procedure: see docs/coverage.md.
    return [f"-DFORM_{request.param}", "-fno-automatic", "-ffree-line-length-none",
            "-fallow-argument-mismatch", "-w"]


@pytest.fixture(scope="module")
def comparable(build, flags):
    """Takes the lines out of counts where the compiler gives many calls the line of their procedure."""
    def without_lines(counts):
        return Counter(key[:-1] for key in Counter(counts).elements())
    return dict if build.gfortran < 15 or "-DFORM_mpif" in flags else without_lines


@pytest.fixture(scope="module")
def job(mpi, build, flags):
    return mpi.run(build.compile(SOURCE, "fortran/other_side.c", flags=flags))


def test_it_runs_as_untraced(job):
    job.assert_as_untraced()


@pytest.mark.sanitize
def test_handles_pass_through_callbacks_and_c_without_a_finding(job):
    # The one that calls the error handler.
    assert [(f["rule"], f["call"]) for f in job.report.findings] == [("invalid-argument", "MPI_Ssend")]
    assert job.report.status == 0
    job.archive.assert_all_released()


def test_each_call_is_recorded_once_under_its_c_name_at_its_line(job, build, comparable):
    written = {(name, number): 1 for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
               for name in re.findall(r"call (MPI_\w+)", line)}
    if build.has("MPIX_Op_create_x"):  # That binding converts a handle inside the op and the error handler.
        written |= {("MPI_Type_c2f", None): 1, ("MPI_Comm_c2f", None): 1}
    recorded = Counter()
    for call in job.archive.calls(rank=1):
        place = call.attributes["calling_context"].parent.source_code_location
        if call.name.startswith("MPI_") and not (place and Path(place.file).name == "other_side.c"):
            recorded[call.name, call.line] += call.count
    assert comparable(recorded) == comparable(written)


def test_messages_with_ignored_statuses_and_array_sections(job):
    assert job.validate() == 10
    expected = [(1, 1, 12), (1, 2, 8), (1, 3, 16), (1, 4, 20), (1, 5, 16)]
    assert job.archive.sent(0) == job.archive.received(0) == expected


def test_sentinels(job):
    records = job.archive.records("MpiCollectiveEnd", rank=0)
    assert {r.call.name: (r.size_sent, r.size_received) for r in records if r.size_sent} == {
        "MPI_Allgather": (8, 8), "MPI_Bcast": (12, 0), "MPI_Alltoallw": (8, 8)}
    assert [r.bytes for r in job.archive.records("RmaPut")] == [4, 4]


def test_strings_lose_their_padding(job):
    assert "solver" in {comm.name for comm in job.archive.definitions.comms}
    assert {r.handle.file.name for r in job.archive.records("IoOperationBegin")} == {"values.bin"}


def test_callbacks_run_inside_their_calls(job):
    inside = {(call.name, call.parent.name) for call in job.archive.calls(rank=0) if call.parent}
    assert inside >= {("op callback", "MPI_Reduce_local"), ("attribute copy callback", "MPI_Comm_dup"),
                      ("attribute delete callback", "MPI_Comm_free"), ("grequest free callback", "MPI_Wait"),
                      ("error handler callback", "MPI_Ssend"), ("MPI_Group_free", "grequest free callback")}


def test_the_leaks_of_the_c_scenario_are_found_at_fortran_lines(mpi, flags, comparable):
    job = mpi.run("languages/leaky.F90", flags=flags)
    assert job.report.status == 1
    assert comparable(job.report.counts) == comparable(expectations("languages/leaky.F90"))
    assert job.report.only(call="MPI_Isend")["function"].endswith("exchange")


def test_ops_and_error_handlers_that_leak(mpi, flags, comparable):
    job = mpi.run("fortran/handlers.F90", flags=flags, ranks=1)
    assert comparable(job.report.counts) == comparable(expectations("fortran/handlers.F90"))


@pytest.mark.any_mpi
def test_the_scenario_expects_the_same_in_each_language():
    def leaks(source):
        return [(rule, count) for (rule, _, _), count in expectations(f"languages/{source}").items()]

    assert leaks("leaky.c") == leaks("leaky.F90") == leaks("leaky.py") != []
