"""Each way of waiting in a real job. tests/unit/profile_test.cpp has the exact figures."""

import json

import pytest


def profile_of(mpi, job):
    return json.loads(mpi.mpitrace("profile", "--format=json", job.folder).stdout)["jobs"][0]


@pytest.fixture(scope="module")
def job(mpi):
    return mpi.run("profile/ways_to_wait.c", ranks=3)


@pytest.fixture(scope="module")
def figures(mpi, job):
    return profile_of(mpi, job)


@pytest.mark.core
def test_each_wait_is_found_with_the_late_rank(job, figures):
    found = {(row["kind"], row["function"], row["late_call"]) for row in figures["waits"]
             if row["late_rank"] == 0 and row["max"] > 0.08}
    assert found >= {("late-sender", "polls", "MPI_Send"), ("late-complete", "epochs", "MPI_Win_complete"),
                     ("late-post", "epochs", "MPI_Win_post"), ("lock", "locks", "MPI_Win_unlock"),
                     ("collective", "neighbours", "MPI_Neighbor_allgather")}
    assert {row["call"] for row in figures["waits"] if row["function"] == "polls"} == {"MPI_Test", "MPI_Recv"}
    assert figures["delays"][0]["rank"] == 0
    job.validate()


@pytest.mark.any_mpi
def test_only_sleep_between_tests_that_fail_is_idle(mpi, job, figures):
    assert [len(job.archive.records("idle", rank=rank)) for rank in range(3)] == [0, 2, 0]
    assert 0.1 <= figures["ranks"][1]["useful"] < 0.3
    summed = profile_of(mpi, mpi.run("profile/ways_to_wait.c", ranks=3, env={"MPITRACE_MODE": "profile"}))
    assert 0.1 <= summed["ranks"][1]["useful"] < 0.3
    assert summed["ideal_run_time"] is None


@pytest.mark.any_mpi
def test_traffic_by_communicator(figures):
    keys = "name", "size", "messages", "message_bytes", "collective_bytes", "accesses", "access_bytes"
    assert sorted([row[key] for key in keys] for row in figures["communicators"]) == [
        ["MPI_COMM_WORLD", 3, 2, 8, 0, 4, 16], ["line", 3, 0, 0, 12, 0, 0]]
    assert figures["collectives"][0] == {
        "call": "MPI_Neighbor_allgather", "communicator": "line", "size": 3, "calls": 3, "sent": 12,
        "received": 16}
    assert [(row["from"], row["to"], row["accesses"], row["bytes"]) for row in figures["one_sided"]] == [
        (0, 1, 1, 4), (0, 2, 1, 4), (1, 0, 1, 4), (1, 2, 1, 4)]
