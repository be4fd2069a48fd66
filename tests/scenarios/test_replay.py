"""The replay pairs the messages of real runs as MPI did."""

import json
from collections import defaultdict

import pytest

from harness import expectations
from test_export import export, read_trace_events


@pytest.mark.parametrize("seed", [1, 2])
def test_each_arrow_joins_the_calls_that_the_payload_names(mpi, seed):
    job = mpi.run("timeline/numbered_messages.c", seed, ranks=3)
    _, flows, *_ = read_trace_events(export(mpi, job.folder))
    sent = defaultdict(list)
    for send, _ in sorted(flows, key=lambda flow: flow[0]["ts"]):
        sent[send["pid"]].append(send["ts"])
    drawn = [f"{send['pid'] - 1} {sent[send['pid']].index(send['ts'])}"
             for send, _ in sorted(flows, key=lambda flow: flow[1]["ts"])]
    assert len(drawn) == 120
    assert drawn == job.stdout.splitlines()


def test_a_receive_after_a_matched_probe_waits_for_the_next_message(mpi):
    job = mpi.run("timeline/late_after_probe.c", ranks=2)
    profile, = json.loads(mpi.mpitrace("profile", "--format=json", job.folder).stdout)["jobs"]
    wait, = [row for row in profile["waits"] if row["call"] == "MPI_Recv"]
    assert (wait["kind"], wait["late_call"]) == ("late-sender", "MPI_Ssend")
    slices, *_ = read_trace_events(export(mpi, job.folder))
    starts = {call["name"]: call["ts"] / 1_000_000 for call in slices}
    assert wait["total"] == pytest.approx(float(starts["MPI_Ssend"] - starts["MPI_Recv"]), abs=1e-8)


def test_without_room_for_the_replay_the_leaks_are_still_reported(mpi, tmp_path):
    job = mpi.run("check/unmatched.c", 50000)
    report = mpi.check(job.folder, env={"TMPDIR": str(tmp_path / "missing")})
    assert report.only(rule="request-leak")
    assert "set TMPDIR" in report.json["jobs"][0]["problems"][0]


@pytest.mark.core
def test_a_send_that_was_cancelled_and_freed_is_not_unmatched(mpi):
    job = mpi.run("check/withdrawn_send.c", ranks=2, status=None)
    assert job.report.counts == expectations("check/withdrawn_send.c")
    assert job.report.status == (0 if job.run_untraced().status == 0 else 3)  # MPICH 5 aborts for it.
