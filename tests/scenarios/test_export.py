"""mpitrace export. No validator of Trace Event JSON is packaged, so `read_trace_events` holds its rules."""

import json
import re
import shutil
from collections import Counter, defaultdict
from decimal import Decimal

import pytest

from harness import ROOT, Archive, validate
from harness.build import output_of
from harness.crossed_messages import HOSTILE_AS_TEXT, write_crossed_messages

pytestmark = pytest.mark.any_mpi
RANKS, STEPS = 4, 12


@pytest.fixture(scope="module")
def halo(mpi):
    return mpi.run(ROOT / "examples/halo.c", ranks=RANKS)


@pytest.fixture(scope="module")
def exchange(mpi):
    return mpi.run("timeline/exchange.c", ranks=4)


def read_trace_events(text):
    """Returns the slices, each flow's two slices, the lifetimes and the counters."""
    events = defaultdict(list)
    for event in json.loads(text, parse_float=Decimal)["traceEvents"]:
        assert event["ph"] in "MXsfbeC" and event["name"] and event["pid"] > 0 and event["tid"] > 0
        assert event["ph"] == "M" or event["ts"] >= 0
        events[event["ph"]].append(event)
    named = {e["tid"]: e["pid"] for e in events["M"] if e["name"] == "thread_name"}
    threads = defaultdict(list)
    for event in sorted(events["X"], key=lambda e: (e["ts"], -e["dur"])):
        assert named[event["tid"]] == event["pid"] and event["dur"] >= 0
        threads[event["tid"]].append(event)
    for slices in threads.values():
        ends = []
        for event in slices:
            ends = [end for end in ends if end > event["ts"]]
            assert all(event["ts"] + event["dur"] <= end for end in ends), "slices must nest"
            ends.append(event["ts"] + event["dur"])

    def enclosing(event):
        return [s for s in threads[event["tid"]] if s["ts"] < event["ts"] < s["ts"] + s["dur"]][-1]

    def paired(first, last, identity):
        ends = {(e["cat"], e["name"], *identity(e)): e for e in events[last]}
        assert len(ends) == len(events[last])
        pairs = [(e, ends.pop((e["cat"], e["name"], *identity(e)))) for e in events[first]]
        assert not ends and all(start["ts"] <= end["ts"] for start, end in pairs)
        return pairs

    assert all(event["bp"] == "e" for event in events["f"])
    flows = [(enclosing(s), enclosing(f)) for s, f in paired("s", "f", lambda e: [e["id"]])]
    counters = defaultdict(list)
    for event in events["C"]:
        counters[event["pid"] - 1, event["name"] + " handles"].append(event["args"]["handles"])
    return events["X"], flows, paired("b", "e", lambda e: [e["id"]]), counters


def export(mpi, *arguments):
    result = mpi.mpitrace("export", *arguments)
    assert result.status == 0, result.stderr
    return result.stdout


def window_of(mpi, job, first, last):
    """Options for the time from inside rank 0's `first` MPI_Waitall to inside its `last`."""
    slices, *_ = read_trace_events(export(mpi, job.folder))
    waits = [s for s in slices if s["name"] == "MPI_Waitall" and s["pid"] == 1]
    return [(waits[index]["ts"] + waits[index]["dur"] / 2) / 1_000_000 for index in (first, last)]


@pytest.mark.sanitize
def test_perfetto_has_every_call_message_request_and_counter(mpi, halo):
    slices, flows, lifetimes, counters = read_trace_events(export(mpi, "--format", "perfetto", halo.folder))
    assert Counter((s["pid"] - 1, s["name"]) for s in slices) == halo.count_calls()
    assert Counter((a["name"], b["name"], (b["pid"] - a["pid"]) % RANKS) for a, b in flows) == {
        ("MPI_Isend", "MPI_Waitall", 1): RANKS * STEPS,
        ("MPI_Isend", "MPI_Waitall", RANKS - 1): RANKS * STEPS}
    assert Counter(start["name"] for start, _ in lifetimes) == {
        "MPI_Irecv request": 2 * RANKS * STEPS, "MPI_Isend request": RANKS * STEPS,
        "MPI_Isend request, never released": RANKS * STEPS}
    assert {name for _, name in counters} == {f"live {kind} handles" for kind in ("request", "group", "comm")}
    assert counters[3, "live request handles"][-1] == STEPS
    assert counters[0, "live group handles"][:4] == [0, 1, 2, 3]


def test_perfetto_keeps_only_whole_flows_of_a_selection(mpi, halo):
    start, end = window_of(mpi, halo, 3, 8)
    slices, flows, _, counters = read_trace_events(
        export(mpi, "--ranks", "0-1", "--from", start, "--to", end, halo.folder))
    assert {s["pid"] for s in slices} == {1, 2}
    assert min(s["ts"] for s in slices) == pytest.approx(start * 1_000_000, abs=Decimal("0.002"))
    assert max(s["ts"] + s["dur"] for s in slices) == pytest.approx(end * 1_000_000, abs=Decimal("0.002"))
    assert 6 <= len(flows) <= 12
    assert counters[0, "live request handles"][0] == 3 + 4


def test_flows_follow_the_order_of_posting_and_names_stay_text(mpi, tmp_path):
    slices, flows, *_ = read_trace_events(export(mpi, write_crossed_messages(tmp_path / "other")))
    ends = [(a["ts"], b["ts"], a["args"]["bytes_sent"], b["args"]["bytes_received"]) for a, b in flows]
    assert sorted(ends) == [(100, 400, 1, 1), (200, 50, 2, 2)]
    assert [(s["ts"], s["dur"]) for s in slices if s["name"] == HOSTILE_AS_TEXT] == [(0, 500)]


