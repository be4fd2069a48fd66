"""mpitrace report: its data here, and its page in a browser by tests/browser/report.test.mjs."""

import base64
import json
import re
import shutil
import subprocess

import pytest

from harness import ROOT, line_of, require, wait_until
from harness.crossed_messages import HOSTILE, HOSTILE_AS_TEXT, write_crossed_messages
from test_profile import recv, send, write

pytestmark = pytest.mark.any_mpi
HALO = ROOT / "examples/halo.c"
CHAIN = [[send(1, 70, 71), ("MPI_Finalize", 71, 72)], [recv(0, 10, 71), send(2, 75, 76)],
         [recv(1, 10, 76), ("MPI_Finalize", 100, 101)]]


@pytest.fixture(scope="module")
def halo(mpi):
    return mpi.run(HALO, ranks=4, env={"MPITRACE_LABEL": "halo"})


@pytest.fixture(scope="module")
def hostile(mpi, tmp_path_factory):
    source = tmp_path_factory.mktemp("source") / "<img src=x onerror=alert(1)>.c"
    source.write_bytes(b"#include <mpi.h>\nint main(void) {\nMPI_Comm c; MPI_Init(0, 0);\n"
                       b"MPI_Comm_dup(MPI_COMM_WORLD, &c);  // </script><b>\xff\n"
                       b'MPI_Comm_set_name(c, "<b>\\xff</b>");\nreturn MPI_Finalize(); }\n')
    return mpi.run(source, HOSTILE, ranks=1, env={"MPITRACE_LABEL": HOSTILE})


def synthetic(build, folder, **settings):
    command = [build.folder / "bench/synthetic_job", folder, *(f"{k}={v}" for k, v in settings.items())]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture(scope="module")
def wide(build, tmp_path_factory):
    return synthetic(build, tmp_path_factory.mktemp("wide"), ranks=520, steps=3)


@pytest.fixture(scope="module")
def hung(mpi):
    def deadlocked():
        return any(finding["rule"] == "deadlock" for finding in job.check().findings)

    with mpi.start("check/hangs.c", "ring", ranks=3) as job:
        wait_until(lambda: len(list(job.cwd.glob("ready.*"))) == 3)
        wait_until(deadlocked)
    wait_until(lambda: mpi.mpitrace("recover", job.folder).status == 0)
    return job


@pytest.fixture(scope="module")
def aborted(mpi):
    return mpi.run("adoption.cpp", "abort", ranks=1, status=None)


def write_report(mpi, page, *arguments):
    result = mpi.mpitrace("report", "-o", page, "--source-root", ROOT, *arguments)
    assert result.status == 0, result.stderr
    return page.read_text()


def data_of(html):
    return json.loads(re.search(r'<script id="data" type="application/json">(.*?)</script>', html, re.S)[1])


def unpack(packed):
    value = shift = 0
    for byte in base64.b64decode(packed + "==="[:-len(packed) % 4]):
        value, shift = value | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield value
            value = shift = 0


def calls_in(row):
    """How many calls each slice of the row stands for."""
    numbers = unpack(next(lane["slices"] for lane in row["lanes"] if lane["role"] == "calls"))
    for _, _, _, calls in zip(*[numbers] * 4):
        yield calls or 1
        if calls:
            next(numbers), next(numbers)


