"""Causes that are not load: exact with fixed timestamps, in milliseconds, and found in real jobs."""

import json

import pytest

import test_profile
from harness import line_of
from test_delays import barrier, delays, finalize
from test_profile import irecv, recv, send, waits

profile = test_profile.profile
pytestmark = [pytest.mark.any_mpi, pytest.mark.sanitize]
LONG = 100_000


def causes(figures):
    return [(row["kind"], row["rank"], row["call"], row["count"], round(1000 * row["gain"]))
            for row in figures["other_causes"]]


def overlapped_send(size=LONG, received=104):
    """Rank 0 works for 100 ms after it has started a send, and rank 1 as long after it has received."""
    end = received + 100
    return [[("MPI_Isend", 2, 2, ("mpi_isend", 1, ..., 0, size, 1)),
             ("MPI_Wait", 102, max(received, 103), ("mpi_isend_complete", 1)),
             barrier(max(received, 103), end + 1), finalize(end + 1)],
            [("MPI_Recv", 1, received, ("mpi_recv", 0, ..., 0, size)),
             barrier(end, end + 1), finalize(end + 1)]]


def test_a_stalled_transfer_is_blamed_and_not_its_victim(profile):
    figures = profile(overlapped_send())
    assert causes(figures) == [("stalled-transfer", 0, "MPI_Isend", 1, 100)]
    assert ("stalled-transfer", "MPI_Recv", 100, 0, "MPI_Wait") in waits(figures)
    assert [delay for delay in delays(figures) if delay[0] == 1] == []
    assert [(row["overlapped"], row["stalled"]) for row in figures["requests"]] == [(0, 0.1)]
    first = figures["highlights"][0]
    assert first["text"] == (
        "1 transfer of MPI_Isend stood still for 100 ms and held up MPI_Recv, because rank 0 stayed outside "
        "MPI until MPI_Wait; without that the job would take about 105 ms, not 205 ms")
    assert "MPI_Test" in first["fix"]


def test_a_receiver_that_stays_away_stalls_a_send(profile):
    figures = profile([[("MPI_Send", 5, 62, ("mpi_send", 1, ..., 0, LONG)), finalize(100)],
                       [irecv(1, 1), ("MPI_Wait", 60, 62, ("mpi_irecv", 0, ..., 0, LONG, 1)), finalize(62)]])
    assert causes(figures) == [("stalled-transfer", 1, "MPI_Irecv", 1, 40)]
    assert waits(figures) == [("stalled-transfer", "MPI_Send", 55, 1, "MPI_Wait")]


@pytest.mark.parametrize("ranks", [
    overlapped_send(received=50), overlapped_send(size=500_000_000), overlapped_send(received=300),
    overlapped_send(size=100)], ids=["it moved", "it is that long", "it went on", "it needs no answer"])
def test_a_transfer_that_may_have_moved_has_not_stalled(profile, ranks):
    figures = profile(ranks)
    assert causes(figures) == []
    assert [(row["overlapped"], row["stalled"]) for row in figures["requests"]] == [(0.1, 0)]


def test_a_call_that_waits_for_a_late_sender_has_not_stalled_on_another(profile):
    both = ("mpi_irecv", 0, ..., 0, LONG, 1), ("mpi_irecv", 2, ..., 0, 8, 2)
    figures = profile([overlapped_send()[0][:2], [irecv(1, 1), irecv(2, 1), ("MPI_Waitall", 3, 111, *both)],
                       [send(1, 110, 110)]])
    assert waits(figures) == [("late-sender", "MPI_Waitall", 107, 2, "MPI_Send")]


def stream(count, start, gap=1):
    return range(start, start + gap * count, gap)


@pytest.mark.parametrize("lag, expected", [(1500, [("backlog", 1, "MPI_Ssend", 1500, 0)]), (900, [])])
def test_a_backlog_is_told_by_its_peak_and_its_site(profile, lag, expected):
    sends = [send(1, at, at, "MPI_Ssend" if at > 300 else "MPI_Send") for at in stream(2000, 1)]
    figures = profile([sends, [recv(0, at, at) for at in stream(2000, 1 + lag)]])
    assert causes(figures) == expected
    assert [row["bytes"] for row in figures["other_causes"]] == [8 * 1500] * len(expected)


def test_tiny_messages_in_a_row_could_be_one(profile):
    figures = profile([[send(1, at, at + 1) for at in stream(1200, 0)],
                       [recv(0, at, at + 1) for at in stream(1200, 0)]])
    assert causes(figures) == [("tiny-messages", 0, "MPI_Send", 1200, 1199)]
    assert figures["highlights"][0]["text"] == (
        "Rank 0 sends 1200 messages of 8 B on average to rank 1, 1200 in a row, by MPI_Send")


def test_tiny_messages_that_answer_each_other_could_not(profile):
    turns = stream(1200, 0, 2)
    figures = profile([[call for at in turns for call in (send(1, at, at + 1), recv(1, at + 1, at + 2))],
                       [call for at in turns for call in (recv(0, at, at + 1), send(0, at + 1, at + 2))]])
    assert causes(figures) == []


def real_profile(mpi, case):
    job = mpi.run("profile/hindered.c", case, env={"OMPI_MCA_mpi_yield_when_idle": 0})
    return json.loads(mpi.mpitrace("profile", "--format=json", job.folder).stdout)["jobs"][0]


@pytest.mark.needs("openmpi4")
def test_a_real_stall(mpi):
    figures = real_profile(mpi, "stall")
    stall, = (row for row in figures["other_causes"] if row["kind"] == "stalled-transfer")
    assert (stall["rank"], stall["line"]) == (0, line_of("profile/hindered.c", "MPI_Start"))
    request, = figures["requests"]
    assert request["call"] == "MPI_Send_init" and request["stalled"] > 0.2 > request["overlapped"]


@pytest.mark.needs("openmpi4")
def test_real_ranks_on_one_core(mpi):
    texts = [row["text"] for row in real_profile(mpi, "core")["highlights"]]
    assert any(text.startswith("Ranks 0-1 share core ") for text in texts)
    assert not any("coming late" in text for text in texts)
