"""`mpitrace run`: its status, its signals, and what it does for a test suite."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from harness import Process, require, wait_until
from harness.process import descendants


class Runner:
    def __init__(self, mpi, cwd, scratch):
        self.mpi, self.cwd = mpi, cwd
        self.program = str(mpi.build.compile("run/suite_member.c"))
        self.env = {"TMPDIR": scratch, "OMPI_MCA_btl_vader_backing_directory": scratch}

    def job(self, behaviour, *options, ranks=2):
        return [self.mpi.build.mpirun, *options, "-n", str(ranks), self.program, behaviour]

    def start(self, *arguments, env=None):
        command = [self.mpi.build.command, "run", "--format", "text", "--format", "json=report.json"]
        return Process([*command, *arguments], self.cwd, self.mpi.environment(**self.env, **(env or {})))

    def __call__(self, *arguments, **options):
        with self.start(*arguments, **options) as process:
            return process.wait()

    @property
    def report(self):
        return json.loads((self.cwd / "report.json").read_text())

    @property
    def labels(self):
        return sorted(job["label"] for job in self.report["jobs"])

    @property
    def traces(self):
        return list(self.cwd.glob("mpitrace-out/*-run/2*/traces.otf2"))


@pytest.fixture
def run(mpi, tmp_path):
    with tempfile.TemporaryDirectory(prefix="mpi", ignore_cleanup_errors=True) as scratch:
        yield Runner(mpi, tmp_path, scratch)


@pytest.fixture
def ssh(tmp_path):
    """Plays another host on this one: it passes on no variable of the launcher's."""
    script = tmp_path / "fake-ssh"
    script.write_text('#!/bin/sh\nshift\nexec env -i PATH="$PATH" HOME="$HOME" TMPDIR="$TMPDIR" REMOTE=yes '
                      'HWLOC_COMPONENTS="$HWLOC_COMPONENTS" sh -c "$*"\n')
    script.chmod(0o755)
    return str(script)


def last_line(result):
    return result.stderr.splitlines()[-1]


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


def test_checks_only_its_own_jobs(run, mpi):
    leaky = run("--", *run.job("leak"))
    assert leaky.status == 1 and "group-leak" in leaky.stdout
    assert last_line(leaky).startswith("mpitrace: exit status 1 is the check's")
    assert mpi.check(cwd=run.cwd).only(rule="group-leak")["count"] == 2

    tidy = run("--label", "second", "--", *run.job("tidy"))
    assert (tidy.status, run.labels) == (0, ["second"])
    assert last_line(tidy).endswith("the check is clean")
    assert (run.cwd / "mpitrace-out/latest/traces.otf2").exists()
    assert mpi.check(cwd=run.cwd).verdict == "clean"
    assert len(mpi.check("mpitrace-out", cwd=run.cwd).json["jobs"]) == 2

    assert run("--", "true").status == 3
    assert "no MPI job" in run.report["problems"][0]
    assert mpi.mpitrace("check", cwd=run.cwd).status == 2, "an older job passed for the latest"


@pytest.mark.any_mpi
def test_failed_command_stays_a_failure(run):
    result = run("--", "sh", "-c", shlex.join(run.job("leak")) + "; exit 7")
    assert (result.status, run.report["verdict"]) == (7, "findings")
    assert last_line(result) == (
        "mpitrace: exit status 7 is the command's: it failed, and the check has findings")
    assert run("--", "sh", "-c", "kill -KILL $$").status == 137
    missing = run("--", "./absent")
    assert missing.status == 127 and "cannot run ./absent" in missing.stderr
    assert run("--format", "text=/dev/full", "--", "sh", "-c", "exit 7").status == 7


@pytest.mark.any_mpi
@pytest.mark.parametrize("options, cause", [
    (["--mpi", "lam"], "no build for lam"),
    (["--mpi", "./absent.so"], "absent.so"),
    (["--keep", "some"], "some"),
    (["--timeout", "soon"], "soon"),
    (["--format", "yaml=x"], "yaml"),
])
def test_bad_usage_runs_nothing(run, options, cause):
    result = run(*options, "--", "touch", "ran")
    assert result.status == 2 and cause in result.stderr
    assert list(run.cwd.iterdir()) == []


