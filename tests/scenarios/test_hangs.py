"""A stuck job says what each rank waits for, and is called a deadlock only with proof."""

import contextlib
import json
import signal

import pytest

from harness import PROGRAMS, Process, line_of, wait_until
from harness.build import output_of

HANGS = "check/hangs.c"
one_mpi = pytest.mark.needs("openmpi4")


def buffered_by(*mpis):
    return pytest.mark.not_on(*mpis, which="buffers these sends")


def calls_by_rank(report):
    [job] = report["jobs"]
    return {rank: ending["calls"][0]
            for ending in job["endings"] if ending["calls"] for rank in ending["ranks"]}


@contextlib.contextmanager
def stuck(mpi, case, ranks, computing=0, **options):
    """Yields the job once all ranks but those that compute have been in their last call for a while."""
    def settled():
        result = mpi.mpitrace("status", "--format", "json", job.folder)
        calls = calls_by_rank(json.loads(result.stdout)).values()
        return len(calls) == ranks - computing and all(call["seconds"] > 0.25 for call in calls)

    with mpi.start(HANGS, case, ranks=ranks, **options) as job:
        wait_until(lambda: len(list(job.cwd.glob("ready.*"))) == ranks)
        wait_until(settled)
        yield job


def killed(mpi, case, ranks, computing=0, **options):
    """The job, which got the same findings while it ran as it has now."""
    with stuck(mpi, case, ranks, computing, **options) as job:
        running = job.check()
    wait_until(lambda: mpi.mpitrace("recover", job.folder).status == 0)
    assert job.report.findings == running.findings
    return job


@pytest.mark.parametrize("case, ranks, call, cycle", [
    ("ring", 3, "MPI_Recv", [0, 2, 1]),
    pytest.param("sends", 2, "MPI_Send", [0, 1], marks=buffered_by("intel")),
    ("finalize", 2, "MPI_Recv", [1, 0]),
    ("wildcard", 2, "MPI_Recv", [0, 1]),
    pytest.param("roots", 2, "MPI_Bcast", [0, 1], marks=one_mpi),
    pytest.param("create", 2, "MPI_Comm_create", [1, 0], marks=one_mpi),
    pytest.param("post", 2, "MPI_Win_wait", [0, 1], marks=one_mpi),
    pytest.param("ring", 1, "MPI_Recv", [0], marks=one_mpi),
    pytest.param("waitany", 2, "MPI_Waitany", [0, 1], marks=one_mpi),
    pytest.param("bcast", 2, "MPI_Bcast", [0, 1], marks=one_mpi),
    pytest.param("mismatch", 2, "MPI_Barrier", [0, 1], marks=one_mpi)])
def test_a_deadlock_is_reported_with_its_cycle(mpi, case, ranks, call, cycle):
    report = killed(mpi, case, ranks).report
    finding, *causes = report.findings
    explained = ["collective-mismatch"] if case in ("mismatch", "roots", "create") else []
    assert [cause["rule"] for cause in causes] == explained
    assert (finding["cause"] or {}).get("id") == (explained or [None])[0]
    assert (finding["rule"], finding["call"], finding["cycle"]) == ("deadlock", call, cycle)
    assert (finding["ranks"], report.status) == (sorted(cycle), 1)


@pytest.mark.parametrize("case, ranks, computing, env", [
    ("innocent", 3, 1, {}),
    ("wildcard", 3, 1, {}),
    ("napping thread", 2, 0, {}),
    pytest.param("waitany", 3, 1, {}, marks=one_mpi),
    pytest.param("bcast", 3, 1, {}, marks=one_mpi),
    pytest.param("ring", 2, 0, {"MPITRACE_MODE": "leaks"}, marks=one_mpi)])
def test_no_deadlock_without_proof(mpi, case, ranks, computing, env):
    report = killed(mpi, case, ranks, computing, env=env).report
    assert (report.verdict, report.status, report.findings) == ("inconclusive", 3, [])
    # Where a rank computes, the others need not be stuck at all.
    assert ("likely a deadlock" in str(report.json["jobs"][0]["remarks"])) == (computing == 0)


def watched(mpi, program, *arguments, seconds=1.0):
    """The report of a `run` that is told to end its job, once two ranks have been in a call for that long."""
    def has_waited():
        result = mpi.mpitrace("status", "--format", "json", cwd=cwd)
        calls = calls_by_rank(json.loads(result.stdout)).values()
        return len(calls) == 2 and all(call["seconds"] > seconds for call in calls)

    cwd, scratch = mpi.new_folder(), mpi.new_folder()
    command = [mpi.build.command, "run", "--format", "json=report.json", "--", mpi.build.mpirun, "-n", "2",
               program, *arguments]
    with Process(command, cwd, mpi.environment(OMPI_MCA_btl_vader_backing_directory=str(scratch))) as run:
        wait_until(lambda: len(list(cwd.glob("ready.*"))) == 2)
        wait_until(has_waited)
        run.send_signal(signal.SIGTERM)
        run.wait()
    report = json.loads((cwd / "report.json").read_text())
    assert "deadlock" in output_of("otf2-marker", cwd / report["jobs"][0]["path"] / "traces.otf2")
    return report


