"""Calls whose order only luck lets pass: potential deadlocks, early ready sends and races."""

import pytest

from harness import line_of
from harness.build import output_of

PROGRAM = "check/orders.c"


def run_wrong(mpi):
    if mpi.build.has("mpich3"):
        pytest.skip("mpich3 buffers no message from a rank to itself, and hangs untraced too")
    return mpi.run(PROGRAM, "wrong", ranks=3)


@pytest.fixture(scope="module")
def wrong(mpi):
    return run_wrong(mpi)


@pytest.mark.core
@pytest.mark.sanitize
def test_legal_look_alikes_are_clean(mpi):
    report = mpi.run(PROGRAM, "legal", ranks=3).check("--strict", "--races")
    assert (report.findings, report.status) == ([], 0)


@pytest.mark.sanitize
def test_each_mistake_is_one_finding(wrong):
    wrong.assert_findings("wrong")
    assert (wrong.report.status, wrong.check("--strict").status) == (0, 1)


def test_a_potential_deadlock_shows_its_cycle(wrong):
    ring = wrong.report.only(count=15)
    assert (ring["cycle"], ring["ranks"]) == ([0, 1, 2], [0, 1, 2])
    assert line_of(PROGRAM, "the request of the cycle") in [
        note["line"] for note in wrong.report.only(call="MPI_Wait")["notes"]]
    assert [note["text"] for note in wrong.report.only(call="MPI_Bcast")["notes"]] == [
        "rank 0 may wait for rank 1 (collective 6 on MPI_COMM_WORLD)",
        "rank 1 waits for rank 0 (receive from rank 0, tag 6, on MPI_COMM_WORLD)"]


def test_an_early_ready_send_names_its_receive(wrong):
    [note] = wrong.report.only(rule="ready-send-early")["notes"]
    assert note["line"] == line_of(PROGRAM, "the late receive")


def test_a_race_is_shown_on_request_and_fails_only_by_name(mpi):
    job = mpi.run(PROGRAM, "race", ranks=3)
    assert job.check("--strict").findings == []
    report = job.check("--strict", "--races")
    assert dict(report.counts) == {("message-race", "orders.c", line_of(PROGRAM, "// a wildcard")): 1}
    assert sorted(note["text"][-14:] for note in report.findings[0]["notes"]) == ["rank 1, tag 20",
                                                                                  "rank 2, tag 20"]
    assert (report.status, job.check("--races", "--fail-on", "message-race").status) == (0, 1)
    assert "1 warning" in mpi.mpitrace("report", "--races", job.folder, cwd=job.cwd).stderr


@pytest.mark.needs("openmpi4")
def test_several_processes_find_the_same(mpi, build, wrong):
    analyzer = build.folder / "bin/mpitrace-mpi"
    if not analyzer.exists():
        pytest.skip("this build has no mpitrace-mpi")
    shared = mpi.run(analyzer, "check", "--races", wrong.folder, ranks=2, traced=False, cwd=wrong.cwd,
                     env={"NO_COLOR": 1})
    assert shared.stdout == mpi.mpitrace("check", "--races", wrong.folder, cwd=wrong.cwd).stdout


def test_findings_across_ranks_are_marked_once_and_leave_the_archive_whole(mpi):
    job = run_wrong(mpi)
    assert "potential-deadlock" not in output_of("otf2-marker", job.anchor)
    first = job.check("--mark")
    marked = output_of("otf2-marker", job.anchor)
    assert "ready-send-early" in marked and "rank 0 may wait for rank 1" in marked
    assert (job.check("--mark").json, output_of("otf2-marker", job.anchor)) == (first.json, marked)
    job.validate(matched=False)
    job.check("--mark", "--ignore", "all")
    assert "ready-send-early" not in output_of("otf2-marker", job.anchor)


def test_marking_a_suite_leaves_alone_the_jobs_that_get_no_marker(mpi):
    wrong, clean = [run_wrong(mpi) for _ in range(5)], mpi.run("failures/starts.c", "plain")
    wrong[-1].check("--mark")
    files = [job.folder / "traces.marker" for job in (wrong[-1], clean)]
    before = [(file.stat().st_ino, file.read_bytes()) for file in files]
    # The first four jobs supply all the examples.
    assert mpi.check("--mark", *(job.folder for job in [*wrong, clean])).status == 0
    assert [(file.stat().st_ino, file.read_bytes()) for file in files] == before


def test_markers_that_find_no_room_leave_the_archive_as_it_was(mpi):
    job = run_wrong(mpi)
    before = {path: path.read_bytes() for path in job.folder.rglob("*") if path.is_file()}
    # The limit would stop the report too, since the harness keeps stdout in a file.
    result = mpi.mpitrace("check", "--mark", "-o/dev/null", job.folder, prefix=["prlimit", "--fsize=1000"])
    assert result.status == 0 and "the findings were not marked" in result.stderr
    assert {path: path.read_bytes() for path in job.folder.rglob("*") if path.is_file()} == before
