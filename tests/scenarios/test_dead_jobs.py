"""However a job ends, no recorded call is lost and the verdict is never clean."""

import os
import random
import shutil
import signal
import struct
import time
from itertools import chain

import pytest

from harness import WITHOUT_PRIVILEGE, Archive, line_of, validate, wait_until
from harness.archive import count_calls, read_ranks

DYING, WORKER = "failures/dying.c", "failures/worker.c"


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def recover(mpi, folder):
    result = mpi.mpitrace("recover", folder)
    assert result.status == 0, result.stderr
    assert not (folder / "journal").exists()


def assert_nothing_lost(job, mpi, ending, last_call):
    recover(mpi, job.folder)
    job.validate(matched=False)
    archive = job.archive
    assert [archive.count("MPI_Wait", rank=rank) for rank in (0, 1)] == [500, 500]
    waiting, last = archive.calls(rank=0)[-1], archive.calls(rank=1)[-1]
    assert (waiting.name, waiting.line) == ("MPI_Sendrecv", line_of(DYING, "MPI_Sendrecv"))
    assert waiting.attributes["unfinished"]
    assert (last.name, archive.ranks[1]["ending"]) == (last_call, ending)
    assert len(archive.records("open handle", rank=0)) == 3
    # Rank 0 never had the chance to free its communicators.
    assert not [finding for finding in job.report.errors if 0 in finding["ranks"]]
    rules = {finding["rule"] for finding in job.report.errors}
    assert rules == ({"comm-leak", "missing-finalize"} if ending == "exited" else set())
    assert job.report.status == (1 if rules else 3)
    text = mpi.mpitrace("check", job.folder).stdout
    assert f"dying.c:{waiting.line}" in text and f"dying.c:{line_of(DYING, 'MPI_Comm_dup')}" in text


@pytest.mark.sanitize
@pytest.mark.parametrize("how, endings, last_call", [
    ("abort", ["aborted"], "MPI_Abort"), ("segfault", ["killed"], "MPI_Recv"),
    ("sigkill", ["killed"], "MPI_Recv"),
    # Whether MPI leaves through exit, or through _exit or its launcher, is its own choice.
    ("fatal", ["failed", "killed"], "MPI_Ssend"),
    ("exit", ["exited"], "MPI_Recv"), ("quick-exit", ["killed"], "MPI_Recv")])
def test_a_rank_dies(mpi, how, endings, last_call):
    job = mpi.run(DYING, how, status=None)
    assert job.status != 0
    # On a busy machine MPICH's launcher now and then reports the rank that it has killed, traced or not.
    again = (mpi.run(DYING, how, status=None) for _ in range(2 if mpi.build.has("mpich") else 0))
    assert any(run.status == run.run_untraced().status for run in chain([job], again))
    assert (job.cwd / "result").read_text() == "written\n"
    recover(mpi, job.folder)
    assert job.ranks[1]["ending"] in endings
    assert job.ranks[1].get("exit_status") == {"abort": 7, "exit": 5}.get(how) or how == "fatal"
    assert_nothing_lost(job, mpi, job.ranks[1]["ending"], last_call)


def test_a_time_limit_ends_the_job(mpi):
    with mpi.start(DYING, "stuck") as job:
        wait_until((job.cwd / "stuck").exists)
        job.send_signal(signal.SIGTERM)
        job.wait()
    wait_until(lambda: mpi.mpitrace("recover", job.folder).status == 0 and job.anchor.exists())
    assert_nothing_lost(job, mpi, "killed", "MPI_Recv")


def test_a_running_job_is_left_alone(mpi):
    with mpi.start(DYING, "stuck") as job:
        wait_until((job.cwd / "stuck").exists)
        before = set(job.folder.rglob("*"))
        result = mpi.mpitrace("recover", job.folder)
        assert "running" in result.stdout + result.stderr
        assert job.check().status == 3
        assert set(job.folder.rglob("*")) == before
        (job.cwd / "go").touch()
        assert job.wait().status == 0
    assert job.validate() == 2 * 501
    assert job.report.counts == {("comm-leak", "dying.c", line_of(DYING, "MPI_Comm_dup")): 6}


def test_an_exit_without_finalize(mpi):
    job = mpi.run(WORKER, 100, "no-finalize", ranks=1, status=None)
    assert job.status == job.run_untraced().status
    assert [finding["rule"] for finding in job.report.findings] == ["missing-finalize"]
    assert job.validate() == 100


@pytest.mark.core
@pytest.mark.needs("mpich")
def test_a_rank_that_deserts_its_peers_under_hydra_is_not_converted(mpi):
    # If the converter took its place, Hydra 5 would now and then overlook its end, and the job would hang.
    job = mpi.run(DYING, "exit", status=None)
    assert not list(job.folder.rglob("*.evt"))
    assert_nothing_lost(job, mpi, "exited", "MPI_Recv")


def test_one_rank_fails_while_the_others_still_write(mpi):
    job = mpi.run(WORKER, 30_000, "one-fails", ranks=3, status=9)
    assert job.stdout.startswith(f"total {3 * sum(range(30_000))}\n")
    assert (job.cwd / "unflushed").read_text() == "the last words"
    recover(mpi, job.folder)
    calls = job.count_calls()
    assert [calls[rank, "MPI_Wait"] for rank in range(3)] == [30_000] * 3
    assert job.ranks[1]["exit_status"] == 9 and job.report.errors == []


