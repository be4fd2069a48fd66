"""The archive keeps what each call was given, as OTF2's own reader sees it."""

import re
import subprocess

import pytest

from harness import line_of, require

pytestmark = [pytest.mark.core, pytest.mark.sanitize]

PROGRAM = "timeline/arguments.c"
# As in include/mpitrace/vocabulary.hpp.
PERSISTENT, SYNCHRONOUS, BUFFERED, MATCHED = 1, 1 << 6, 1 << 7, 1 << 8
READY, IN_PLACE, COLLECTIVE, WRITES = 1 << 11, 1 << 12, 1 << 13, 1 << 14
NO_STORE, NO_PRECEDE, NO_SUCCEED = 1 << 17, 1 << 19, 1 << 20
FENCE, LOCK_EXCLUSIVE, UNLOCK, FLUSH_LOCAL, POST, START, COMPLETE, WAIT = 1, 2, 4, 6, 7, 8, 9, 10
ANY, NOBODY = -1, -2


@pytest.fixture(scope="module")
def job(mpi):
    return mpi.run(PROGRAM, ranks=3)


def starts(job, name, rank):
    """The records in calls of that function that refer to arguments."""
    return [record for call in job.archive.calls(name, rank=rank) for record in call.records if record.given]


def values(job, record, names):
    """Some of its arguments, with addresses as offsets into the program's memory."""
    memory = int(re.search(rf"rank {record.rank} memory (\d+)", job.stdout)[1])
    found = [(name, record.given.get(name)) for name in names.split()]
    return [value - memory if value and name.endswith("_address") else value for name, value in found]


def test_the_readers_accept_it_and_the_program_cannot_tell(job):
    assert job.status == 0 and job.messages == []
    assert job.validate() == 14
    job.assert_findings()
    assert {rank["records"] for rank in job.ranks.values()} == {"arguments"}


@pytest.mark.any_mpi
def test_vite_draws_the_messages_between_ranks(job, mpi):
    subprocess.run([require("vite"), job.anchor, "-e", "timeline.svg"], cwd=job.cwd, timeout=60, check=True,
                   env=mpi.environment(QT_QPA_PLATFORM="offscreen", HOME=str(job.cwd)), capture_output=True)
    assert (job.cwd / "timeline.svg").read_text().count("<polygon") >= 6


def test_a_send_has_its_mode_and_buffer(job):
    names = "flags destination send_tag send_signature send_units send_address bytes send_extent"
    found = [values(job, *starts(job, call, 0), names) for call in ("MPI_Rsend", "MPI_Ssend", "MPI_Bsend")]
    assert found == [[READY, 1, 1, "MPI_INT", 4, 8, 16, None],
                     [SYNCHRONOUS, 1, 2, "MPI_DOUBLE", 2, 16, 16, None],
                     [BUFFERED, 1, 3, "MPI_INT", 6, 32, 24, None]]


def test_a_receive_has_source_and_tag_as_posted_and_as_matched(job):
    names = "source receive_tag receive_signature receive_units receive_address capacity"
    posted, = starts(job, "MPI_Irecv", 1)
    assert values(job, posted, names) == [ANY, ANY, "MPI_INT", 9, 512, 36]
    matched, = job.archive.records("MpiIrecv", rank=1)
    assert (matched.request_id, matched.sender, matched.msg_tag) == (posted.request_id, 0, 1)

    blocking = starts(job, "MPI_Recv", 1)[0]
    assert (blocking.kind, blocking.call.line) == ("posted", line_of(PROGRAM, "blocking"))
    assert values(job, blocking, names) == [0, ANY, "MPI_DOUBLE", 2, 600, 16]


def test_a_half_with_nobody_has_no_event(job):
    assert [[record.kind for record in starts(job, "MPI_Sendrecv", rank)] for rank in range(3)] == [
        ["MpiSend"], ["posted"], []]
    assert values(job, *starts(job, "MPI_Sendrecv", 0), "destination source capacity") == [1, NOBODY, 8]


