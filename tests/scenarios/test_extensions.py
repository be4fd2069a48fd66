"""Functions that only some MPIs have."""

import pytest

pytestmark = pytest.mark.core


@pytest.mark.needs("MPI_Request_get_status_all")
def test_a_request_that_was_seen_complete_may_be_freed(mpi):
    mpi.run("mpis/peeks.c", ranks=1).assert_findings()


@pytest.mark.needs("MPI_Abi_get_info")
def test_the_description_of_the_abi_is_a_handle(mpi, build):
    job = mpi.run("mpis/abi_info.c", ranks=1)
    assert job.stdout == "described\n" or not build.has("abi")
    job.assert_findings(job.stdout.strip())


@pytest.mark.needs("MPIX_Comm_ishrink")
def test_shrinking_makes_a_communicator(mpi):
    job = mpi.run("mpis/shrink.c")
    job.assert_findings()
    job.validate()


@pytest.mark.needs("MPIX_Stream_isend", "mpich")
@pytest.mark.parametrize("case", ["tidy", "leak"])
def test_streams(mpi, case):
    job = mpi.run("mpis/streams.c", case, env={"MPIR_CVAR_CH4_RESERVE_VCIS": 1})
    job.assert_findings(case)
    job.validate()
    assert job.archive.count("MPIX_Stream_isend") == job.archive.count("MPIX_Stream_irecv") == 2


@pytest.mark.needs("MPIX_Threadcomm_init", "mpich")
@pytest.mark.parametrize("case", ["tidy", "leak"])
def test_thread_communicators(mpi, case):
    job = mpi.run("mpis/thread_comm.c", case)
    job.assert_findings(case)
    job.validate()
    assert job.archive.count("MPI_Isend") == job.archive.count("MPIX_Threadcomm_start") == 4


@pytest.mark.needs("MPIX_Send_enqueue", "mpich")
def test_messages_in_the_queue_of_a_device_cannot_be_checked(mpi):
    job = mpi.run("mpis/enqueue.c", ranks=1)
    assert job.archive.count("MPIX_Send_enqueue") == job.archive.count("MPIX_Irecv_enqueue") == 1
    assert job.report.status == 0
    assert "a device's queue" in mpi.mpitrace("check", "--strict", job.folder).stdout


def test_the_contents_of_a_datatype_with_large_counts_or_without(mpi):
    mpi.run("mpis/contents.c", ranks=1).assert_findings()
