"""C++ programs: Boost.MPI, exceptions and AddressSanitizer."""

import pytest


@pytest.mark.needs("openmpi4")
@pytest.mark.any_mpi
def test_boost_mpi_is_blamed_at_the_users_line(mpi):
    job = mpi.run("cxx/boost.cpp", flags=["-lboost_mpi", "-lboost_serialization"])
    assert job.stdout == "text1\n" * 2
    job.assert_findings()
    job.validate()
    assert job.report.only(rule="request-leak")["function"] == "main"


@pytest.mark.sanitize
def test_exceptions_pass_and_recording_goes_on(mpi):
    job = mpi.run("cxx/exceptions.cpp")
    assert job.stdout.count("caught: from the handler") == 6
    job.assert_as_untraced()
    job.assert_findings()
    assert job.validate() == 0
    assert [call.attributes["failed"] for call in job.archive.calls("MPI_Send", "MPI_Isend")] == [1] * 4


@pytest.mark.not_on("mpich5", "abi", which="reads past a block of its own in MPI_Init")
def test_a_program_with_address_sanitizer(mpi):
    # The MPIs keep memory to the end.
    job = mpi.run("languages/leaky.c", flags=["-fsanitize=address"], env={"ASAN_OPTIONS": "detect_leaks=0"})
    job.assert_findings()