@pytest.mark.parametrize("tag, expected", [
    (10, ["MPI_DOUBLE", 12, 0, 192]),
    (11, ["MPI_INT", 3, 68, 36]),
    (12, ["MPI_CHAR, 40 (MPI_INT, 2 MPI_DOUBLE)", 1, 0, 968]),
    (13, ["MPI_INT, 2 MPI_DOUBLE", 3, 0, 224]),
    (14, ["MPI_FLOAT", 5, 40, None]),
    (15, ["MPI_INT", 6, 48, 52]),
    (16, ["MPI_DOUBLE, MPI_INT", 2, 0, 28]),
], ids=["vector", "backwards", "nested", "resized", "bottom", "subarray", "pair"])
def test_a_derived_type_has_its_exact_signature_and_extent(job, tag, expected):
    sends = [record for record in starts(job, "MPI_Isend", 0) if record.msg_tag == tag]
    assert sends
    for send in sends:
        assert values(job, send, "send_signature send_units send_address send_extent") == expected


def test_each_start_of_a_persistent_request_has_its_arguments(job):
    sends = starts(job, "MPI_Start", 0)
    assert [values(job, send, "flags send_signature send_address") for send in sends] == [
        [PERSISTENT | SYNCHRONOUS, "MPI_SHORT", 128]] * 2


def test_a_probe_says_what_it_asked_for_and_what_it_found(job):
    polled, = starts(job, "MPI_Iprobe", 1)
    assert (polled.kind, polled.value, values(job, polled, "source receive_tag")) == ("probed", 0, [0, ANY])
    assert [polled.attributes[name] for name in ("source", "receive_tag", "bytes")] == [0, 20, 10]
    posted, matched = starts(job, "MPI_Mprobe", 1)
    assert (posted.kind, posted.given["source"], matched.attributes["source"]) == ("posted", ANY, 0)
    receive, = starts(job, "MPI_Mrecv", 1)
    assert receive.attributes["message"] == matched.value != 0
    assert values(job, receive, "flags source receive_units") == [MATCHED, 0, 8]


def test_collectives_are_numbered_as_they_start(job):
    order = ["MPI_Ibcast", "MPI_Iallreduce", "MPI_Gatherv", "MPI_Alltoallw", "MPI_Scatter", "MPI_Comm_free"]
    for rank in range(3):
        ordinals = [record.attributes["ordinal"] for name in order for record in starts(job, name, rank)]
        assert ordinals == [1, 2, 3, 4, 5, 6, 7]


def test_a_collective_has_its_root_op_and_the_buffers_that_count(job):
    names = "root send_units receive_units"
    assert [values(job, *starts(job, "MPI_Ibcast", rank), names) for rank in (0, 2)] == [
        [2, None, 3], [2, 3, None]]
    names = "op flags send_signature send_address receive_address"
    assert values(job, *starts(job, "MPI_Iallreduce", 1), names) == [
        "MPI_MAX", IN_PLACE, "MPI_DOUBLE", None, 64]
    names = "send_units bytes receive_units"
    assert [values(job, *starts(job, "MPI_Scatter", rank), names) for rank in (0, 1)] == [
        [None, None, 4], [4, 48, 4]]


def test_varying_counts_are_listed_and_follow_changes_to_their_array(job):
    first, second = starts(job, "MPI_Gatherv", 0)
    assert first.given["receive blocks"] == [
        (2, {"receive_signature": "MPI_INT", "receive_units": 2, "bytes": 8}),
        (1, {"receive_signature": "MPI_INT", "receive_units": 5, "bytes": 20})]
    assert second.given["receive blocks"][1][1]["receive_units"] == 4
    names = "flags send_units bytes capacity receive_address receive_extent"
    assert values(job, first, names) == [IN_PLACE, 2, None, 28, 516, 96]
    assert "receive blocks" not in starts(job, "MPI_Gatherv", 1)[0].given


