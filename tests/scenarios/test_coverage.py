"""What moves data has the right peers and sizes."""

from collections import defaultdict

import pytest
from otf2 import enums

pytestmark = pytest.mark.core

NO_ROOT, IS_ROOT, BESIDE_ROOT = 2**32 - 1, 2**32 - 2, 2**32 - 3


@pytest.fixture(scope="module")
def collectives(mpi):
    """The closing records by communicator and operation, rank by rank."""
    job = mpi.run("coverage/collectives.c", ranks=3)
    job.assert_findings()
    job.validate()
    found = defaultdict(lambda: defaultdict(list))
    for rank in range(3):
        for r in job.archive.records("MpiCollectiveEnd", "NonBlockingCollectiveComplete", rank=rank):
            operation = str(r.collective_op).split(".")[-1].lower()
            if not operation.endswith("_handle"):
                found[r.communicator.name][operation].append(r)
    return found


def sizes(operations):
    return {name: [(r.size_sent, r.size_received) for r in records] for name, records in operations.items()}


@pytest.mark.sanitize
def test_counts_that_differ_by_rank(collectives):
    assert sizes(collectives["plain"]) == {
        "gatherv": [(4, 0), (8, 24), (12, 0)],
        "scatterv": [(0, 4), (24, 8), (0, 12)],
        "allgatherv": [(4, 24), (8, 24), (12, 24)],
        "alltoallv": [(24, 12), (24, 24), (24, 36)],
        "alltoallw": [(11, 3), (11, 6), (11, 24)],
        "reduce_scatter": [(24, 4), (24, 8), (24, 12)],
        "exscan": [(8, 0), (8, 8), (8, 8)],
    }


def test_in_place(collectives):
    assert sizes(collectives["in place"]) == {
        "gather": [(0, 16), (8, 0), (8, 0)],
        "scatterv": [(20, 0), (0, 8), (0, 12)],
        "allgatherv": [(4, 20), (8, 16), (12, 12)],
        "alltoall": [(24, 24)] * 3,
        "allreduce": [(20, 20)] * 3,
    }


def test_neighbourhoods(collectives):
    line, star = collectives["line"], collectives["star"]
    assert sizes(line) == {"allgather": [(8, 8), (8, 16), (8, 8)], "alltoallv": [(8, 4), (12, 12), (4, 8)]}
    assert sizes(star) == {"alltoall": [(24, 0), (0, 12), (0, 12)]}
    assert [r.attributes["neighbours"] for r in line["allgather"] + line["alltoallv"]] == [1, 2, 1] * 2
    assert star["alltoall"][0].attributes["neighbours"] == 2


def test_each_start_of_a_persistent_collective(collectives, build):
    if build.has("mpich3"):
        pytest.skip("MPICH 3 has no persistent collectives")
    assert sizes(collectives["persistent"]) == {
        "bcast": [(0, 12)] * 4 + [(12, 0)] * 2, "allgather": [(4, 12)] * 6}
    assert {r.root for r in collectives["persistent"]["bcast"]} == {2}


def test_collectives_between_two_groups(collectives):
    inter = collectives["inter"]
    assert sizes(inter) == {"bcast": [(0, 0), (12, 0), (0, 12)], "gather": [(8, 0), (8, 0), (0, 16)],
                            "allgather": [(4, 4), (4, 4), (4, 8)]}
    assert {name: [r.root for r in records] for name, records in inter.items()} == {
        "bcast": [BESIDE_ROOT, IS_ROOT, 1], "gather": [0, 0, IS_ROOT], "allgather": [NO_ROOT] * 3}


@pytest.mark.needs("MPI_Psend_init")
def test_a_partitioned_message_is_one_message_for_each_start(mpi):
    job = mpi.run("coverage/partitioned.c")
    job.assert_findings()
    assert job.validate() == 2
    assert (job.archive.sent(0), job.archive.received(1)) == ([(1, 7, 48)] * 2, [(0, 7, 48)] * 2)


