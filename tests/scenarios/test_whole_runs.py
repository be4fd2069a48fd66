"""A profile covers the whole run, whatever part of it the timeline holds."""

import json
import random
import time

import pytest

from harness import line_of, wait_until

pytestmark = pytest.mark.any_mpi

SOURCE = "timeline/whole_run.c"
STEPS = 3000
PROFILE = {"MPITRACE_MODE": "profile"}
BOUNDS = {"profile mode": PROFILE, "size bound": {"MPITRACE_MAX_SIZE": "400K"},
          "least size": {"MPITRACE_MAX_SIZE": "64K"}}
EACH_BOUND = pytest.mark.parametrize("env", BOUNDS.values(), ids=BOUNDS)


def profile_of(mpi, job):
    result = mpi.mpitrace("profile", "--format", "json", job.folder)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)["jobs"][0]


def name_of(row):
    return row.get("call") or row["name"]


def counts(profile):
    keys = ("calls", "sent", "received", "moved")
    return {(table, name_of(row), row.get("line")): [row.get(key) for key in keys]
            for table in ("functions", "call_sites", "callbacks", "regions") for row in profile[table]}


def named(rows, name):
    [row] = [row for row in rows if name_of(row) == name]
    return row


def after_the_pause(profile):
    [row] = [row for row in profile["call_sites"] if row["line"] == line_of(SOURCE, "after the pause")]
    return row


@pytest.fixture(scope="module")
def full(mpi):
    return profile_of(mpi, mpi.run(SOURCE, "finalize", STEPS))


@EACH_BOUND
def test_the_totals_are_those_of_a_whole_timeline(mpi, full, env):
    job = mpi.run(SOURCE, "finalize", STEPS, env=env)
    job.assert_findings()
    job.validate(matched=False)
    assert job.count_calls()[0, "MPI_Sendrecv"] < STEPS / 2

    profile = profile_of(mpi, job)
    assert counts(profile) == counts(full)
    assert named(profile["functions"], "MPI_Sendrecv")["received"] == 2 * STEPS * 12
    assert profile["run_time"] > 0.3 and after_the_pause(profile)["max"] > 0.2
    whole, step = named(profile["regions"], "all"), named(profile["regions"], "step")
    assert step["in_mpi"] < step["total"] < whole["total"] <= sum(rank["run"] for rank in profile["ranks"])
    assert whole["in_mpi"] > step["in_mpi"] + 0.2
    bounds = ("MPI_Init", "MPI_Finalize")
    in_run = sum(row["total"] for row in profile["functions"] if row["call"] not in bounds)
    assert sum(rank["mpi"] for rank in profile["ranks"]) == pytest.approx(in_run, rel=0.02)
    [totals, causes] = [note for note in profile["caveats"] if "timeline" in note]
    assert "cover all of it" in totals and "critical path" in causes


@EACH_BOUND
def test_every_thread_is_summed(mpi, env):
    job = mpi.run(SOURCE, "threads", ranks=1, env=env)
    assert job.report.status == 0
    job.validate(matched=False)
    functions = profile_of(mpi, job)["functions"]
    assert [named(functions, "MPI_Sendrecv")[key] for key in ("calls", "received")] == [30_000, 120_000]
    assert [named(functions, "MPI_Irecv")[key] for key in ("calls", "received")] == [4, 16]


@EACH_BOUND
def test_calls_that_are_left_out_do_not_disturb_the_sums(mpi, env):
    job = mpi.run(SOURCE, "finalize", STEPS, env={**env, "MPITRACE_EXCLUDE": "request,collective"})
    job.assert_findings()
    job.validate(matched=False)
    profile = profile_of(mpi, job)
    assert named(profile["functions"], "MPI_Sendrecv")["calls"] == 2 * STEPS
    assert "MPI_Waitall" not in {row["call"] for row in profile["functions"]}


def test_profile_mode_keeps_the_last_calls_and_does_not_grow(mpi):
    short, long = (mpi.run(SOURCE, "finalize", steps, env={**PROFILE, "MPITRACE_CONVERT": "later"})
                   for steps in (STEPS, 10 * STEPS))
    assert long.size <= short.size * 1.5 and long.size < 2 * 4_000_000
    assert long.report.status == 1 and long.messages == []
    assert "unmatched-send" in mpi.mpitrace("check", long.folder).stdout
    calls = long.archive.calls(rank=0)
    assert len(calls) > 1000 and calls[-1].name == "MPI_Finalize"


@EACH_BOUND
def test_a_hang_is_still_explained(mpi, env):
    with mpi.start(SOURCE, "hang", STEPS, env=env) as job:
        wait_until(lambda: job.stdout.count("hanging") == 2)
        wait_until(lambda: mpi.mpitrace("status", job.folder).stdout.count("tag 77") == 2)
    wait_until(lambda: mpi.mpitrace("recover", job.folder).status == 0)
    assert "receive from rank 1, tag 77" in mpi.mpitrace("check", job.folder).stdout
    functions = profile_of(mpi, job)["functions"]
    assert [named(functions, name)["calls"] for name in ("MPI_Sendrecv", "MPI_Recv")] == [2 * STEPS, 2]


@pytest.mark.parametrize("env", [{}, PROFILE], ids=["full", "profile mode"])
def test_a_call_that_never_returned_counts(mpi, env):
    profile = profile_of(mpi, mpi.run(SOURCE, "abort", 10, env=env, status=None))
    assert after_the_pause(profile)["total"] > 0.2
    assert profile["ranks"][0]["mpi"] > 0.2


@EACH_BOUND
def test_a_kill_loses_no_call_and_counts_none_twice(mpi, pytestconfig, env):
    draw = random.Random(1)
    for _ in range(pytestconfig.getoption("kill_rounds")):
        with mpi.start(SOURCE, "endless", ranks=None, env=env) as job:
            progress = job.cwd / "progress"
            wait_until(lambda: progress.exists() and int.from_bytes(progress.read_bytes(), "little") > 20_000)
            time.sleep(draw.random() / 50)
        wait_until(lambda: mpi.mpitrace("recover", job.folder).status == 0)
        done = int.from_bytes(progress.read_bytes(), "little")
        row = named(profile_of(mpi, job)["functions"], "MPI_Sendrecv")
        assert row["calls"] in (done, done + 1) and row["received"] in (4 * done, 4 * done + 4)
