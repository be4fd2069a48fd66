"""A bad environment costs the trace and never the job; an odd one costs nothing."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import WITHOUT_PRIVILEGE, Process

WORKER = "failures/worker.c"


def work(mpi, steps, *quirk, ranks=2, **options):
    job = mpi.run(WORKER, steps, *quirk, ranks=ranks, **options)
    assert job.stdout == f"total {(ranks or 1) * sum(range(steps))}\n"
    return job


def assert_whole(job, steps, ranks=2):
    assert job.messages == []
    assert job.validate() == ranks * steps
    assert job.report.status == 0


def assert_one_message(job, *causes):
    [message] = job.messages
    assert all(cause in message for cause in causes), message


def test_an_unwritable_folder(mpi, build, tmp_path):
    tmp_path.chmod(0o555)
    job = work(mpi, 10, env={"MPITRACE_DIR": tmp_path / "out"}, launcher=[*WITHOUT_PRIVILEGE, build.mpirun])
    assert_one_message(job, str(tmp_path), "Permission denied")
    assert mpi.mpitrace("check", job.out).status == 2


@pytest.mark.sanitize
def test_a_file_in_the_place_of_the_folder(mpi, tmp_path):
    (tmp_path / "mpitrace-out").write_text("mine")
    assert_one_message(work(mpi, 10, cwd=tmp_path), "mpitrace-out")
    assert (tmp_path / "mpitrace-out").read_text() == "mine"


@pytest.mark.sanitize
@pytest.mark.parametrize("size, statuses", [("8k", (2, 3)), ("3m", (3,))], ids=["at the start", "halfway"])
def test_a_full_disk(mpi, build, tmp_path, size, statuses):
    private = ["unshare", "--map-root-user", "--mount"]
    (tmp_path / "disk").mkdir()
    if subprocess.run([*private, "mount", "-t", "tmpfs", "none", tmp_path / "disk"]).returncode != 0:
        pytest.skip("this user may not mount a small file system in a namespace of its own")
    script = f'mount -t tmpfs -o size={size} none disk && "$@" && cp -a disk kept'
    job = work(mpi, 100_000, ranks=1, cwd=tmp_path, env={"MPITRACE_DIR": "disk"},
               launcher=[*private, "sh", "-c", script, "sh", build.mpirun])
    assert_one_message(job, "No space left")
    assert mpi.mpitrace("check", tmp_path / "kept").status in statuses


@pytest.mark.sanitize
def test_a_file_size_limit(mpi):
    job = work(mpi, 100_000, "file-size", ranks=1)
    assert_one_message(job, "File too large")
    assert job.report.verdict == "inconclusive" and job.ranks[0]["ending"] == "cut-short"
    assert job.validate(matched=False) > 0


def test_a_file_size_limit_that_only_the_archive_meets(mpi):
    job = work(mpi, 6000, "file-size", ranks=1)
    assert_one_message(job, "too large", "mpitrace recover")
    assert job.report.status == 0 and job.validate() == 6000


def test_no_descriptor_is_left(mpi):
    job = work(mpi, 30_000, "descriptors", ranks=1)
    if job.messages:
        assert_one_message(job, "Too many open files")
    assert job.report.errors == []
    assert (job.report.status == 0) == (job.count_calls()[0, "MPI_Finalize"] == 1)
    assert job.report.status == 0 or job.messages


def test_no_memory_is_left(mpi):
    job = work(mpi, 1000, "memory", ranks=1)
    assert_one_message(job, "memory")
    assert (job.report.verdict, job.report.findings) == ("inconclusive", [])
    assert job.ranks[0]["ending"] == "cut-short"


@pytest.mark.any_mpi
def test_an_earlier_job_does_not_pass_for_one_that_stops_before_mpi_starts(mpi):
    earlier = work(mpi, 10, ranks=1)
    assert_one_message(work(mpi, 10, "early-memory", ranks=1, cwd=earlier.cwd), "memory")
    assert mpi.mpitrace("check", cwd=earlier.cwd).status == 3


@pytest.mark.any_mpi
def test_a_long_timeline_before_mpi_starts(mpi):
    job = work(mpi, 10, "regions", ranks=1)
    assert_whole(job, 10, ranks=1)
    assert job.count_calls()[0, "early"] == 50_000
    job = work(mpi, 10, "too-many-regions", ranks=1)
    assert_one_message(job, "before MPI was started")
    assert job.report.status == 0 and "8 MiB" in job.ranks[0]["timeline_gaps"]


def test_the_application_closes_every_descriptor(mpi):
    if mpi.run(WORKER, 100, "close-all", ranks=1, traced=False, status=None).status != 0:
        pytest.skip("this MPI needs its descriptors until the process ends")
    job = work(mpi, 100, "close-all", ranks=1)
    assert (job.cwd / "mine").stat().st_size == 0
    assert job.report.errors == [] and job.validate() == 100


@pytest.mark.any_mpi
@pytest.mark.parametrize("name, value", [("MPITRACE_MODE", "fast"), ("MPITRACE_MAX_SIZE", "-3"),
                                         ("MPITRACE_MAX_SIZE", "99999999999999999999G"),
                                         ("MPITRACE_EXCLUDE", "p2p,colective"), ("MPITRACE_CONVERT", "never"),
                                         ("MPITRACE_CLOCK", "sundial"),
                                         ("MPITRACE_BUFFER_DIR", "/dev/null/x")])
def test_an_invalid_setting(mpi, name, value):
    job = work(mpi, 10, env={name: value})
    assert_one_message(job, value.split(",")[-1], *([] if "DIR" in name else [name]))
    assert mpi.mpitrace("check", job.out).status in (2, 3)


def test_a_misspelt_setting_gets_a_warning(mpi):
    job = work(mpi, 10, env={"MPITRACE_MDOE": "leaks"})
    assert_one_message(job, "MPITRACE_MDOE")
    assert job.validate() == 20


@pytest.mark.any_mpi
def test_the_portable_clock_and_buffers_elsewhere(mpi, tmp_path):
    job = work(mpi, 100, env={"MPITRACE_CLOCK": "monotonic", "MPITRACE_BUFFER_DIR": tmp_path})
    assert_whole(job, 100)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.mark.sanitize
def test_odd_paths_chdir_fork_and_system(mpi, tmp_path):
    cwd = tmp_path / "my трасса 追跡"
    cwd.mkdir()
    job = work(mpi, 100, "children", cwd=cwd, env={"MPITRACE_DIR": "résultats 1/%s"})
    assert_whole(job, 100)
    assert list((cwd / "elsewhere").iterdir()) == []


@pytest.mark.sanitize
def test_mpi_in_static_constructors_and_destructors(mpi):
    job = mpi.run("failures/static_destructor.cpp")
    job.assert_findings()
    assert [job.archive.count(name) for name in ("MPI_Comm_free", "MPI_Finalize")] == [4, 2]


def test_mpi_loaded_late_and_unloaded(mpi, build):
    host = build.compile("failures/late_mpi.c", compiler="cc")
    job = mpi.run(host, build.compile(WORKER, flags=["-shared", "-fPIC"]), 10)
    assert job.stdout == "total 90\n"
    assert_whole(job, 10)


def test_no_signal_handler_is_installed(mpi):
    job = mpi.run(WORKER, 1, "handlers", ranks=1)
    assert "signal 15: default 1" in job.stdout
    job.assert_as_untraced()


def test_a_shell_and_a_launcher_are_not_touched(mpi, build, tmp_path):
    env = mpi.environment(LD_PRELOAD=str(build.library), MPITRACE_MODE="invalid", MPITRACE_MDOE="1")
    with Process(["sh", "-c", 'ls && "$0" -n 2 echo hello', build.mpirun], tmp_path, env) as shell:
        result = shell.wait()
    assert (result.status, result.stdout, result.stderr) == (0, "hello\nhello\n", "")
    assert list(tmp_path.iterdir()) == []


def test_jobs_at_once_and_in_turn_get_folders_of_their_own(mpi, tmp_path):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda steps: work(mpi, steps, cwd=tmp_path), [1, 2, 3]))
    last = work(mpi, 4, cwd=tmp_path)
    folders = [path for path in last.out.iterdir() if not path.is_symlink()]
    assert len(folders) == 4 and all((folder / "traces.otf2").exists() for folder in folders)
    assert last.validate() == 8
    assert mpi.check(last.out).status == 0