@pytest.mark.parametrize("case, seconds", [
    pytest.param("small sends", 1, marks=buffered_by("mpich3", "intel")),
    ("idle thread", 0), ("file", 1), ("fence", 1), ("start", 1), ("lock", 1)])
def test_run_proves_what_a_kill_would_leave_open(mpi, build, case, seconds):
    [finding] = watched(mpi, build.compile(HANGS), case, seconds=seconds)["findings"]
    assert (finding["rule"], finding["cycle"]) == ("deadlock", [0, 1])


@pytest.mark.needs("mpi4py")
@pytest.mark.parametrize("case, call", [("receives", "MPI_Mprobe"), ("raises", "MPI_Barrier")])
def test_mpi4py(mpi, build, case, call):
    report = watched(mpi, build.python, PROGRAMS / "python/hung.py", case, seconds=0.1)
    [deadlock] = [finding for finding in report["findings"] if finding["rule"] == "deadlock"]
    assert (deadlock["call"], deadlock["ranks"]) == (call, [0, 1])


@one_mpi
@pytest.mark.parametrize("case, doubt", [
    ("small sends", "MPI may buffer it"), ("idle thread", "not seen to be idle"), ("polls", "only polls")])
def test_after_a_kill_the_likely_cycle_is_shown_with_its_doubt(mpi, case, doubt):
    with mpi.start(HANGS, case) as job:
        wait_until(lambda: len(list(job.cwd.glob("ready.*"))) == 2)
        if case != "polls":
            wait_until(lambda: mpi.mpitrace("status", job.folder).stdout.count(" s in MPI_") == 2)
    wait_until(lambda: mpi.mpitrace("recover", job.folder).status == 0)
    result = mpi.mpitrace("check", job.folder)
    assert result.status == 3 and doubt in result.stdout
    assert "rank 0 waits for rank 1" in result.stdout and "rank 1 waits for rank 0" in result.stdout


@one_mpi
def test_a_pending_message_that_nearly_fits_is_named(mpi):
    pending = line_of(HANGS, "the pending message")
    finding = killed(mpi, "tag", 2).report.only(rule="deadlock")
    assert (finding["cause"]["id"], finding["notes"][-1]["line"]) == ("other-tag", pending)
    [remark] = killed(mpi, "communicator", 2, computing=1).report.json["jobs"][0]["remarks"]
    assert "pending with another communicator" in remark and remark.endswith(f"hangs.c:{pending}")


@one_mpi
def test_a_deadlock_and_its_cause_read_as_one(mpi):
    with stuck(mpi, "mismatch", 2) as job:
        text = mpi.mpitrace("check", job.folder).stdout
    assert "also: warning: ranks disagree" in text and "cause: the ranks disagree" in text


def test_the_requests_of_a_waitall_are_listed_with_where_they_were_made(mpi):
    job = killed(mpi, "waitall", 2)
    calls = calls_by_rank(job.report.json)
    assert (calls[1]["call"], calls[1]["source"], calls[1]["receive_tag"]) == ("MPI_Recv", 0, "any")
    made = line_of(HANGS, "one too many")
    assert [(r["call"], r["line"], r["source"], r["receive_tag"], r["communicator"])
            for r in calls[0]["requests"]] == 2 * [("MPI_Irecv", made, 1, 21, "MPI_COMM_WORLD")]
    assert job.report.only(rule="deadlock")["call"] == "MPI_Waitall"
    text = mpi.mpitrace("check", job.folder).stdout
    assert f"hangs.c:{made}: receive from rank 1, tag 21, on MPI_COMM_WORLD" in text


def test_a_collective_names_who_never_arrived(mpi):
    job = killed(mpi, "barrier", 3, computing=1)
    barrier = calls_by_rank(job.report.json)[0]
    assert (barrier["line"], barrier["absent_ranks"]) == (line_of(HANGS, "the last barrier"), [1, 2])
    # Slow rank 2 may yet arrive, but rank 1 never will.
    assert job.report.only(rule="deadlock")["ranks"] == [0, 1]
    text = mpi.mpitrace("check", job.folder).stdout
    assert "ranks 1-2 never arrived" in text and "outside MPI; the last call was MPI_Barrier" in text


def test_status_shows_a_running_job_and_leaves_it_alone(mpi):
    with stuck(mpi, "ring", 2) as job:
        files = set(job.folder.rglob("*"))
        scratch = mpi.new_folder()
        result = mpi.mpitrace("status", cwd=job.cwd, env={"TMPDIR": scratch})
        assert job.running and set(job.folder.rglob("*")) == files and not list(scratch.iterdir())
    assert result.status == 0
    assert "rank 0: still running" in result.stdout and "[deadlock]" in result.stdout
    assert "receive from rank 0 (world rank 1), tag 5, on reversed" in result.stdout


@pytest.mark.needs("mpich")
def test_a_job_that_died_of_too_many_communicators_shows_who_held_them(mpi, build):
    job = mpi.run("check/hoarder.c", ranks=1, status=None)
    [report] = job.report.json["jobs"]
    assert [(site["call"], site["count"]) for site in report["open_handles"]] == [
        ("MPI_Comm_dup", build.most_communicators), ("MPI_Info_create", 1)]
    assert (job.report.errors, job.report.status) == ([], 3)
    assert "this run reached that" in mpi.mpitrace("check", job.folder).stdout
