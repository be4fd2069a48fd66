"""Ops, generalized requests and other application code that MPI calls."""

import pytest

pytestmark = [pytest.mark.core, pytest.mark.sanitize]


def callbacks(archive):
    """(callback, the MPI call around it) on rank 0"""
    return [(call.name, call.parent.name) for call in archive.calls(rank=0)
            if call.region.description == "callback"]


@pytest.fixture(scope="module")
def ops(mpi):
    return mpi.run("handles/ops.c")


def test_ops_compute_the_same_and_only_the_kept_one_leaks(ops):
    assert "0: 23 5 3 6 12, commutes 0 1" in ops.stdout
    ops.assert_as_untraced()
    ops.assert_findings()
    ops.validate()


def test_a_reduction_names_its_op(ops):
    digits, product = [r.value for r in ops.archive.records("op created", rank=0)[:2]]
    ends = ops.archive.records("MpiCollectiveEnd", "NonBlockingCollectiveComplete", rank=0)
    local = ops.archive.calls("MPI_Reduce_local", rank=0)[:2]
    named = [r.attributes for r in ends + local if "op" in r.attributes]
    assert [(attributes["op"], attributes.get("op_handle")) for attributes in named] == [
        ("user-defined", digits), ("MPI_SUM", None), ("MPI_MAX", None), ("user-defined", product),
        ("user-defined", product), ("MPI_BXOR", None)]
    assert ops.archive.count("MPI_Op_commutative", rank=0) == 2


def test_an_op_runs_as_a_region(ops):
    assert callbacks(ops.archive).count(("op callback", "MPI_Reduce_local")) == 601


def test_generalized_requests(mpi, build):
    job = mpi.run("handles/grequests.c", ranks=1)
    job.assert_findings()
    job.assert_as_untraced()
    job.validate()
    older_mpich = build.has("mpich") and not build.has("MPI_Request_get_status_all")
    freeing = "MPI_Request_free" if older_mpich else "MPI_Grequest_complete"
    waited = [("grequest query callback", "MPI_Wait"), ("grequest free callback", "MPI_Wait")]
    assert callbacks(job.archive)[:6] == [*waited, ("grequest cancel callback", "MPI_Cancel"), *waited,
                                          ("grequest free callback", freeing)]


@pytest.mark.needs("MPIX_Grequest_start")
def test_polled_generalized_requests_and_classes(mpi):
    job = mpi.run("handles/extended_grequests.c", ranks=1)
    job.assert_findings()
    job.assert_as_untraced()
    job.validate()
    assert {("grequest poll callback", "MPI_Wait"), ("grequest wait callback", "MPI_Waitall")} <= set(
        callbacks(job.archive))
    assert [call.parent and call.parent.name for call in job.archive.calls("MPI_Grequest_complete")] == [
        "grequest poll callback", "grequest wait callback", "grequest wait callback", None, None]


@pytest.fixture(scope="module")
def nested(mpi):
    romio = {"openmpi4": {"OMPI_MCA_io": "romio321"}}.get(mpi.build.mpi)
    return mpi.run("handles/callbacks.c", flags=["-O2"], env=romio)


def test_handles_of_callbacks_count(nested):
    nested.assert_findings()
    nested.assert_as_untraced()
    nested.validate()


def test_recording_outlasts_finalize(nested):
    frees = nested.archive.calls("MPI_Comm_free", rank=0)
    around = [call.parent.parent.name for call in frees if call.parent]
    assert around == ["MPI_Comm_free", "MPI_Comm_free", "MPI_Finalize"]


def test_calls_of_mpi_to_itself_do_not_count(nested):
    assert nested.archive.count("MPI_File_write_at_all") == 2
    assert [call for call in nested.archive.calls()
            if call.parent and call.parent.name.startswith("MPI_File")] == []