@pytest.mark.needs("MPI_Isend_c")
def test_large_counts(mpi):
    job = mpi.run("coverage/large_counts.c")
    job.assert_findings()
    job.validate()
    assert job.report.only(rule="request-leak")["call"] == "MPI_Isend_c"
    assert job.archive.received(0) == [(1, 0, 12)]
    assert [(r.size_sent, r.size_received) for r in job.archive.records("MpiCollectiveEnd", rank=1)] == [
        (8, 12), (15 * 10**9, 0), (3 * 10**9, 0)]


@pytest.fixture(scope="module")
def transfers(mpi):
    job = mpi.run("coverage/transfers.c")
    job.assert_findings()
    job.validate()
    return job.archive


@pytest.mark.sanitize
def test_one_sided_operations_have_target_and_sizes(transfers):
    moves = transfers.records("RmaPut", "RmaGet", rank=0)
    atomics = transfers.records("RmaAtomic", rank=0)
    assert [(r.call.name, r.kind, r.bytes) for r in moves] == [
        ("MPI_Put", "RmaPut", 8), ("MPI_Get", "RmaGet", 12), ("MPI_Rget", "RmaGet", 24),
        ("MPI_Put", "RmaPut", 28)]
    assert [(r.call.name, r.bytes_sent, r.bytes_received) for r in atomics] == [
        ("MPI_Accumulate", 16, 0), ("MPI_Get_accumulate", 0, 20), ("MPI_Fetch_and_op", 4, 4),
        ("MPI_Compare_and_swap", 8, 4)]
    assert {(r.remote, r.win.name) for r in moves + atomics} == {(1, "halo")}
    assert len(transfers.definitions.rma_wins) == 1


def test_one_sided_operations_end_in_the_call_that_completes_them(transfers):
    ends = {r.matching_id: r.call.name for r in transfers.records("RmaOpCompleteNonBlocking", rank=1)}
    assert [ends[r.matching_id] for r in transfers.records("RmaPut", "RmaGet", "RmaAtomic", rank=1)] == [
        *["MPI_Win_fence"] * 3, *["MPI_Win_unlock"] * 3, "MPI_Wait", "MPI_Win_complete"]
    kinds = "RmaWinCreate", "RmaRequestLock", "RmaReleaseLock", "RmaWinDestroy"
    assert [r.call.name for r in transfers.records(*kinds, rank=1)] == [
        "MPI_Win_allocate", "MPI_Win_lock", "MPI_Win_unlock", "MPI_Win_lock_all", "MPI_Win_unlock_all",
        "MPI_Win_free"]


def test_file_operations_have_the_bytes_asked_for_and_moved(transfers):
    ends = {r.matching_id: r for r in transfers.records("IoOperationComplete", rank=0)}
    begins = transfers.records("IoOperationBegin", rank=0)
    read, write = enums.IoOperationMode.READ, enums.IoOperationMode.WRITE
    assert [(r.mode, r.bytes_request, ends[r.matching_id].bytes_result, ends[r.matching_id].call.name)
            for r in begins] == [
        (write, 8, 8, "MPI_File_write_at"), (write, 12, 12, "MPI_File_write_at_all"),
        (write, 4, 4, "MPI_Wait"), (read, 16, 16, "MPI_File_read_at_all_end"),
        (read, 64, 8, "MPI_File_read_at")]
    assert {r.handle.file.name for r in begins} == {"values.bin"}
    assert [r.call.name for r in transfers.records("IoCreateHandle", "IoDestroyHandle", rank=0)] == [
        "MPI_File_open", "MPI_File_close"]


def test_cheap_queries_are_counted_and_do_not_swamp_the_timeline(transfers):
    for name in "MPI_Comm_size", "MPI_Type_size":
        assert transfers.count(name, rank=0) == 50_000
        assert len(transfers.calls(name, rank=0)) < 10
