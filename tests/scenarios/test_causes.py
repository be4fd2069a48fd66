"""Each leak comes with its history and its likely cause, and is blamed on the user's own line."""

import pytest

from harness import PROGRAMS, line_of

CAUSES, GROWTH, MISUSE = "check/causes.c", "check/growth.c", "check/misuse.c"
APP, SOLVER = "check/app/uses_solver.c", "check/solver/solver.c"


@pytest.fixture(scope="module")
def causes(mpi):
    return mpi.run(CAUSES)


def history_of(finding):
    return {(entry["step"], entry["call"]): entry for entry in finding["history"]}


def test_each_pattern_is_found_at_its_line(causes):
    causes.assert_findings()


@pytest.mark.parametrize("function, cause, step", [
    ("overwritten_send", "overwritten", ("overwritten", "MPI_Isend")),
    ("dropped_send", "dropped", ("made", "MPI_Issend")),
    ("last_of_loop", "last-of-loop", ("made", "MPI_Issend")),
    ("cancelled_receive", "cancelled-not-completed", ("cancelled", "MPI_Cancel")),
    ("short_waitall", "missed-by-count", ("missed", "MPI_Waitall")),
    ("peeked_receive", "peeked-not-completed", ("peeked", "MPI_Request_get_status")),
    ("tested_receive", "tested-not-completed", ("tested", "MPI_Test")),
    ("persistent_send", "completed-not-freed", ("started", "MPI_Start")),
    ("group_of_freed_communicator", "group-outlives-communicator", ("used", "MPI_Comm_create")),
    ("kept_datatype", "made-once", ("made", "MPI_Type_contiguous")),
    ("early_return", "some-released", ("made", "MPI_Info_create"))])
def test_cause_and_history(causes, function, cause, step):
    finding = causes.report.only(function=function)
    assert finding["cause"]["id"] == cause
    assert history_of(finding)[step]["function"] == function


def test_causes_give_places_and_numbers(causes):
    only = causes.report.only
    assert f"causes.c:{line_of(CAUSES, 'MPI_Waitall')}" in only(function="short_waitall")["cause"]["text"]
    assert "the last of 5" in only(function="last_of_loop")["cause"]["text"]
    assert history_of(only(function="tested_receive"))["tested", "MPI_Test"]["times"] == 2 * 3
    assert history_of(only(function="persistent_send"))["started", "MPI_Start"]["times"] == 2 * 5


@pytest.mark.parametrize("function, start", [
    ("short_waitall", "raise that count"), ("last_of_loop", "after the loop, complete it"),
    ("early_return", "on that path too"), ("kept_datatype", "before MPI_Finalize, release it")])
def test_the_fix_follows_the_cause(causes, function, start):
    assert causes.report.only(function=function)["fix"].startswith(start)


def test_what_repeats_ranks_above_what_was_made_once(causes):
    order = [finding["function"] for finding in causes.report.findings]
    assert order[:4] == ["group_of_freed_communicator", "overwritten_send", "early_return", "last_of_loop"]
    assert "kept_datatype" in order[4:]


@pytest.mark.needs("openmpi4")
@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_a_leak_inside_a_library_is_blamed_on_its_caller(mpi, build, debug):
    library = build.compile(SOLVER, flags=["-shared", "-fPIC", debug])
    job = mpi.run(APP, ranks=1, flags=[library])
    # With its source at hand, only the source root tells a library from the user's code.
    report = job.check("--source-root", PROGRAMS / "check/app") if debug == "-g" else job.report
    for rule in ("op-leak", "comm-leak"):
        finding = report.only(rule=rule)
        assert (finding["line"], finding["function"], finding["count"]) == (line_of(APP, "++step"), "main", 3)
        assert (finding["library"], finding["cause"]["id"]) == ("solver", "made-in-library")
        assert finding["stack"][0]["function"] == "solve"
    if debug == "-g":
        assert report.only(rule="op-leak")["file"] == "uses_solver.c"
        own = job.check("--source-root", PROGRAMS / "check").only(rule="op-leak")
        assert (own["file"], own["function"], own["library"]) == ("solver/solver.c", "solve", None)


def test_a_destructor_that_frees_after_finalize(mpi):
    source = "check/late_destructor.cpp"
    finding = mpi.run(source, ranks=1, status=None).report.only(rule="call-after-finalize")
    assert (finding["call"], finding["line"]) == ("MPI_Type_free", line_of(source, "~Layout"))
    assert finding["cause"]["id"] == "destructor"


def test_a_stale_handle_has_both_places(mpi):
    finding = mpi.run(MISUSE, "stale", ranks=1, status=None).report.only(rule="stale-handle")
    assert finding["line"] == line_of(MISUSE, "MPI_Type_free(&copy)")
    assert {entry["step"]: entry["line"] for entry in finding["history"]} == {
        "made": line_of(MISUSE, "MPI_Type_contiguous"), "released": line_of(MISUSE, "MPI_Type_free(&type)")}


def test_what_only_looks_like_misuse_is_clean(mpi):
    report = mpi.run(MISUSE, "legal", ranks=1).report
    assert (report.status, report.findings) == (0, [])


def test_growth_is_told_from_a_pool(mpi, build):
    job = mpi.run(GROWTH, ranks=1)
    job.assert_findings()
    finding = job.report.only(call="MPI_Comm_dup")
    ceiling = build.most_communicators
    assert (finding["severity"], finding["peak"], finding["ceiling"]) == ("warning", 100, ceiling)
    sites = {site["line"]: (site["made"], site["peak"], site["trend"])
             for site in job.report.json["call_sites"]}
    assert sites[finding["line"]] == (100, 100, "growing")
    assert sites[line_of(GROWTH, "the pool")] == (100, 100, "steady")
    assert sites[line_of(GROWTH, "MPI_Comm_group")] == (100, 1, "steady")
    text = mpi.mpitrace("check", "--call-sites", job.folder).stdout
    assert f"{ceiling - 100} short of" in text and f"growth.c:{line_of(GROWTH, 'MPI_Comm_group')}" in text


def test_unmatched_sends(mpi):
    job = mpi.run("check/unmatched.c", 20000)
    job.assert_findings()
    [first, _] = job.report.only(rule="unmatched-send")["examples"]
    assert (first["rank"], first["destination"], first["send_tag"]) == (0, 1, 1)
