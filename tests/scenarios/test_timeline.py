"""The archive as a viewer sees it."""

import subprocess

import otf2
import pytest
from otf2.enums import CollectiveOp, GroupType, LocationGroupType, LocationType, Paradigm, RegionRole

from harness import line_of, require
from harness.build import output_of

MESSAGES, RENUMBERED = 16, 2  # The latter are on communicators whose ranks differ from the world's.


@pytest.fixture(scope="module")
def job(mpi):
    return mpi.run("timeline/exchange.c", ranks=4, env={"MPITRACE_LABEL": "first try"})


@pytest.mark.sanitize
def test_the_job_is_clean_and_needs_no_later_step(job):
    assert sorted(path.name for path in job.folder.iterdir()) == [
        "traces", "traces.def", "traces.marker", "traces.otf2"]
    assert job.validate() == MESSAGES
    job.assert_findings()
    job.assert_as_untraced()


def test_the_anchor_describes_the_job(job, build):
    anchor = output_of("otf2-print", "--show-info", "--silent", job.anchor)
    for text in ["MPITRACE::FORMAT_VERSION", "OTF2::MPI_COMMUNICATION_COMPLETE", "first try", "exchange",
                 str(job.cwd), " ".join(build.version.split()[:2])]:
        assert text in anchor
    for rank in range(4):
        properties = job.archive.ranks[rank]
        assert [properties[name] for name in ("ending", "exit_status", "world")] == ["exited", 0, "finalized"]


def test_ranks_and_threads_follow_the_conventions(job):
    definitions = job.archive.definitions
    assert [(group.name, group.location_group_type) for group in definitions.location_groups] == [
        (f"MPI Rank {rank}", LocationGroupType.PROCESS) for rank in range(4)]
    assert [location.type for location in definitions.locations] == [LocationType.CPU_THREAD] * 4
    assert [(node.class_name, node.parent is None) for node in definitions.system_tree_nodes] == [
        ("machine", True), ("node", False)]
    first, *others = definitions.groups
    assert (first.group_type, first.paradigm) == (GroupType.COMM_LOCATIONS, Paradigm.MPI)
    assert list(first.members) == list(definitions.locations)
    assert [len(group.members) for group in others if group.group_type == GroupType.COMM_SELF] == [0]


def test_the_clock_covers_every_event(job):
    with otf2.reader.open(str(job.anchor)) as reader:
        clock = reader.definitions.clock_properties
        events = list(reader.events)
    assert all(0 <= event.time - clock.global_offset <= clock.trace_length for _, event in events)
    for rank in range(4):
        kinds = [type(event).__name__ for location, event in events if location._ref == rank]
        assert (kinds[0], kinds[-1]) == ("ProgramBegin", "ProgramEnd")


def test_regions_have_roles_and_families(job):
    regions = {call.name: call.region for call in job.archive.calls()}
    assert {region.paradigm for region in regions.values()} == {Paradigm.MPI}
    for name, role, family in [("MPI_Send", RegionRole.POINT2POINT, "p2p"),
                               ("MPI_Barrier", RegionRole.BARRIER, "collective"),
                               ("MPI_Bcast", RegionRole.COLL_ONE2ALL, "collective"),
                               ("MPI_Gather", RegionRole.COLL_ALL2ONE, "collective"),
                               ("MPI_Allreduce", RegionRole.COLL_ALL2ALL, "collective"),
                               ("MPI_Scan", RegionRole.COLL_OTHER, "collective"),
                               ("MPI_Type_commit", RegionRole.FUNCTION, "datatype")]:
        assert (regions[name].region_role, regions[name].description) == (role, family), name


def test_messages_have_peers_tags_and_bytes(job):
    archive = job.archive
    assert archive.sent(0) == [(1, 1, 4), (1, 2, 8), (1, 3, 12), (1, 4, 16), (1, 5, 20), (3, 6, 24)]
    assert archive.received(1) == [(0, 1, 4), (0, 2, 8), (0, 3, 12), (0, 4, 16), (0, 5, 20), (2, 6, 24),
                                   (0, 8, 32)]
    assert (3, 7, 28) in archive.sent(2) and (2, 7, 28) in archive.received(3)
    [exchange] = archive.calls("MPI_Sendrecv", rank=0)
    assert [record.kind for record in exchange.records] == ["MpiSend", "posted", "MpiRecv"]
    assert exchange.line == line_of("timeline/exchange.c", "MPI_Sendrecv(")


def test_no_message_arrives_before_it_is_sent(job):
    sent = {r.msg_tag: r.time for r in job.archive.records("MpiSend", rank=0)}
    received = [r for r in job.archive.records("MpiRecv", "MpiIrecv", rank=1) if r.msg_tag <= 5]
    assert len(received) == 5 and all(r.time >= sent[r.msg_tag] for r in received)


