"""Synthetic jobs on hosts whose clocks are wrong by known amounts. Their ticks are nanoseconds."""

import pytest

from harness.synthetic import call_times, synthetic_job, transit_times

pytestmark = pytest.mark.any_mpi

LATENCY = 2000
# Ten seconds, in which 200 parts in a million are a thousand latencies.
JOB = {"ranks": 8, "ranks_per_host": 2, "steps": 200, "step_us": 50_000}
FAULTS = {
    "skew": {"skew_us": 3_000_000},
    "a day of skew": {"skew_us": 86_400_000_000},
    "drift": {"drift_ppm": 200},
    "both": {"skew_us": 3_000_000, "drift_ppm": 200},
}
SHAPES = [{}, {"steps": 1}, {"ranks": 2, "ranks_per_host": 1},
          {"ranks": 48, "ranks_per_host": 1, "steps": 40},
          {"ranks": 4, "steps": 2000, "step_us": 5000}]


def largest_error(mpi, job, faults):
    """Against the same job on one host."""
    true = call_times(synthetic_job(mpi, **{**job, "ranks_per_host": job["ranks"]}))
    corrected = call_times(synthetic_job(mpi, **job, **faults))
    return max(abs(a - b) for (_, a), (_, b) in zip(true, corrected, strict=True))


@pytest.mark.parametrize("fault", FAULTS)
def test_every_call_gets_its_true_time(mpi, fault):
    assert largest_error(mpi, JOB, FAULTS[fault]) < LATENCY


def test_collectives_alone_are_enough(mpi):
    assert largest_error(mpi, {**JOB, "messages": 0}, FAULTS["both"]) < 2 * LATENCY


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("collectives", [0, 1])
def test_messages_arrive_after_they_were_sent(mpi, shape, collectives):
    job = {**JOB, **shape, "collectives": collectives}
    transits = transit_times(synthetic_job(mpi, **job, **FAULTS["both"]))
    assert len(transits) == job["ranks"] * job["steps"]
    assert min(transits) >= 0


def test_clocks_that_are_right_stay_right(mpi):
    assert largest_error(mpi, JOB, {}) < LATENCY


def test_without_communication_real_time_decides(mpi):
    silent = {**JOB, "messages": 0, "collectives": 0}
    assert largest_error(mpi, silent, {}) == 0
    assert 100_000 < largest_error(mpi, silent, {"skew_us": 1000}) <= 1_000_000


def test_recover_fits_the_same_clocks(mpi):
    later = synthetic_job(mpi, **JOB, **FAULTS["both"], convert=0)
    assert mpi.mpitrace("recover", later).status == 0
    assert call_times(later) == call_times(synthetic_job(mpi, **JOB, **FAULTS["both"]))


def test_messages_that_still_arrive_early_are_counted(mpi):
    job = synthetic_job(mpi, **JOB, jump_us=1000)
    early = sum(transit < 0 for transit in transit_times(job))
    assert early > 0
    text = " ".join(mpi.mpitrace("profile", job).stdout.split())
    assert f"{early} messages seemed to arrive before being sent" in text