def printed(anchor, *options):
    """otf2-print's records without the summary and the ranks' properties, which an excerpt replaces."""
    summary = "open handle|history|candidate|call site|growth|misuse|pending call|collectives entered"
    records = re.split(r"\n(?! )", output_of("otf2-print", *options, anchor))
    return sorted(r for r in records if not re.search(f'^PARAMETER_.*"({summary})"|^LOCATION|^STRING', r))


@pytest.mark.sanitize
@pytest.mark.parametrize("program, ranks", [
    ("timeline/exchange.c", 4), ("timeline/intercommunicator.c", 3), ("handles/request_makers.c", 2),
    ("handles/other_kinds.c", 2), ("handles/threads.c", 2), ("handles/completions.c", 2),
    ("timeline/handed_over.c", 2)])
def test_an_excerpt_of_everything_loses_no_record(mpi, tmp_path, program, ranks):
    job = mpi.run(program, ranks=ranks)
    export(mpi, "--format", "otf2", "-o", tmp_path / "all", job.folder)
    for options in ([], ["--show-global-defs", "--silent"]):
        assert printed(tmp_path / "all/traces.otf2", *options) == printed(job.anchor, *options)
    export(mpi, "--format", "otf2", "--ranks", "1", "-o", tmp_path / "one", job.folder)
    validate(tmp_path / "one/traces.otf2", matched=False)
    read_trace_events(export(mpi, "--ranks", "1", "--to", "0.000001", job.folder))


def test_peers_and_roots_stay_true_when_ranks_move_up(mpi, exchange, tmp_path):
    export(mpi, "--format", "otf2", "--ranks", "1,3", "-o", tmp_path, exchange.folder)
    assert validate(tmp_path / "traces.otf2") == 1
    cut = Archive(tmp_path / "traces.otf2")
    assert [group.name for group in cut.definitions.location_groups] == ["MPI Rank 1", "MPI Rank 3"]
    assert (cut.sent(3), cut.received(1)) == ([(1, 8, 32)], [(0, 8, 32)])
    assert {record.root for call in cut.calls("MPI_Bcast") for record in call.records[1:]} == {0}


@pytest.mark.sanitize
def test_a_window_keeps_calls_messages_and_collectives_whole(mpi, halo, tmp_path):
    start, end = window_of(mpi, halo, 2, 8)
    export(mpi, "--format", "otf2", "--ranks", "0,1,3", "--from", start, "--to", end, "-o", tmp_path,
           halo.folder)
    assert 16 <= validate(tmp_path / "traces.otf2") <= 28
    cut = Archive(tmp_path / "traces.otf2")
    calls = [call.name for call in cut.calls(rank=0)]
    assert calls[0] == calls[-1] == "MPI_Waitall" and calls.count("MPI_Waitall") == 7
    assert len({len(cut.records("MpiCollectiveEnd", rank=rank)) for rank in (0, 1, 3)}) == 1
    clock = cut.definitions.clock_properties
    times = [Decimal(record.time - clock.global_offset) / clock.timer_resolution for record in cut.records()]
    assert [min(times), max(times)] == pytest.approx([start, end], abs=Decimal("1e-8"))
    assert output_of("otf2-marker", tmp_path / "traces.otf2").count("MPI_Comm_group at") == 2 * 3


def test_an_excerpt_never_passes_for_a_clean_run(mpi, exchange, tmp_path):
    assert exchange.report.verdict == "clean"
    export(mpi, "--format", "otf2", "-o", tmp_path / "cut", exchange.folder)
    report = mpi.check(tmp_path / "cut")
    assert (report.status, report.findings) == (3, [])
    assert "excerpt" in report.json["jobs"][0]["endings"][0]["problem"]
    anchor = output_of("otf2-print", "-I", "--silent", tmp_path / "cut/traces.otf2")
    assert "FORMAT_VERSION" in anchor and "COMMUNICATION_COMPLETE" not in anchor


@pytest.mark.parametrize("options, complaint", [
    (["--ranks", "4"], "has no rank 4"), (["--ranks", "2-1"], "2-1"), (["--ranks", "0,"], "--ranks"),
    (["--from", "2", "--to", "1"], "--to"), (["--from", "9999"], "before the window"),
    (["--format", "otf2"], "-o"), (["--format", "otf2", "-o", "."], "exists already"),
    (["-o", "/dev/full"], "No space left")])
def test_bad_usage_is_named_and_changes_nothing(mpi, halo, tmp_path, options, complaint):
    (tmp_path / "kept").touch()
    result = mpi.mpitrace("export", *options, halo.folder, cwd=tmp_path)
    assert (result.status, result.stdout) == (2, "") and complaint in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["kept"]


@pytest.mark.parametrize("format", ["perfetto", "otf2"])
def test_damage_leaves_no_output(mpi, halo, tmp_path, format):
    copy = shutil.copytree(halo.folder, tmp_path / "job")
    (copy / "traces/2.evt").write_bytes(b"")
    result = mpi.mpitrace("export", "--format", format, "-o", tmp_path / "out", copy)
    assert result.status == 2 and "2.evt: truncated" in result.stderr
    assert list(tmp_path.iterdir()) == [copy]
