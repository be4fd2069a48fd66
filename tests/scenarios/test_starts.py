"""A job that leaves no trace does not pass for the one before it, and is not hidden by the next."""

import re
import shlex
import subprocess
import tempfile

import pytest

from harness import WITHOUT_PRIVILEGE

pytestmark = pytest.mark.any_mpi

STARTS = "failures/starts.c"


@pytest.mark.parametrize("is_first", [True, False], ids=["first", "second"])
def test_a_job_that_dies_inside_init(mpi, tmp_path, is_first):
    if not is_first:
        assert mpi.run(STARTS, "plain", cwd=tmp_path).report.status == 0
    job = mpi.run(STARTS, "killed", cwd=tmp_path, status=None)
    assert job.status not in (0, 99) and job.messages == []
    for path in [[], ["mpitrace-out"], ["mpitrace-out/latest"], ["mpitrace-out/latest/traces.otf2"]]:
        result = mpi.mpitrace("check", *path, cwd=tmp_path)
        assert result.status == 3 and "MPI_Init" in result.stdout, path
    assert mpi.check(cwd=tmp_path).verdict == "inconclusive"

    mpi.run(STARTS, "plain", cwd=tmp_path)
    assert mpi.mpitrace("check", cwd=tmp_path).status == 0
    assert mpi.mpitrace("check", "mpitrace-out", cwd=tmp_path).status == 3
    [left] = (tmp_path / "mpitrace-out").glob("untraced-starts-*")
    left.unlink()
    assert mpi.mpitrace("check", "mpitrace-out", cwd=tmp_path).status == 0


def test_a_suite_in_which_a_job_dies_inside_init(mpi, build, tmp_path):
    launch = shlex.join(map(str, [build.mpirun, "-n", "2", build.compile(STARTS)]))
    suite = f"{launch} plain; {launch} killed; {launch} plain"
    with tempfile.TemporaryDirectory(prefix="mpi", ignore_cleanup_errors=True) as scratch:
        result = mpi.mpitrace("run", "--", "sh", "-c", suite, cwd=tmp_path, env={"TMPDIR": scratch})
    assert result.status == 3 and "in 3 jobs, of which 1 was not seen whole" in result.stdout


def test_jobs_in_containers_of_their_own_have_the_same_process_ids(mpi, build, tmp_path):
    container = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"]
    if subprocess.run([*container, "true"]).returncode != 0:
        pytest.skip("this user may not have a namespace of process ids")
    for how, status in [("killed", None), ("plain", 0)]:
        mpi.run(STARTS, how, cwd=tmp_path, status=status, launcher=[*container, build.mpirun])
    result = mpi.mpitrace("check", "mpitrace-out", cwd=tmp_path)
    assert result.status == 3 and "in 2 jobs, of which 1 was not seen whole" in result.stdout


def test_a_job_that_cannot_write_its_journal(mpi):
    earlier = mpi.run(STARTS, "plain")
    job = mpi.run(STARTS, "plain", cwd=earlier.cwd, env={"MPITRACE_BUFFER_DIR": "/dev/null/x"})
    assert len(job.messages) == 1
    assert mpi.mpitrace("check", cwd=job.cwd).status == 3


def test_where_nothing_can_be_written_the_verdict_names_its_job(mpi, build):
    earlier = mpi.run(STARTS, "plain")
    old = earlier.folder.rename(earlier.out / "20200131-142501.042-starts-5f3a9c01")
    (earlier.out / "latest").unlink()
    (earlier.out / "latest").symlink_to(old.name)
    earlier.out.chmod(0o555)
    job = mpi.run(STARTS, "later", cwd=earlier.cwd, launcher=[*WITHOUT_PRIVILEGE, build.mpirun])
    assert "Permission denied" in job.messages[0]
    verdict = mpi.mpitrace("check", cwd=job.cwd).stdout.splitlines()[-1]
    assert re.fullmatch(r"mpitrace: clean: .* \(\S+/starts (plain|\.\.\.), started \d{4} days ago\)", verdict)


def test_no_file_takes_the_place_of_a_closed_stream(mpi):
    job = mpi.run(STARTS, "closed", ranks=1, env={"MPITRACE_MAX_SIZE": "20M"})
    job.assert_as_untraced()
    assert job.report.status == 0 and job.count_calls()[0, "MPI_Reduce_local"] == 100_000
