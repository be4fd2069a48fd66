"""diff across sizes, and as a gate. Times are fixed, in milliseconds."""

import json

import pytest
from pytest import approx
from test_profile import write

pytestmark = pytest.mark.any_mpi


def steps(ranks, compute, barrier, bcast=1):
    end = compute + barrier + bcast
    return [[("MPI_Barrier", compute, end - bcast), ("MPI_Bcast", end - bcast, end),
             ("MPI_Finalize", end, end + 50)]] * ranks


def test_more_ranks_give_speed_up_and_what_stops_scaling(mpi, tmp_path):
    runs = write(tmp_path / "a", *steps(1, 392, 4, 4)), write(tmp_path / "b", *steps(4, 98, 101))
    diff = json.loads(mpi.mpitrace("diff", "--format=json", *runs).stdout)
    assert (diff["speed_up"], diff["efficiency"], diff["after"]["ranks"]) == (approx(2), approx(0.5), 4)
    [row] = [row for row in diff["scaling"] if row["lost"] > 1e-9]
    assert row["name"] == "MPI_Barrier"
    assert [row[key] for key in ("mean_before", "mean_ideal", "mean_after", "lost")] == approx(
        [0.004, 0.001, 0.101, 0.5])
    text = mpi.mpitrace("diff", *runs).stdout
    assert "From 1 to 4 ranks: speed-up 2.00, efficiency 50.0%" in text and "00.0%" not in text


def test_what_got_faster_is_not_cut_off(mpi, tmp_path):
    runs = write(tmp_path / "a", *steps(1, 10, 5, 30)), write(tmp_path / "b", *steps(1, 10, 9, 10))
    text = mpi.mpitrace("diff", "--top=1", *runs).stdout
    assert "+4.00 ms" in text and "-20.0 ms" in text


def test_what_took_the_same_time_got_neither_slower_nor_faster(mpi, tmp_path):
    runs = write(tmp_path / "a", *steps(1, 10, 5)), write(tmp_path / "b", *steps(1, 10, 9))
    text = mpi.mpitrace("diff", *runs).stdout
    assert "MPI_Barrier" in text and "MPI_Bcast" not in text


@pytest.mark.parametrize("percent, status", [("19", 1), ("21", 0), ("0", 1)])
def test_a_threshold_fails_a_regression(mpi, tmp_path, percent, status):
    runs = write(tmp_path / "a", *steps(2, 90, 9)), write(tmp_path / "b", *steps(2, 110, 9))
    result = mpi.mpitrace("diff", "--fail-above", percent, *runs)
    assert result.status == status and ("grew by 20.0%" in result.stderr) == (status == 1)


def test_a_run_that_died_passes_no_threshold_and_callers_are_not_confused(mpi):
    whole = mpi.run("adoption.cpp", "set-up", "restart", ranks=1).folder
    died = mpi.run("adoption.cpp", "abort", ranks=1, status=None).folder
    assert mpi.mpitrace("diff", "--fail-above=1000", whole, died).status == 3
    [leak] = json.loads(mpi.mpitrace("diff", "--format=json", whole, whole).stdout)["leaks"]
    assert (leak["count_after"], len(leak["stack"])) == (2, 1)