@pytest.mark.any_mpi
def test_command_gets_its_words_and_the_other_preloads(run, build):
    words = ["[a,b]", "++", "--", "", "check", "--help", "a b"]
    script = 'printf "<%s>" "$LD_PRELOAD" "$@"'
    result = run("--", "sh", "-c", script, "sh", *words, env={"LD_PRELOAD": f"{build.library} libm.so.6"})
    expected = [f"libm.so.6:{build.library}", *words]
    assert result.stdout.startswith("".join(f"<{word}>" for word in expected))


@pytest.mark.any_mpi
def test_program_with_address_sanitizer(run, build):
    program = build.compile("run/suite_member.c", flags=["-fsanitize=address"])
    result = run("--", build.mpirun, "-n", "1", program, "leak", env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert result.status == 1 and "group-leak" in result.stdout, result.stderr


def test_timeout_explains_the_hang(run):
    # The command holds `run` still until the job hangs, so that a slow start cannot use up the time.
    script = "kill -STOP $PPID; " + shlex.join(run.job("hang")) + "; true"
    with run.start("--timeout", "1", "--", "sh", "-c", script) as process:
        wait_until(lambda: process.stdout.count("hanging") == 2)
        started = descendants(process.pid)
        process.send_signal(signal.SIGCONT)
        result = process.wait()
    assert result.status == 124 and "timed out after 1 s" in last_line(result)
    assert [finding["rule"] for finding in run.report["findings"]] == ["deadlock"]
    assert "MPI_Recv" in result.stdout
    assert not any(map(is_alive, started))


def test_signal_ends_the_job_and_the_report_follows(run):
    with run.start("--", "sh", "-c", shlex.join(run.job("hang")) + "; true") as process:
        wait_until(lambda: process.stdout.count("hanging") == 2)
        started = descendants(process.pid)
        process.send_signal(signal.SIGTERM)
        result = process.wait()
    assert result.status == 143 and "MPI_Recv" in result.stdout
    assert not any(map(is_alive, started))


@pytest.mark.any_mpi
@pytest.mark.parametrize("name, status", [("USR1", 0), ("INT", 3), ("HUP", 3)])
def test_signal_reaches_the_command(run, name, status):
    script = f"{run.program} tidy; trap 'echo caught; exit 0' {name}; echo ready; while :; do sleep .1; done"
    number = signal.Signals["SIG" + name]
    before = signal.signal(number, signal.SIG_DFL)  # A signal that is ignored here would be there too.
    with run.start("--", "sh", "-c", script) as process:
        signal.signal(number, before)
        wait_until(lambda: "ready" in process.stdout)
        process.send_signal(number)
        result = process.wait()
    assert result.status == status and "caught" in result.stdout


@pytest.mark.needs("openmpi4")
@pytest.mark.parametrize("options, env", [
    (["-x", "THEIRS"], {}),
    (["--mca", "mca_base_env_list", "THEIRS"], {}),
    ([], {"OMPI_MCA_mca_base_env_list": "THEIRS"}),
], ids=["x", "option", "variable"])
def test_reaches_ranks_that_inherit_nothing(run, ssh, options, env):
    result = run("--label", "far away", "--", run.mpi.build.mpirun, *options, "--host", "127.0.0.2",
                 "-n", "1", "sh", "-c", f"echo $REMOTE $THEIRS; exec {run.program} leak",
                 env={"OMPI_MCA_plm_rsh_agent": ssh, "THEIRS": "kept", **env})
    assert "yes kept" in result.stdout, result.stderr
    assert (result.status, run.labels) == (1, ["far away"])


@pytest.mark.core
@pytest.mark.needs("openmpi5")
def test_reaches_open_mpi_5_ranks_that_inherit_nothing(run, ssh, build):
    # Its daemons refuse a host that has only loopback, so they get a network of their own that leads nowhere.
    network = ("ip link set lo up && ip link add name v0 type veth peer name v1 && ip link set v1 up && "
               'ip addr add 192.0.2.1/24 dev v0 && ip link set v0 up && exec "$@"')
    isolated = ["unshare", "-n", "sh", "-c", network, "sh"]
    if subprocess.run([*isolated, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot make a network namespace")
    result = run("--mpi", build.library, "--label", "far", "--", *isolated, build.mpirun,
                 "-x", "THEIRS", "--host", "127.0.0.2", "-n", "1",
                 "sh", "-c", "echo $REMOTE $THEIRS $MPITRACE_LABEL $LD_PRELOAD",
                 env={"PRTE_MCA_plm_ssh_agent": ssh, "OMPI_MCA_plm_rsh_agent": ssh, "THEIRS": "kept",
                      "OMPI_MCA_oob_tcp_if_include": "v0"})
    assert f"yes kept far {build.library}" in result.stdout, result.stderr


@pytest.mark.any_mpi
def test_ctest_suite(run, mpi):
    tests = {"tidy.one": run.job("tidy", ranks=1), "tidy.two": run.job("tidy"), "leaks": run.job("leak"),
             "twin.a": run.job("twin", ranks=1), "twin.b": run.job("twin", ranks=1),
             "dies": run.job("abort", ranks=1), "untraced": ["env", "LD_PRELOAD=", run.program, "other"]}
    folder = run.cwd / "my tests"
    folder.mkdir()
    lines = [f"add_test({name} {' '.join(command)})" for name, command in tests.items()]
    for name in tests:  # Launchers that start at once race for a shared session folder.
        scratch = tempfile.mkdtemp(dir=run.env["TMPDIR"])
        lines.append(f"set_tests_properties({name} PROPERTIES ENVIRONMENT TMPDIR={scratch})")
    lines.append("set_tests_properties(dies PROPERTIES WILL_FAIL TRUE)")
    (folder / "CTestTestfile.cmake").write_text("\n".join(lines))

    result = run("--exclude-job", "d?es", "--exclude-job", "gone", "--expect-jobs", "7", "--",
                 require("ctest"), "--test-dir", folder, "-j4")
    assert result.status == 1, result.stdout + result.stderr
    assert run.labels == ["leaks", "tidy.one", "tidy.two", "twin.a or twin.b", "twin.a or twin.b"]
    assert "leaks" in json.dumps(run.report["findings"][0]["jobs"])
    assert "6 jobs were traced" in run.report["problems"][0]
    assert "--exclude-job 'gone' matched no job" in run.report["remarks"]

    def status(*options):
        return mpi.check("--exclude-job", "leaks", *options, "mpitrace-out", cwd=run.cwd).status

    assert status() == 3
    assert status("--exclude-job", "* abort") == 0
    assert [status("--exclude-job", "dies", "--expect-jobs", count) for count in (5, 6, 7)] == [0, 0, 3]
    assert status("--exclude-job", "suite_member") == 3, "nothing was checked"


@pytest.mark.any_mpi
def test_pytest_suite(run):
    (run.cwd / "test_ring.py").write_text(
        "import subprocess, pytest\n"
        "@pytest.mark.parametrize('how', ['tidy', 'leak'])\n"
        f"def test_it(how): subprocess.run([{run.program!r}, how], check=True)\n")
    result = run("--exclude-job", "test_ring.py::test_it[leak]", "--", sys.executable, "-m", "pytest",
                 env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert (result.status, run.labels) == (0, ["test_ring.py::test_it[tidy]"])


@pytest.mark.any_mpi
def test_keep_deletes_clean_traces_while_the_command_runs(run, mpi):
    script = f"{run.program} leak; {run.program} tidy; echo ready; until [ -e go ]; do sleep 0.05; done"
    with run.start("--keep", "failed", "--", "sh", "-c", script) as process:
        wait_until(lambda: "ready" in process.stdout and len(run.traces) == 1)
        (run.cwd / "go").touch()
        assert process.wait().status == 1
    assert len(run.report["jobs"]) == 2
    assert mpi.check(cwd=run.cwd).verdict == "findings"

    assert run("--keep", "none", "--", run.program, "leak").status == 1
    assert len(run.traces) == 1 and len(os.listdir(run.cwd / "mpitrace-out")) == 2


@pytest.mark.any_mpi
def test_run_within_a_run(run, build):
    result = run("--", build.command, "run", "--keep", "none", "--label", "inner", "--", run.program, "tidy")
    assert (result.status, run.labels) == (0, ["inner"])
