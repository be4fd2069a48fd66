"""The command line of `check`: which jobs it reads, what it prints, and its exit status."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest

from harness import PROGRAMS, ROOT, line_of

pytestmark = pytest.mark.needs("openmpi4")

EXCHANGE = "check/exchange.c"
ODD_NAME = "halo \x1b[31m<é>\n" + os.fsdecode(b"\xff")


@pytest.fixture(scope="module")
def suite(mpi):
    """A folder whose mpitrace-out has two leaky jobs, and then a clean one."""
    cwd = mpi.new_folder()
    jobs = {}
    for label, arguments in [("plain", ["halo"]), ("odd", [ODD_NAME]), ("clean", [])]:
        jobs[label] = mpi.run(EXCHANGE, *arguments, cwd=cwd, env={"MPITRACE_LABEL": label}).folder
    return cwd, jobs


def labels(report):
    return [job["label"] for job in report.json["jobs"]]


def test_the_text_reads_like_a_compiler_diagnostic(mpi, suite):
    job = suite[1]["plain"]
    result = mpi.mpitrace("check", job, cwd=ROOT / "tests", env={"PWD": ROOT / "tests"})
    made, called = line_of(EXCHANGE, "MPI_Issend"), line_of(EXCHANGE, "++step")
    first, *rest = re.sub(r"(tests/)?programs/check/", "", result.stdout).splitlines()
    assert first.startswith(f"job {job} [plain]: 2 ranks of ") and (result.status, result.stderr) == (1, "")
    assert "\n".join(rest) == f"""
exchange.c:{made}: error: leaked 3 requests made by MPI_Issend, on rank 1 [request-leak]
{made:9} |     MPI_Issend(&out, 1, MPI_INT, peer, 7, comm, &request);
     which: rank 1: send of 4 bytes to rank 0, tag 7, on halo
     stack: #0 exchange.c:{made} in exchange
            #1 exchange.c:{called} in main
   history: made by MPI_Issend at exchange.c:{made} (3 times)
            overwritten by MPI_Issend at exchange.c:{made} (2 times)
      live: peak of 3 live on one rank, of 3 made; trend: accumulated
     cause: the request was overwritten by the next one at the same address, from MPI_Issend at \
exchange.c:{made}, before anything waited for it
       fix: before its variable is reused, complete it with MPI_Wait, or with MPI_Test until that succeeds

