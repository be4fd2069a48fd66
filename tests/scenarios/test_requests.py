"""Every call that makes or completes a request."""

from collections import Counter

import pytest

from harness import PROGRAMS, line_of

pytestmark = [pytest.mark.core, pytest.mark.sanitize]

MAKERS = ["handles/request_makers.c",
          pytest.param("handles/mpi4_request_makers.c",
                       marks=pytest.mark.needs("MPI_Psend_init", "MPI_Barrier_init"))]
FORMS = ["MPI_Wait", "MPI_Test", "MPI_Waitall", "MPI_Testall",
         "MPI_Waitany", "MPI_Testany", "MPI_Waitsome", "MPI_Testsome"]


@pytest.mark.parametrize("source", MAKERS)
def test_each_leaked_request_is_named_with_its_call(mpi, source):
    job = mpi.run(source, "leak")
    job.assert_findings("leak")
    lines = (PROGRAMS / source).read_text().splitlines()
    for finding in job.report.errors:
        assert finding["call"] + "(" in lines[finding["line"] - 1]
    job.validate(matched=False)


@pytest.mark.parametrize("source", MAKERS)
def test_released_requests_are_clean(mpi, source):
    job = mpi.run(source)
    job.assert_findings()
    job.validate()
    archive = job.archive
    archive.assert_all_released()
    for begun, ended in [("MpiIsend", "MpiIsendComplete"), ("MpiIrecvRequest", "MpiIrecv"),
                         ("NonBlockingCollectiveRequest", "NonBlockingCollectiveComplete")]:
        first, second = (Counter((r.rank, r.request_id) for r in archive.records(kind))
                         for kind in (begun, ended))
        assert first and first == second

    if "mpi4" in source:
        started = archive.records("NonBlockingCollectiveRequest", rank=0)
        assert [r.call.name for r in started] == ["MPI_Start"] * 34
        assert archive.sent(0) == [(1, 7, 16)] and archive.received(1) == [(0, 7, 16)]
    else:
        tags = [1, 2, 3, 4, 5, 6, 11, 11, 12, 12, 13, 13, 14, 14, 15, 15]
        assert archive.sent(0) == archive.received(0) == [(1, tag, 4) for tag in tags]
        assert {r.call.name for r in archive.records("MpiIsend") if r.msg_tag > 10} == {"MPI_Start"}


@pytest.fixture(scope="module")
def completions(mpi):
    return mpi.run("handles/completions.c")


def test_all_forms_of_completion_release(completions):
    completions.assert_findings()
    completions.archive.assert_all_released()
    assert completions.validate() == 32 + 3 + 300 + 1


def test_statuses_are_as_untraced(completions):
    assert completions.stdout.count("form: source 1") == 16
    completions.assert_as_untraced()


def test_wildcards_are_resolved_in_the_completing_call(completions):
    received = {r.msg_tag: (r.call.name, r.sender, r.msg_length)
                for r in completions.archive.records("MpiIrecv", rank=0) if r.msg_tag <= 32}
    assert received == {tag: (FORMS[(tag - 1) // 4], 1, 4 * tag) for tag in range(1, 33)}


def test_sends_end_in_the_completing_call(completions):
    tags = {r.request_id: r.msg_tag for r in completions.archive.records("MpiIsend", rank=1)}
    ended = {tags[r.request_id]: r.call.name for r in completions.archive.records("MpiIsendComplete", rank=1)}
    assert [ended[tag] for tag in range(1, 33)] == [form for form in FORMS for _ in range(4)]


def test_moved_requests_keep_their_identity(completions):
    archive = completions.archive
    posted = [r.request_id for r in archive.records("MpiIrecvRequest", rank=0)]
    tags = {r.request_id: r.msg_tag for r in archive.records("MpiIrecv", rank=0)}
    assert [tags[request] for request in posted[32:35]] == [41, 42, 43]


def test_a_cancelled_receive_is_no_message(completions):
    [cancelled] = completions.archive.records("MpiRequestCancelled", rank=0)
    assert cancelled.call.name == "MPI_Wait"
    [released] = [r for r in cancelled.call.records if r.kind == "request released"]
    assert (released.value, released.attributes["polls"]) == (cancelled.request_id, 5)


def test_failing_calls_make_nothing_and_may_release(mpi):
    job = mpi.run("handles/failing_calls.c")
    job.assert_findings()
    job.assert_as_untraced()
    assert "class 0" not in job.stdout
    job.archive.assert_all_released()
    assert job.archive.sent(0) == []
    assert [call.name for call in job.archive.calls(rank=0) if call.attributes.get("failed")] == [
        "MPI_Isend", "MPI_Irecv", "MPI_Send", "MPI_Barrier", "MPI_Comm_dup", "MPI_Type_free", "MPI_Wait",
        "MPI_Waitall"]
    job.validate(matched=False)


@pytest.mark.needs("MPI_Isendrecv")
class TestIsendrecv:
    def test_one_request_has_both_messages(self, mpi, build):
        job = mpi.run("handles/isendrecv.c")
        job.assert_findings()
        job.assert_as_untraced()
        assert job.validate() == 5
        archive = job.archive
        assert len(archive.records("request created", rank=0)) == 3
        assert archive.sent(0) == [(1, 1, 4), (1, 2, 8), (1, 3, 12)]
        assert archive.sent(1) == [(0, 1, 4), (0, 2, 8)]
        unknown = 2**64 - 1  # MPICH's status is empty.
        lengths = [unknown] * 3 if build.has("mpich") else [4, 8, 12]
        assert archive.received(1) == [(0, tag, length) for tag, length in zip((1, 2, 3), lengths)]
        send, receive = archive.records("MpiIsend", rank=0)[0], archive.records("MpiIrecv", rank=0)[0]
        assert receive.request_id == send.request_id + 2**62

    def test_a_wildcard_is_never_guessed(self, mpi, build):
        job = mpi.run("handles/isendrecv.c", "wildcards")
        job.assert_findings()
        job.validate(matched=not build.has("mpich"))
        assert job.archive.received(0) == ([] if build.has("mpich") else [(1, 5, 20)])
        assert len(job.archive.records("unknown receive", rank=0)) == (1 if build.has("mpich") else 0)

    def test_a_leak_counts_once(self, mpi):
        mpi.run("handles/isendrecv.c", "leak").assert_findings("leak")


@pytest.mark.parametrize("slots, level", [(2, "single"), (40, "single"), (2, "multiple")])
def test_a_guess_made_in_a_test_names_both_candidates(mpi, slots, level):
    source = "handles/tested_copy.c"
    leak = mpi.run(source, slots, level, ranks=1).report.only(rule="request-leak")
    lines = [leak["line"], *(candidate["line"] for candidate in leak["candidates"])]
    expected = [line_of(source, "&second"), line_of(source, "&first")]
    # Where threads may share requests, a test in vain takes the oldest and puts it back as the newest.
    assert lines == expected if level == "single" else sorted(lines) == sorted(expected)
