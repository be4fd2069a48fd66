"""Regions, checkpoints, and what profile and diff say about real runs."""

import collections
import json
import subprocess

import otf2
import pytest
from harness import PROGRAMS, ROOT, line_of, require

pytestmark = pytest.mark.sanitize


def profile(mpi, path, *options):
    result = mpi.mpitrace("profile", "--format", "json", *options, path)
    assert result.status == 0, result.stderr
    return json.loads(result.stdout)["jobs"][0]


def between(job, first, second):
    return job.check("--from-checkpoint", first, "--to-checkpoint", second)


@pytest.fixture(scope="module")
def job(mpi):
    return mpi.run("phases.c", flags=["-no-pie", "-fno-pie"])


@pytest.fixture(scope="module")
def figures(mpi, job):
    return profile(mpi, job.folder)


def test_program_runs_without_the_library(job):
    job.assert_as_untraced()


def test_counts_and_bytes(figures):
    rows = {row["call"]: (row["calls"], row["sent"], row["received"]) for row in figures["functions"]}
    assert rows["MPI_Start"] == (6, 600, 0)
    assert rows["MPI_Irecv"] == (8, 0, 608)
    assert rows["MPI_Mrecv"] == (2, 0, 16)
    assert rows["MPI_Test"] == (2000, 0, 0)
    assert [tuple(row.values()) for row in figures["traffic"]] == [
        (0, 0, 1, 4), (0, 1, 4, 308), (1, 0, 4, 308), (1, 1, 1, 4)]
    assert [tuple(row.values()) for row in figures["sizes"]] == [
        (4, 7, 2, 8), (8, 15, 2, 16), (64, 127, 6, 600)]
    assert figures["caveats"] == []


def test_requests_belong_to_the_site_that_made_them(figures):
    rows = {row["line"]: (row["count"], row["polls"]) for row in figures["requests"]}
    assert rows[line_of("phases.c", "/* persistent */")] == (6, 0)
    assert rows[line_of("phases.c", "/* polled */")] == (2, 2000)


def test_regions_and_callbacks(figures):
    assert [(row["name"], row["calls"]) for row in figures["regions"]] == [("step", 6), ("=sum", 6)]
    assert all(0 < row["in_mpi"] < row["total"] for row in figures["regions"])
    assert [(row["name"], row["function"], row["calls"]) for row in figures["callbacks"]] == [
        ("op callback", "add", 6)]


@pytest.mark.threads
def test_requests_that_another_thread_completes(mpi, build):
    both = build.has("MPI_Isendrecv")
    figures = profile(mpi, mpi.run("profile_threads.c", flags=["-DISENDRECV"] if both else []).folder)
    assert sorted((row["call"], row["count"]) for row in figures["requests"]) == [
        ("MPI_Iallreduce", 10), ("MPI_Irecv", 10), ("MPI_Isendrecv" if both else "MPI_Irecv", 10)]
    rows = {row["call"]: row["bytes"] for row in figures["functions"]}
    assert (rows["MPI_Irecv"], rows["MPI_Iallreduce"], rows["MPI_Waitall"]) == (160, 320, 0)
    assert [row["messages"] for row in figures["traffic"]] == [10 if both else 5] * 2
    assert [caveat[:15] for caveat in figures["caveats"]] == ["Several threads"]


@pytest.mark.parametrize("first, second, leaks", [
    ("before", "after", {"group-leak": 6}),
    ("before", "posted", {"group-leak": 6, "request-leak": 6}),
    ("before", "before", {"group-leak": 4}),
    ("posted", "exchanged", {}),
])
def test_leaks_between_checkpoints(job, first, second, leaks):
    report = between(job, first, second)
    assert {finding["rule"]: finding["count"] for finding in report.json["findings"]} == leaks
    assert report.status == (1 if leaks else 0)
    assert job.report.status == 0