def test_the_page_in_a_browser(mpi, halo, hostile, wide, hung, aborted, tmp_path):
    node, chromium = require("node"), require("chromium")
    require(str(ROOT / "node_modules/.bin/playwright-core"))
    write_report(mpi, tmp_path / "halo.html", halo.folder)
    write_report(mpi, tmp_path / "two.html", halo.folder, hostile.folder)
    write_report(mpi, tmp_path / "foreign.html", write_crossed_messages(tmp_path / "other"))
    write_report(mpi, tmp_path / "wide.html", wide)
    write_report(mpi, tmp_path / "hung.html", hung.folder)
    write_report(mpi, tmp_path / "suite.html", hung.folder, aborted.folder, halo.folder)
    write_report(mpi, tmp_path / "aborted.html", aborted.folder)
    write_report(mpi, tmp_path / "many.html", mpi.run("check/many_stacks.c", ranks=1).folder)
    write_report(mpi, tmp_path / "sides.html", mpi.run("profile/two_sides.c", ranks=3).folder)
    write_report(mpi, tmp_path / "chain.html", write(tmp_path / "chain", *CHAIN))
    done = subprocess.run([node, ROOT / "tests/browser/report.test.mjs", chromium, tmp_path, HOSTILE_AS_TEXT],
                          capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.sanitize
def test_a_small_job_is_shown_exactly(mpi, halo, tmp_path):
    html = write_report(mpi, tmp_path / "report.html", halo.folder)
    assert '<h1 class="findings">Failed: 2 errors' in html
    data = data_of(html)
    leak = next(finding for finding in data["findings"] if finding["rule"] == "group-leak")
    assert [(line["number"], line["text"].strip()) for line in leak["source"] if line["blamed"]] == [
        (line_of(HALO, "MPI_Comm_group"), "MPI_Comm_group(MPI_COMM_WORLD, &everyone);")]

    job, = data["jobs"]
    assert job["timeline"]["notes"] == []
    assert [sum(calls_in(row)) for row in job["timeline"]["rows"]] == [
        halo.archive.count(rank=rank) for rank in range(4)]
    arrows = list(zip(*[unpack(job["timeline"]["arrows"])] * 6))
    assert len(arrows) == 96 and all(sent < received for _, _, sent, received, *_ in arrows)
    assert {((to - sender) % 4, size, tag) for sender, to, _, _, size, tag in arrows} == {
        (1, 2048, 1), (3, 64, 2)}
    assert list(unpack(job["matrix"]["cells"]))[:6] == [1, 12, 12 * 2048, 3, 12, 12 * 64]
    series = job["handles"]["series"]
    assert {s["kind"]: s["open"] for s in series if s["site"] is None} == {
        "request": 48, "group": 12, "comm": 0}
    levels = list(unpack(next(s["levels"] for s in series if s["site"] == leak["site"])))
    assert levels == sorted(levels) and (levels[0], levels[-1]) == (0, 12)


def test_a_long_job_is_aggregated_and_a_window_of_it_is_not(mpi, build, tmp_path):
    job = synthetic(build, tmp_path, ranks=2, steps=40_000)
    html = write_report(mpi, tmp_path / "report.html", job)
    timeline = data_of(html)["jobs"][0]["timeline"]
    assert len(html) < 3_000_000
    assert [note.split()[:2] for note in timeline["notes"][:2]] == [
        ["Aggregated:", "short"], ["Aggregated:", "about"]]
    calls = list(calls_in(timeline["rows"][1]))
    legs = list(zip(*[unpack(data_of(html)["jobs"][0]["path"]["legs"])] * 3))
    assert 0 < len(legs) <= 20_000 and all(a[2] == b[1] for a, b in zip(legs, legs[1:]))
    table = next(table for table in data_of(html)["jobs"][0]["tables"] if table["title"] == "Functions")
    assert len(calls) <= 60_000
    assert 2 * sum(calls) == pytest.approx(sum(row[1] for row in table["rows"]), abs=4)

    html = write_report(mpi, tmp_path / "report.html", "--from", "1", "--to", "1.01", job)
    timeline = data_of(html)["jobs"][0]["timeline"]
    assert [note.split()[0] for note in timeline["notes"]] == ["Only"]
    assert set(calls_in(timeline["rows"][1])) == {1}


def test_a_wide_job_shares_rows_and_still_shows_each_rank(mpi, wide, tmp_path):
    job, = data_of(write_report(mpi, tmp_path / "report.html", wide))["jobs"]
    shared = [row for row in job["timeline"]["rows"] if row["first"] != row["last"]]
    assert [rank for row in shared for rank in range(row["first"], row["last"] + 1)] == list(range(520))
    assert len(shared) <= 128 and job["timeline"]["notes"][0].startswith("Aggregated")
    assert sum(list(unpack(job["matrix"]["cells"]))[1::3]) == 520 * 3


@pytest.mark.sanitize
def test_damage_is_reported_and_the_rest_is_drawn(mpi, halo, tmp_path):
    copy = shutil.copytree(halo.folder, tmp_path / "job")
    (copy / "traces/2.evt").write_bytes(b"")
    html = write_report(mpi, tmp_path / "report.html", copy)
    assert "which was not seen whole</h1>" in html and re.search("<pre>.*2.evt: truncated", html)
    rows = data_of(html)["jobs"][0]["timeline"]["rows"]
    assert [any(calls_in(row)) for row in rows] == [True, True, False, True]


def test_a_rank_that_failed_after_mpi_finalize_is_named(mpi, tmp_path):
    job = mpi.run("failures/exits.c", "main", ranks=1, status=4)
    assert "<pre>rank 0: exited with status 4" in write_report(mpi, tmp_path / "report.html", job.folder)


def test_the_gates_options_apply(mpi, halo, hostile, tmp_path):
    html = write_report(mpi, tmp_path / "report.html", "--exclude-job", "*<img*", "--ignore", "group-leak",
                        hostile.folder, halo.folder)
    data = data_of(html)
    assert [finding["rule"] for finding in data["findings"]] == ["request-leak"]
    assert [job["title"] for job in data["jobs"]] == ["halo"] and "1 ignored</h1>" in html


def test_without_a_trace_an_earlier_report_stays(mpi, tmp_path):
    (tmp_path / "report.html").write_text("earlier")
    (tmp_path / "traces.otf2").write_text("no archive")
    result = mpi.mpitrace("report", ".", cwd=tmp_path)
    assert result.status == 2 and "traces.otf2" in result.stderr
    assert (tmp_path / "report.html").read_text() == "earlier"


def test_calls_inside_a_library_have_names_of_their_own(mpi, build, tmp_path):
    library = build.compile("check/solver/phases.c", flags=["-shared", "-fPIC", "-g0"])
    job, again = (mpi.run("check/app/uses_solver.c", ranks=1, flags=[library]) for _ in range(2))
    data = data_of(write_report(mpi, tmp_path / "report.html", job.folder))
    [table] = [table for table in data["jobs"][0]["tables"] if table["title"] == "Call sites"]
    places = [data["sites"][row[0]]["place"] for row in table["rows"]]
    assert len(set(places)) == len(places) == 3 and all(" in meet, via " in place for place in places)
    assert places[0] in data["jobs"][0]["headlines"][0]
    for command in (["profile", job.folder], ["diff", job.folder, again.folder]):
        text = mpi.mpitrace(*command, "--source-root", ROOT).stdout
        assert all(place in text for place in places)