@pytest.fixture(scope="module")
def kill_at(build):
    return build.compile("failures/kill_at.c", compiler="cc", flags=["-shared", "-fPIC"])


@pytest.mark.parametrize("operation", [1, 2, 4])
def test_a_kill_during_the_final_conversion(mpi, build, kill_at, operation):
    job = mpi.run(WORKER, 1000, ranks=1,
                  env={"LD_PRELOAD": f"{build.library}:{kill_at}", "KILL_AT": operation})
    assert job.stdout.startswith("total 499500\n")
    assert not job.anchor.exists()
    assert job.report.status == 0  # The journal has its end record, so the rank was seen whole.
    assert job.validate() == 1000


def test_a_converter_that_is_killed_in_the_place_of_the_program_keeps_its_status(mpi, build, kill_at):
    job = mpi.run("failures/exits.c", "main", "idle", ranks=1, status=4,
                  env={"LD_PRELOAD": f"{build.library}:{kill_at}", "KILL_AT": 1})
    assert not job.anchor.exists()
    job.assert_findings()


@pytest.mark.any_mpi
class TestRecovery:
    @pytest.fixture(scope="class")
    def dead(self, mpi):
        return mpi.run(DYING, "sigkill", status=None).folder

    @pytest.fixture
    def folder(self, dead, tmp_path):
        assert (dead / "journal").is_dir() and not (dead / "traces.otf2").exists()
        return shutil.copytree(dead, tmp_path / "job", symlinks=True)

    def test_it_can_be_repeated(self, mpi, folder):
        recover(mpi, folder)
        before = files_of(folder)
        recover(mpi, folder)
        assert files_of(folder) == before

    def test_check_recovers_by_itself(self, mpi, folder):
        assert mpi.check(folder).status == 3
        assert Archive(folder / "traces.otf2").count("MPI_Wait") == 1000

    def test_it_can_be_interrupted_at_any_file_operation(self, mpi, dead, tmp_path, kill_at):
        for operation in range(1, 200):
            folder = shutil.copytree(dead, tmp_path / str(operation), symlinks=True)
            if mpi.mpitrace("recover", folder, env={"LD_PRELOAD": kill_at, "KILL_AT": operation}).status == 0:
                break
            assert mpi.mpitrace("recover", folder).status == 0, operation
            calls = count_calls(folder / "traces.otf2")
            assert (calls[0, "MPI_Wait"], calls[1, "MPI_Wait"]) == (500, 500), operation
            assert [rank["ending"] for rank in read_ranks(folder / "traces.otf2").values()] == ["killed"] * 2
            assert mpi.check(folder).status == 3, operation
        assert 10 < operation < 199

    def test_a_read_only_folder_is_read_through_a_scratch_place(self, mpi, folder, tmp_path):
        before = files_of(folder)
        for path in [folder, *folder.rglob("*")]:
            if not path.is_symlink():
                path.chmod(0o555)
        scratch = tmp_path / "scratch"
        scratch.mkdir()
        result = mpi.mpitrace("check", folder, prefix=WITHOUT_PRIVILEGE, env={"TMPDIR": scratch})
        assert result.status == 3 and f"dying.c:{line_of(DYING, 'MPI_Sendrecv')}" in result.stdout
        assert files_of(folder) == before and list(scratch.iterdir()) == []


@pytest.mark.any_mpi
def test_conversion_can_be_left_to_recover(mpi):
    job = mpi.run(WORKER, 100, env={"MPITRACE_CONVERT": "later"})
    assert (job.folder / "journal").is_dir() and not job.anchor.exists()
    recover(mpi, job.folder)
    assert job.validate() == 200 and job.report.status == 0


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("kill_rounds")))


@pytest.mark.sanitize
@pytest.mark.threads
def test_a_kill_at_a_random_moment_loses_no_call(mpi, tmp_path, seed):
    chance = random.Random(seed)
    threads, victim, rounds = (1, 3, 2)[seed % 3], chance.randrange(2), int(10 ** chance.uniform(1, 4))
    for rank in (0, 1):
        (tmp_path / f"count-{rank}").write_bytes(bytes(4096))

    def progress(rank):
        pid, *counts = struct.unpack_from(f"{1 + threads}Q", (tmp_path / f"count-{rank}").read_bytes())
        return pid, sum(counts)

    with mpi.start("failures/counted.c", threads, cwd=tmp_path) as job:
        wait_until(lambda: progress(victim)[1] >= rounds and progress(1 - victim)[0])
        time.sleep(chance.uniform(0, 0.002))
        for rank in (victim, 1 - victim):
            os.kill(progress(rank)[0], signal.SIGKILL)
        job.wait()

    recover(mpi, job.folder)
    validate(job.anchor, matched=False)
    calls = job.count_calls()
    for rank in (0, 1):
        returned = progress(rank)[1]
        for name in ("MPI_Isend", "MPI_Recv", "MPI_Wait"):
            assert returned <= calls[rank, name] <= returned + threads
    assert (job.report.status, job.report.errors) == (3, [])
