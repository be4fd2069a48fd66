"""profile and diff on archives with fixed timestamps, in milliseconds."""

import csv
import io
import json

import otf2
import pytest
from otf2.enums import CollectiveOp, GroupType, Paradigm
from pytest import approx

pytestmark = [pytest.mark.any_mpi, pytest.mark.sanitize]
NO_ROOT = 2**32 - 1


def write(folder, *ranks, comms=None):
    """A rank is a list of calls: (name, start, end, *records), and a record (writer's method, *fields).

    A field that is a communicator is `...` for all ranks, or a name in `comms`, which gives each one's ranks.
    """
    with otf2.writer.open(str(folder), timer_resolution=1000) as trace:
        define = trace.definitions
        node = define.system_tree_node("node")
        locations = [define.location("main", group=define.location_group(str(rank), system_tree_parent=node))
                     for rank in range(len(ranks))]
        define.group("all", group_type=GroupType.COMM_LOCATIONS, paradigm=Paradigm.MPI, members=locations)
        named = {name: define.comm(name, group=define.group(name, group_type=GroupType.COMM_GROUP,
                                                            paradigm=Paradigm.MPI, members=list(members)))
                 for name, members in {"world": range(len(ranks)), **(comms or {})}.items()}
        named[...] = named["world"]
        for location, calls in zip(locations, ranks):
            out = trace.event_writer_from_location(location)
            for name, start, end, *records in [("MPI_Init", 0, 0), *calls]:
                out.enter(start, define.region(name))
                for method, *fields in records:
                    time = start if method in ("mpi_send", "mpi_isend", "mpi_irecv_request") else end
                    getattr(out, method)(time, *(named.get(field, field) for field in fields))
                out.leave(end, define.region(name))
    return folder / "traces.otf2"


def send(to, start, end, name="MPI_Send", tag=0):
    return name, start, end, ("mpi_send", to, ..., tag, 8)


def recv(source, start, end, tag=0):
    return "MPI_Recv", start, end, ("mpi_recv", source, ..., tag, 8)


def irecv(request, time):
    return "MPI_Irecv", time, time, ("mpi_irecv_request", request)


def got(source, request):
    return "mpi_irecv", source, ..., 0, 8, request


def collective(name, root, end, *starts):
    record = "mpi_collective_end", getattr(CollectiveOp, name.upper()), ..., root, 0, 0
    return [[("MPI_" + name, start, end, record)] for start in starts]


@pytest.fixture
def profile(mpi, tmp_path_factory):
    def run(ranks, *options, comms=None):
        anchor = write(tmp_path_factory.mktemp("archive") / "t", *ranks, comms=comms)
        result = mpi.mpitrace("profile", "--format=json", *options, anchor)
        assert result.status == 0, result.stderr
        return json.loads(result.stdout)["jobs"][0]
    return run


def waits(figures):
    return [(row["kind"], row["call"], round(1000 * row["total"]), row["late_rank"], row["late_call"])
            for row in figures["waits"]]


LATE_SENDER = [[recv(1, 10, 62)], [send(0, 60, 61)]]
CASES = {
    "late sender": (LATE_SENDER, [("late-sender", "MPI_Recv", 50, 1, "MPI_Send")]),
    "late receiver": ([[send(1, 10, 42)], [recv(0, 40, 42)]],
                      [("late-receiver", "MPI_Send", 30, 1, "MPI_Recv")]),
    "eager send": ([[send(1, 10, 11)], [recv(0, 40, 42)]], []),
    "tags overtake": (
        [[recv(1, 5, 31, tag=2), recv(1, 31, 32)], [send(0, 10, 11), send(0, 30, 31, "MPI_Ssend", tag=2)]],
        [("late-sender", "MPI_Recv", 25, 1, "MPI_Ssend")]),
    "receives match as posted, not as completed": (
        [[irecv(1, 1), irecv(2, 2), ("MPI_Wait", 5, 31, got(1, 2)), ("MPI_Wait", 31, 32, got(1, 1))],
         [send(0, 10, 11), send(0, 30, 31, "MPI_Ssend")]],
        [("late-sender", "MPI_Wait", 25, 1, "MPI_Ssend")]),
    "one call waits once": (
        [[irecv(1, 1), irecv(2, 2), ("MPI_Waitall", 5, 41, got(1, 1), got(2, 2))], [send(0, 40, 41)],
         [send(0, 20, 21)]],
        [("late-sender", "MPI_Waitall", 35, 1, "MPI_Send")]),
    "cancelled receive": (
        [[irecv(1, 1), ("MPI_Wait", 2, 3, ("mpi_request_cancelled", 1)), recv(1, 10, 62)], [send(0, 60, 61)]],
        [("late-sender", "MPI_Recv", 50, 1, "MPI_Send")]),
    "probe": ([[("MPI_Probe", 10, 61), recv(1, 61, 62)], [send(0, 60, 61)]],
              [("late-sender", "MPI_Probe", 50, 1, "MPI_Send")]),
    "a receive is missing": ([[irecv(1, 1), recv(1, 10, 62)], [send(0, 20, 21), send(0, 60, 61)]], []),
    "barrier": (collective("Barrier", NO_ROOT, 81, 10, 80, 20),
                [("collective", "MPI_Barrier", 130, 1, "MPI_Barrier")]),
    "bcast": (collective("Bcast", 2, 81, 10, 80, 25), [("collective", "MPI_Bcast", 15, 2, "MPI_Bcast")]),
    "reduce": (collective("Reduce", 2, 81, 10, 80, 25), [("collective", "MPI_Reduce", 55, 1, "MPI_Reduce")]),
    "scan": (collective("Scan", NO_ROOT, 81, 30, 10, 80), [("collective", "MPI_Scan", 20, 0, "MPI_Scan")]),
}