def test_blocks_of_different_types_are_listed_and_their_digests_agree(job):
    members = [starts(job, "MPI_Alltoallw", rank)[0].given for rank in range(3)]
    assert [(peers, block["send_signature"], block["send_units"])
            for peers, block in members[2]["send blocks"]] == [(2, "MPI_DOUBLE", 1), (1, "MPI_INT", 3)]
    assert members[0]["send_digest"] != members[0]["receive_digest"]
    assert sum(member["send_digest"] - member["receive_digest"] for member in members) % 2 ** 64 == 0


def test_an_access_says_where_it_reaches_in_the_window(job):
    made, = job.archive.records("RmaWinCreate", rank=1)
    assert (made.attributes["capacity"], made.attributes["displacement_unit"]) == (400, 4)
    put, = starts(job, "MPI_Put", 0)
    assert put.attributes["displacement"] == 7
    assert values(job, put, "destination send_units target_signature target_units target_extent") == [
        1, 2, "MPI_INT", 2, 16]
    sums = starts(job, "MPI_Accumulate", 0)
    assert [(record.attributes["displacement"], record.given["op"]) for record in sums] == [
        (slot, "MPI_SUM") for slot in range(3)]
    assert len({record.attributes["arguments"] for record in sums}) == 1


def test_epochs_have_their_assertions_targets_and_groups(job):
    def synchronizations(rank):
        return [values(job, record, "synchronization flags destination members")
                for record in job.archive.records(rank=rank) if "synchronization" in (record.given or {})]

    fences = [[FENCE, NO_PRECEDE, None, None], [FENCE, NO_SUCCEED | NO_STORE, None, None]]
    assert synchronizations(0) == fences + [
        [LOCK_EXCLUSIVE, None, 2, None], [FLUSH_LOCAL, None, 2, None], [UNLOCK, None, 2, None],
        [START, None, None, [(1, {"destination": 1})]], [COMPLETE, None, None, None]]
    assert synchronizations(1) == fences + [
        [POST, None, None, [(1, {"destination": 0}), (1, {"destination": 2})]], [WAIT, None, None, None]]


def test_the_collectives_of_a_file_are_numbered(job):
    calls = ["MPI_File_set_size", "MPI_File_write_at", "MPI_File_write_at_all", "MPI_File_close"]
    records = [record for call in calls for record in starts(job, call, 2)]
    assert [record.attributes.get("ordinal") for record in records] == [1, None, 2, 3]
    assert values(job, records[2], "flags send_signature send_units") == [
        WRITES | COLLECTIVE, "MPI_DOUBLE", 2]
    assert records[2].given["file"].name == "data"


def test_a_call_that_fails_has_its_code_and_starts_nothing(job):
    failed = [call for call in job.archive.calls("MPI_Isend") if "failed" in call.attributes]
    assert len(failed) == 2 and [record for record in job.archive.records() if record.call in failed] == []
    assert f"code {failed[1].attributes['error_code']}\n" in job.stdout
    assert "invalid rank" in failed[1].attributes["error_text"].lower()


def test_a_send_that_is_cancelled_and_freed_has_no_known_outcome(mpi):
    job = mpi.run(PROGRAM, "abandoned", ranks=1)
    ends = ["MpiIsendComplete", "MpiRequestCancelled", "unknown send"]
    started, ended = job.archive.records("MpiIsend", *ends)
    assert (ended.kind, ended.value) == ("unknown send", started.request_id)


def test_a_steady_loop_defines_its_arguments_once(mpi):
    assert len(mpi.run(PROGRAM, "steady", 500, ranks=1).archive.records("arguments")) == 2


def test_ids_are_used_again_when_too_few_calls_repeat(mpi):
    job = mpi.run(PROGRAM, "moving", 2500, ranks=1)
    assert max(record.value for record in job.archive.records("arguments")) == 1024
    first, *_ = sends = starts(job, "MPI_Isend", 0)
    assert [send.given["send_address"] - first.given["send_address"] for send in sends] == [
        step % 1500 for step in range(2500)]
    assert {record.given["capacity"] for record in starts(job, "MPI_Recv", 0)} == {2048}
