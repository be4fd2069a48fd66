"""Delays, the critical path and stretches: exact on archives with fixed timestamps, in milliseconds."""

import json

import pytest
from otf2.enums import CollectiveOp
from pytest import approx

import test_profile
from harness import PROGRAMS, require
from test_profile import NO_ROOT, got, irecv, recv, send

profile = test_profile.profile
pytestmark = [pytest.mark.any_mpi, pytest.mark.sanitize]


def barrier(start, end, comm=...):
    return "MPI_Barrier", start, end, ("mpi_collective_end", CollectiveOp.BARRIER, comm, NO_ROOT, 0, 0)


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


def test_a_delay_is_traced_through_nested_communicators(profile):
    # Rank 3 holds up its pair; rank 2 then holds up the leaders, and rank 0 its own pair.
    ranks = [[barrier(10, 11, "low"), barrier(12, 73, "leaders"), barrier(74, 75, "low"), finalize(76)],
             [barrier(10, 11, "low"), barrier(13, 75, "low"), finalize(77)],
             [barrier(10, 71, "high"), barrier(72, 73, "leaders"), finalize(74)],
             [barrier(70, 71, "high"), finalize(72)]]
    figures = profile(ranks, comms={"low": [0, 1], "high": [2, 3], "leaders": [0, 2]})
    assert delays(figures)[0] == (3, "Init", "Barrier", 180, 60)
    assert path(figures) == {3: 70, 2: 2, 0: 2, 1: 3}
    assert [(row["name"], row["members"], row["collectives"], round(1000 * row["total"]))
            for row in figures["communicators"]] == [
        ("low", "ranks 0-1", 4, 65), ("high", "ranks 2-3", 2, 62), ("leaders", "ranks 0, 2", 2, 62)]


def test_a_stretch_names_the_region_that_holds_it(mpi):
    job = mpi.run("profile/stretches.c", ranks=1)
    figures, = json.loads(mpi.mpitrace("profile", "--format=json", job.folder).stdout)["jobs"]
    assert {(row["after"]["function"], row["before"]["function"]): row["within"]
            for row in figures["stretches"] if row["total"] > 0.009}.items() >= {
        ("scatter", "gather"): "step", ("gather", "main"): "main", ("main", "main"): "output"}.items()


IDEAL = {
    "ranks that take turns": (
        [[send(1, 40, 41), recv(1, 41, 100), finalize(100)],
         [recv(0, 0, 50), send(0, 90, 91), finalize(91)]], 80),
    "ranks that work side by side": (
        [[send(1, 40, 41), recv(1, 41, 100), finalize(100)],
         [send(0, 40, 41), recv(0, 41, 100), finalize(100)]], 40),
    "a wait that only the ideal network shows": (
        [[send(1, 30, 31)], [("MPI_Comm_dup", 0, 60), recv(0, 65, 66), finalize(100)]], 64),
    "a send that waited for its receive": (
        [[send(1, 10, 50), finalize(100)], [recv(0, 30, 50), finalize(50)]], 80),
    "a collective needs the one that is ideally last": (
        [[("MPI_Comm_dup", 0, 50), barrier(60, 70), finalize(100)], [barrier(40, 70), finalize(70)]], 70),
}


@pytest.mark.parametrize("case", IDEAL)
def test_the_ideal_network(profile, case):
    ranks, ideal = IDEAL[case]
    figures = profile(ranks)
    most_useful = max(rank["useful"] for rank in figures["ranks"])
    keys = "ideal_run_time", "transfer_efficiency", "serialisation_efficiency"
    assert [figures[key] for key in keys] == approx([ideal / 1000, ideal / 100, 1000 * most_useful / ideal])


@pytest.mark.needs("openmpi4")
def test_lammps_is_held_up_by_the_forces_of_its_loaded_rank(mpi):
    job = mpi.run(require("lmp"), "-in", PROGRAMS / "profile/uneven.lammps")
    figures, = json.loads(mpi.mpitrace("profile", "--format=json", job.folder).stdout)["jobs"]
    delay = figures["delays"][0]
    # LAMMPS computes forces after it has sent positions out, and before it sends forces back.
    assert delay["rank"] == 0 and "Verlet::run" in delay["within"]
    assert "forward_comm" in delay["after"]["stack"][0]["function"]
    assert "reverse_comm" in delay["before"]["stack"][0]["function"]
    told = next(row["text"] for row in figures["highlights"] if row["text"].startswith("Rank 0 spends"))
    assert "forward_comm" in told and "reverse_comm" in told


@pytest.mark.parametrize("way", ["wait", "spin", "work", "fence"])
def test_a_spin_is_waiting_and_a_loop_that_works_is_not(mpi, build, way):
    if build.sanitize:
        pytest.skip("a sanitized library is too slow for polls to make a spin")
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