mpitrace: 1 error in 1 job"""


def test_the_json_has_the_promised_keys(mpi, suite):
    report = mpi.check("--source-root", PROGRAMS, suite[1]["plain"])
    [finding] = report.findings
    place = {"file": EXCHANGE, "line": line_of(EXCHANGE, "MPI_Issend"), "function": "exchange"}
    promised = {"rule": "request-leak", "severity": "error", "call": "MPI_Issend", "count": 3, "ranks": [1],
                **place}
    assert (report.json["schema"], report.verdict) == (1, "findings")
    assert {key: finding[key] for key in promised} == promised
    assert finding["stack"][0] == {**place, "module": "exchange"}


def test_paths_choose_jobs(mpi, suite, tmp_path):
    cwd, jobs = suite
    assert labels(mpi.check(cwd=cwd)) == ["clean"]
    assert labels(mpi.check(cwd=tmp_path, env={"MPITRACE_DIR": cwd / "mpitrace-out"})) == ["clean"]
    assert labels(mpi.check(jobs["odd"] / "traces.otf2")) == ["odd"]
    assert labels(mpi.check("traces.otf2", cwd=jobs["odd"])) == ["odd"]
    assert labels(mpi.check("mpitrace-out", cwd=cwd)) == ["plain", "odd", "clean"]
    thrice = mpi.check("mpitrace-out/latest/", jobs["clean"], "mpitrace-out", cwd=cwd)
    assert labels(thrice) == ["clean", "plain", "odd"]
    assert mpi.check(cwd=cwd).json["jobs"][0]["path"] == f"mpitrace-out/{jobs['clean'].name}"


def test_a_copy_that_lost_or_followed_the_link(mpi, suite, tmp_path):
    copy = shutil.copytree(suite[0] / "mpitrace-out", tmp_path / "mpitrace-out")
    assert labels(mpi.check(copy)) == ["plain", "odd", "clean"]
    shutil.rmtree(copy / "latest")
    assert labels(mpi.check(cwd=tmp_path)) == ["clean"]


def test_findings_merge_across_jobs(mpi, suite):
    [finding] = mpi.check(suite[0] / "mpitrace-out").findings
    assert (finding["count"], finding["most_on_one_rank"]) == (6, 3)
    assert [(job["label"], job["count"], job["ranks"]) for job in finding["jobs"]] == [
        ("plain", 3, [1]), ("odd", 3, [1])]
    assert "jobs: plain: 3 on rank 1\n" in mpi.mpitrace("check", suite[0] / "mpitrace-out").stdout


def test_the_report_is_the_same_for_any_number_of_threads(mpi, suite):
    reports = {mpi.mpitrace("check", "--format=json", "--threads", threads, suite[0] / "mpitrace-out").stdout
               for threads in (1, 2, 16)}
    assert len(reports) == 1


def test_names_from_the_trace_stay_text(mpi, suite):
    text = mpi.mpitrace("check", suite[1]["odd"]).stdout
    assert r"on halo \x1b[31m<é>\x0a\xff" in text and "\x1b" not in text
    example = mpi.check(suite[1]["odd"]).findings[0]["examples"][0]
    assert example["communicator"] == "halo \x1b[31m<é>\n\ufffd"


@pytest.mark.parametrize("settings, coloured", [
    ({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)])
def test_colour_on_a_terminal(build, suite, settings, coloured):
    screen, terminal = pty.openpty()
    subprocess.run([build.command, "check", suite[1]["clean"]], stdout=terminal, check=True,
                   env={"TERM": "xterm", **settings})
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert shown.count(b"job") and (b"\x1b[" in shown) == coloured


def test_reports_go_to_files(mpi, suite, tmp_path):
    result = mpi.mpitrace("check", "--format", "json=a.json", "--format", "text", "-o", "a.txt",
                          suite[1]["plain"], cwd=tmp_path)
    assert (result.status, result.stdout) == (1, "")
    assert json.loads((tmp_path / "a.json").read_text())["verdict"] == "findings"
    assert "[request-leak]" in (tmp_path / "a.txt").read_text()


@pytest.mark.parametrize("arguments, message", [
    (["check", "nowhere"], "nowhere: holds no trace"),
    (["check", "."], ".: holds no trace"),
    (["check", ROOT / "CMakeLists.txt"], "CMakeLists.txt: holds no trace"),
    (["check", "JOB", "nowhere"], "nowhere: holds no trace"),
    (["check"], "mpitrace-out: holds no trace"),
    (["status"], "holds no trace"),
    (["recover", "."], "holds no trace"),
    (["check", "--format", "yaml", "JOB"], "unknown format 'yaml'"),
    (["check", "--format", "json", "--format", "text", "JOB"], "two reports"),
    (["check", "-o", "no/folder", "JOB"], "no/folder: No such file"),
    (["check", "-o", "/dev/full", "JOB"], "/dev/full: No space"),
    (["check", "--threads", "-1", "JOB"], "--threads"),
    (["check", "--colour"], "--colour"),
    (["chek"], "chek"),
    ([], "Usage")])
def test_bad_usage_is_status_2(mpi, suite, tmp_path, arguments, message):
    result = mpi.mpitrace(*[suite[1]["clean"] if word == "JOB" else word for word in arguments], cwd=tmp_path)
    assert (result.status, result.stdout) == (2, "")
    assert message in result.stderr


def test_without_debug_information_it_says_how_to_get_it(mpi):
    job = mpi.run(EXCHANGE, "halo", flags=["-g0"])
    text = mpi.mpitrace("check", job.folder).stdout
    assert re.search(r"^exchange\+0x[0-9a-f]+: error: leaked 3 requests", text, re.M) and "with -g" in text
    assert [job.report.findings[0][key] for key in ("file", "line", "function")] == [None, None, "exchange"]


def test_many_open_handles_take_little_memory(mpi, build):
    job = mpi.run("check/hoarder.c", 300000, ranks=1)
    cap = [] if build.sanitize else ["prlimit", f"--data={32 << 20}"]
    report = mpi.check("--threads=1", job.folder, prefix=cap)
    assert report.only(rule="request-leak")["count"] == 300000
    assert "a rank leaves too many handles open" in report.json["remarks"][0]


def test_an_archive_of_format_1_stays_readable(mpi):
    report = mpi.check("--source-root", "/sample", ROOT / "tests/samples/archive-1")
    assert [(f["rule"], f["call"], f["file"], f["line"], f["ranks"]) for f in report.findings] == [
        ("group-leak", "MPI_Comm_group", "sample.c", 9, [0, 1]),
        ("request-leak", "MPI_Irecv", "sample.c", 12, [0]),
        ("unmatched-send", "MPI_Send", "sample.c", 11, [0])]
    assert report.only(rule="request-leak")["cause"]["id"] == "cancelled-not-completed"
    assert (labels(report), report.json["jobs"][0]["whole"]) == (["sample"], True)
