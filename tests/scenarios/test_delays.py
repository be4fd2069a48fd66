"""Delays, the critical path and stretches: exact on archives with fixed timestamps, in milliseconds."""

import json

import pytest
from otf2.enums import CollectiveOp
from pytest import approx

import test_profile
from test_profile import NO_ROOT, got, irecv, recv, send

profile = test_profile.profile
pytestmark = [pytest.mark.any_mpi, pytest.mark.sanitize]


def barrier(start, end):
    return "MPI_Barrier", start, end, ("mpi_collective_end", CollectiveOp.BARRIER, ..., NO_ROOT, 0, 0)


def finalize(time):
    return "MPI_Finalize", time, time


def delays(figures):
    return [(row["rank"], row["after"]["call"][4:], row["before"]["call"][4:], round(1000 * row["seconds"]),
             round(1000 * row["gain"])) for row in figures["delays"]]


def path(figures):
    return {row["rank"]: round(1000 * row["seconds"]) for row in figures["critical_path"]}


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 2, 1, 0]])
def test_a_chain_is_traced_to_its_head(profile, order):
    head, *rest = order
    ranks = {head: [send(rest[0], 70, 70), finalize(70)]}
    for before, rank, after in zip(order, rest, [*rest[1:], None]):
        ranks[rank] = [recv(before, 10, 70), *([] if after is None else [send(after, 70, 70)]),
                       finalize(75 if after is None else 70)]
    figures = profile([ranks[rank] for rank in range(4)])
    assert delays(figures) == [(head, "Init", "Send", 180, 60)]
    assert path(figures) == {head: 70, order[-1]: 5}
    assert figures["highlights"][0]["text"] == (
        f"Rank {head} spends 60.0 ms more than the others between MPI_Init and MPI_Send; "
        "without that the job would take about 15.0 ms, not 75.0 ms")
    first = figures["stretches"][0]
    assert [first[key] for key in ("total", "ranks", "max_rank", "critical")] == [0.07, 1, head, 0.07]


def test_a_rank_that_adds_to_a_delay_answers_for_its_part(profile):
    figures = profile([[send(1, 50, 50)], [recv(0, 10, 50), send(2, 70, 70)],
                       [recv(1, 10, 70), finalize(71)]])
    assert sorted(row[:4] for row in delays(figures)) == [(0, "Init", "Send", 80), (1, "Recv", "Send", 20)]


def test_slowness_that_moves_is_not_one_slow_rank(profile):
    ranks = [[barrier(0, 0), *(barrier(70 * step + (70 if step % 3 == rank else 10), 70 * step + 70)
                               for step in range(6)), finalize(420)] for rank in range(3)]
    figures = profile(ranks)
    assert delays(figures) == [(rank, "Barrier", "Barrier", 240, 120) for rank in range(3)]
    assert path(figures) == {0: 140, 1: 140, 2: 140}
    assert "3 ranks take turns" in figures["highlights"][0]["text"]
    assert "about 60.0 ms, not 420 ms" in figures["highlights"][0]["text"]


def test_the_stretch_that_differs_is_blamed_and_not_the_last(profile):
    figures = profile([[irecv(1, 10), ("MPI_Wait", 110, 150, got(1, 1)), finalize(150)],
                       [irecv(1, 50), send(0, 150, 150)]])
    assert delays(figures) == [(1, "Init", "Irecv", 40, 40)]


def test_two_ranks_that_are_equally_slow_gain_nothing_alone(profile):
    figures = profile([[barrier(start, 100), finalize(100)] for start in (100, 99, 20)])
    assert delays(figures) == [(0, "Init", "Barrier", 81, 1)]


def test_work_that_overlaps_a_request_is_no_delay(profile):
    figures = profile([[irecv(1, 0), ("MPI_Wait", 80, 81, got(1, 1)), finalize(90)], [send(0, 60, 61)]])
    assert (delays(figures), path(figures)) == ([], {0: 90})
    assert figures["stretches"][0]["critical"] == 0.08


@pytest.mark.parametrize("way", ["wait", "spin", "work", "fence"])
def test_a_spin_is_waiting_and_a_loop_that_works_is_not(mpi, way):
    job = mpi.run("timeline/late_rank.c", way, ranks=2)
    figures, = json.loads(mpi.mpitrace("profile", "--format=json", job.folder).stdout)["jobs"]
    early = figures["ranks"][1]
    if way == "work":
        only_early = mpi.mpitrace("profile", "--format=json", "--ranks=1", job.folder).stdout
        calls = [row for row in json.loads(only_early)["jobs"][0]["functions"]
                 if row["call"] not in ("MPI_Init", "MPI_Finalize")]
        assert not [row for row in figures["waits"] if row["call"] == "MPI_Test"]
        assert early["mpi"] == approx(sum(row["total"] for row in calls), abs=1e-6)
        return
    delay = figures["delays"][0]
    assert (delay["rank"], delay["after"]["call"]) == (0, "MPI_Barrier")
    assert delay["after"]["file"].endswith("late_rank.c") and delay["before"]["line"] > delay["after"]["line"]
    assert delay["seconds"] == approx(0.5, rel=0.4) and early["mpi"] >= delay["seconds"]