def test_checkpoints_that_were_not_reached_are_inconclusive(job):
    assert between(job, "bfore", "after").status == 3
    assert between(job, "before", "aftr").status == 3


@pytest.mark.any_mpi
def test_gaps_and_diff(mpi, job):
    leaky = mpi.run("phases.c", "leak", flags=["-no-pie", "-fno-pie"], env={"MPITRACE_EXCLUDE": "group"})
    assert between(leaky, "before", "after").status == 3
    assert "leaves calls out" in profile(mpi, leaky.folder)["caveats"][0]
    for before, after, change in [(job, leaky, ("new", 0, 2)), (leaky, job, ("gone", 2, 0))]:
        leak, = json.loads(mpi.mpitrace("diff", "--format=json", before.folder, after.folder).stdout)["leaks"]
        assert (leak["change"], leak["count_before"], leak["count_after"]) == change
        assert leak["line"] == line_of("phases.c", "/* kept */")


@pytest.mark.any_mpi
@pytest.mark.parametrize("language", [["-xc", "-std=c89"], ["-xc++", "-std=c++11"]])
def test_header_is_clean(language):
    subprocess.run(["gcc", *language, "-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror",
                    f"-I{ROOT}/include", "-"], input=b"#include <mpitrace/mpitrace.h>\n", check=True)


@pytest.mark.needs("mpi4py")
@pytest.mark.parametrize("language", ["fortran", "python"])
def test_other_languages(mpi, build, language):
    command = ([build.compile(ROOT / "include/mpitrace/mpitrace.f90", "phases.f90")] if language == "fortran"
               else [build.python, PROGRAMS / "phases.py"])
    job = mpi.run(*command, ranks=1)
    region, = profile(mpi, job.folder)["regions"]
    assert (region["name"], region["calls"]) == ("step", 1) and region["in_mpi"] > 0
    assert between(job, "before", "after").status == 0
    job.assert_as_untraced()


@pytest.mark.any_mpi
@pytest.mark.needs("openmpi4")
def test_eztrace(mpi, build):
    require("eztrace")
    job = mpi.run("eztrace", "-t", "openmpi", build.compile("phases.c"), traced=False)
    figures = profile(mpi, next(job.cwd.glob("*_trace/*.otf2")))
    rows = {row["call"]: (row["calls"], row["sent"]) for row in figures["functions"]}
    assert figures["foreign"] and (rows["MPI_Barrier"], rows["MPI_Isend"]) == ((6, 0), (2, 16))


@pytest.mark.any_mpi
@pytest.mark.needs("openmpi4")
def test_lammps_agrees_with_another_reader(mpi):
    require("lmp")
    job = mpi.run("lmp", "-in", "/usr/share/lammps/examples/melt/in.melt", "-log", "none")
    expected = collections.defaultdict(lambda: [0, 0, 0])
    call, poster = {}, {}
    with otf2.reader.open(str(job.anchor)) as trace:
        for location, event in trace.events:
            kind = type(event).__name__
            if kind == "Enter":
                call[location] = expected[event.region.name]
                attributes = {key.name: value for key, value in event.attributes.items()}
                call[location][0] += attributes.get("calls", 1)
            elif kind == "MpiIrecvRequest":
                poster[location, event.request_id] = call[location]
            elif kind == "MpiIrecv":
                poster.pop((location, event.request_id))[2] += event.msg_length
            elif kind in ("MpiSend", "MpiIsend", "MpiRecv"):
                call[location][2 if kind == "MpiRecv" else 1] += event.msg_length
            elif kind == "MpiCollectiveEnd":
                call[location][1] += event.size_sent
                call[location][2] += event.size_received
    figures = profile(mpi, job.folder)
    rows = {row["call"]: [row["calls"], row["sent"], row["received"]] for row in figures["functions"]}
    assert rows == expected
    assert expected["MPI_Send"][1] > 1e6 and figures["caveats"] == []
