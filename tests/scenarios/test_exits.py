"""However a program calls exit, it ends as it does untraced, and its archive is there."""

import shutil
import subprocess

import pytest

from harness import require

pytestmark = pytest.mark.any_mpi

EXITS = "failures/exits.c"
ALONE_OR_NOT = pytest.mark.parametrize("thread", [[], ["idle"]], ids=["alone", "with a thread"])


def assert_converted(job):
    assert job.anchor.exists() and not (job.folder / "journal").exists()
    assert (job.cwd / "result").read_text() == "unflushed"
    assert job.messages == []


def run(mpi, *arguments, **options):
    job = mpi.run(EXITS, *arguments, ranks=1, status=4, **options)
    assert_converted(job)
    job.assert_as_untraced()
    job.assert_findings()
    return job


@ALONE_OR_NOT
@pytest.mark.parametrize("where", ["main", "fiber", "thread", "handler", "timer"])
def test_exit_from(mpi, where, thread):
    assert run(mpi, where, *thread).stdout.startswith("last words")


@ALONE_OR_NOT
def test_exit_takes_nothing_from_the_heap(mpi, thread):
    run(mpi, "handler", *thread, flags=["-DLOCKED_HEAP"])


@pytest.mark.parametrize("thread", ["watch", "crash"])
def test_a_thread_does_not_outlive_the_program(mpi, thread):
    run(mpi, "main", thread)


def test_the_status_of_a_rank_that_does_not_finalize(mpi):
    job = mpi.run(EXITS, "unfinalized", "idle", ranks=1, status=4)
    assert_converted(job)
    assert job.run_untraced().status == 4


@ALONE_OR_NOT
def test_every_exit_handler_runs(mpi, build, thread):
    library = build.compile(EXITS, flags=["-DLIBRARY", "-shared", "-fPIC"])
    job = run(mpi, "main", *thread, flags=["-Wl,--no-as-needed", library])
    assert job.stdout == "last words, a destructor\non_exit 4\na handler of no library\n"


def test_coverage_is_written(mpi, tmp_path):
    run(mpi, "main", "idle", flags=["--coverage"], env={"GCOV_PREFIX": "counts"}, cwd=tmp_path)
    assert list((tmp_path / "counts").rglob("*.gcda")) != []


@ALONE_OR_NOT
def test_with_an_auditor(mpi, build, tmp_path, thread):
    subprocess.run(["cc", "-xc", "-", "-shared", "-fPIC", "-o", tmp_path / "auditor.so"], check=True,
                   text=True, input="unsigned la_version(unsigned version) { return version; }")
    job = mpi.run("env", f"LD_AUDIT={tmp_path}/auditor.so", build.compile(EXITS), "main", *thread, ranks=1,
                  status=4)
    assert_converted(job)
    assert job.report.only(rule="datatype-leak")["function"] == "main"


@ALONE_OR_NOT
def test_a_library_that_is_installed_anew_meanwhile(mpi, build, tmp_path, thread):
    shutil.copy(build.library, tmp_path)
    job = mpi.run("env", "LD_PRELOAD=./libmpitrace.so", build.compile(EXITS), "reinstalled", *thread, ranks=1,
                  status=4, traced=False, cwd=tmp_path)
    assert_converted(job)


def test_valgrind_has_the_last_word(mpi, build):
    job = mpi.run(require("valgrind"), "--tool=none", "--stats=yes", build.compile(EXITS), "main", "idle",
                  ranks=1, status=4)
    assert_converted(job)
    assert job.stderr.count("translate:") > 0


def test_a_debugger_sees_the_program_exit(mpi, build):
    job = mpi.run(require("gdb"), "-nx", "-batch", "-ex", "set debuginfod enabled off", "-ex", "run",
                  "--args", build.compile(EXITS), "main", "idle", ranks=1, status=None)
    assert_converted(job)
    assert "exited with code 04" in job.stdout and "executing new program" not in job.stdout


def test_a_sanitizer_has_the_last_word(mpi, build):
    program = build.compile(EXITS, flags=["-fsanitize=address"], sanitize=False)
    with mpi.start(program, "main", "idle", ranks=1, env={"ASAN_OPTIONS": "detect_leaks=0:atexit=1"}) as job:
        job.wait()
    assert_converted(job)
    assert job.status == 4 and "AddressSanitizer exit stats" in job.stderr and "ASan" not in job.stderr