# Integers given and taken by rank 1, which is the root, and by rank 2.
@pytest.mark.parametrize("name, rooted, on_root, on_other", [
    ("Barrier", False, (0, 0), (0, 0)), ("Bcast", True, (3, 0), (0, 3)),
    ("Gather", True, (2, 8), (2, 0)), ("Gatherv", True, (2, 10), (3, 0)),
    ("Scatter", True, (8, 2), (0, 2)), ("Scatterv", True, (10, 2), (0, 3)),
    ("Allgather", False, (2, 8), (2, 8)), ("Allgatherv", False, (2, 10), (3, 10)),
    ("Alltoall", False, (8, 8), (8, 8)), ("Alltoallv", False, (10, 8), (10, 12)),
    ("Alltoallw", False, (10, 8), (10, 12)), ("Reduce", True, (3, 3), (3, 0)),
    ("Allreduce", False, (3, 3), (3, 3)), ("Reduce_scatter", False, (10, 2), (10, 3)),
    ("Reduce_scatter_block", False, (8, 2), (8, 2)), ("Scan", False, (3, 3), (3, 3)),
    ("Exscan", False, (3, 3), (3, 3))])
def test_a_collective_has_its_root_and_bytes(job, name, rooted, on_root, on_other):
    for rank, (given, taken) in [(1, on_root), (2, on_other)]:
        [call] = job.archive.calls(f"MPI_{name}", rank=rank)
        begin, end = call.records
        assert (begin.kind, end.collective_op) == ("MpiCollectiveBegin", getattr(CollectiveOp, name.upper()))
        assert (end.size_sent, end.size_received) == (4 * given, 4 * taken)
        assert end.root == (1 if rooted else 0xFFFFFFFF)


def test_a_communicator_has_one_definition_with_name_and_parent(job):
    described = sorted((comm.name, comm.parent and comm.parent.name, [m._ref for m in comm.group.members])
                       for comm in job.archive.definitions.comms)
    assert described == [("", "MPI_COMM_WORLD", [0, 1, 2, 3]),
                         ("MPI_COMM_SELF", None, []), ("MPI_COMM_WORLD", None, [0, 1, 2, 3]),
                         ("even", "MPI_COMM_WORLD", [2, 0]), ("even copy", "even", [2, 0]),
                         ("odd", "MPI_COMM_WORLD", [3, 1]), ("odd copy", "odd", [3, 1])]


@pytest.mark.parametrize("name, record, operation", [
    ("MPI_Comm_dup", "CommCreate", CollectiveOp.CREATE_HANDLE),
    ("MPI_Comm_free", "CommDestroy", CollectiveOp.DESTROY_HANDLE)])
def test_a_communicator_is_made_and_freed_in_a_collective(job, name, record, operation):
    call = job.archive.calls(name, rank=0)[0]
    begin, inner, end = [r for r in call.records if r.kind.startswith(("Mpi", "Comm"))]
    assert (begin.kind, inner.kind, end.collective_op) == ("MpiCollectiveBegin", record, operation)
    assert inner.communicator.name == "even copy"


@pytest.mark.sanitize
def test_peers_of_an_intercommunicator_are_in_its_remote_group(mpi):
    job = mpi.run("timeline/intercommunicator.c", ranks=3)
    job.assert_findings()
    assert job.validate() == 6
    assert output_of("otf2-print", "--show-global-defs", job.anchor).count("\nINTER_COMM ") == 2


@pytest.mark.any_mpi
def test_each_leak_has_a_marker(mpi):
    job = mpi.run("handles/groups.c", "leak", ranks=3)
    listing = output_of("otf2-marker", job.anchor)
    markers = [line for line in listing.splitlines() if line.startswith("MARKER ")]
    assert len(markers) == 3 * 11
    place = f"groups.c:{line_of('handles/groups.c', 'MPI_Group_union')}"
    assert sum("MPI_Group_union" in marker and place in marker for marker in markers) == 3


@pytest.mark.any_mpi
def test_vite_draws_an_arrow_for_each_message(job, mpi):
    subprocess.run([require("vite"), job.anchor, "-e", "timeline.svg"], cwd=job.cwd, timeout=60, check=True,
                   env=mpi.environment(QT_QPA_PLATFORM="offscreen", HOME=str(job.cwd)), capture_output=True)
    # OTF2 gives a peer as a rank in its communicator, and ViTE 1.2 pairs only those that are world ranks too.
    assert (job.cwd / "timeline.svg").read_text().count("<polygon") in (MESSAGES, MESSAGES - RENUMBERED)