@pytest.mark.parametrize("case", CASES)
def test_waits(profile, case):
    ranks, expected = CASES[case]
    figures = profile(ranks)
    assert waits(figures) == expected
    assert bool(figures["caveats"]) == (case == "a receive is missing")


def test_request_that_outlives_the_writers_buffer(profile):
    others = [send(0, 2, 2, tag=1)] * 17000
    figures = profile([[irecv(1, 1), *others, ("MPI_Wait", 10, 62, got(1, 1))], [send(0, 60, 61)]])
    assert waits(figures) == [("late-sender", "MPI_Wait", 50, 1, "MPI_Send")]


def test_pop_metrics(profile):
    ranks = collective("Barrier", NO_ROOT, 100, 40, 80)
    figures = profile([calls + [("MPI_Finalize", 100, 500)] for calls in ranks])
    assert [figures[key] for key in ("run_time", "mpi_share", "load_balance", "communication_efficiency",
                                     "parallel_efficiency")] == approx([0.1, 0.4, 0.75, 0.8, 0.6])
    assert [(rank["waiting"], rank["caused"]) for rank in figures["ranks"]] == [(0.04, 0), (0, 0.04)]
    assert "MPI_Barrier" in figures["highlights"][0]["text"]


def test_request_lifetime(profile):
    request, = profile([[irecv(1, 10), ("MPI_Barrier", 20, 25), ("MPI_Wait", 40, 62, got(1, 1))],
                        [send(0, 60, 61)]])["requests"]
    assert [request[key] for key in ("count", "lifetime", "blocked", "overlapped")] == [
        1, 0.052, 0.022, 0.025]


def test_percentiles(profile):
    figures = profile([[("MPI_Barrier", 1000 * n, 1001 * n) for n in range(1, 1001)]], "--sort=calls")
    row = figures["functions"][0]
    assert [row["p50"], row["p90"], row["p99"]] == approx([0.5, 0.9, 0.99], rel=figures["percentile_error"])
    assert (row["calls"], row["total"], row["max"]) == (1000, 500.5, 1)


def test_window_and_ranks(profile):
    figures = profile(LATE_SENDER, "--from=0.03", "--to=0.05", "--ranks=0")
    assert [(row["call"], row["total"], row["bytes"]) for row in figures["functions"]] == [
        ("MPI_Recv", 0.02, 0)]
    assert waits(figures) == [("late-sender", "MPI_Recv", 20, 1, "MPI_Send")]
    assert waits(profile(LATE_SENDER, "--ranks=1")) == []


def test_names_stay_text(mpi, tmp_path):
    anchor = write(tmp_path / "t", [('=1+"1",\x1b[2J\n', 1, 2)])
    table = mpi.mpitrace("profile", "--format=csv", "--table=regions", anchor).stdout
    row, = csv.DictReader(io.StringIO(table))
    assert (row["name"], row["calls"]) == ("'=1+\"1\",\\x1b[2J\\x0a", "1")
    assert '=1+"1",\\x1b[2J\\x0a' in mpi.mpitrace("profile", anchor).stdout


@pytest.mark.parametrize("option, cause", [
    ("--ranks=2", "has no rank 2"), ("--ranks=1-", "not a list of ranks"),
    ("--to=0", "later than --from"), ("--depth=0", "1 or more")])
def test_bad_usage(mpi, tmp_path, option, cause):
    result = mpi.mpitrace("profile", option, write(tmp_path / "t", *LATE_SENDER))
    assert result.status == 2 and cause in result.stderr


def test_diff(mpi, tmp_path):
    runs = write(tmp_path / "a", *LATE_SENDER), write(tmp_path / "b", [recv(1, 10, 92)], [send(0, 90, 91)])
    diff = json.loads(mpi.mpitrace("diff", "--format=json", *runs).stdout)
    assert (diff["functions"][0]["name"], diff["functions"][0]["change"]) == ("MPI_Recv", approx(0.03))
    assert (diff["before"]["waiting"], diff["after"]["waiting"]) == (0.05, 0.08)
    assert not diff["leaks_compared"]
    assert "+30.0 ms" in mpi.mpitrace("diff", *runs).stdout
