"""Groups, the other kinds of handle, and values that several handles share."""

import pytest

from harness import PROGRAMS, line_of

pytestmark = [pytest.mark.core, pytest.mark.sanitize]

PROGRAMS_AND_RANKS = [("handles/groups.c", 3), ("handles/other_kinds.c", 2),
                      pytest.param("handles/sessions.c", 1, marks=pytest.mark.needs("MPI_Session_init"))]


@pytest.fixture(autouse=True)
def runs_on_this_mpi(request, build):
    if build.has("mvapich") and "other_kinds" in request.node.name:
        pytest.skip("with MVAPICH this program does not end, traced or not")


@pytest.mark.parametrize("source, ranks", PROGRAMS_AND_RANKS)
def test_each_leak_is_named_with_its_call(mpi, source, ranks):
    # To Open MPI 5 an open session is an improper exit.
    job = mpi.run(source, "leak", ranks=ranks, status=None if "sessions" in source else 0)
    job.assert_findings("leak")
    lines = (PROGRAMS / source).read_text().splitlines()
    for finding in job.report.findings:
        assert finding["call"] + "(" in lines[finding["line"] - 1]
        assert finding["ranks"] == list(range(ranks))
        warning = finding["rule"] in ("errhandler-leak", "keyval-leak")
        assert finding["severity"] == ("warning" if warning else "error")
    job.validate(matched=False)


@pytest.mark.parametrize("source, ranks", PROGRAMS_AND_RANKS[1:])
def test_released_handles_are_clean(mpi, source, ranks):
    job = mpi.run(source, ranks=ranks)
    job.assert_findings()
    assert job.validate() > 0
    job.archive.assert_all_released()


@pytest.fixture(scope="module")
def groups(mpi):
    return mpi.run("handles/groups.c", ranks=3)


def test_released_groups_are_clean(groups):
    groups.assert_findings()
    groups.assert_as_untraced()
    groups.validate()
    groups.archive.assert_all_released()


def test_a_group_has_its_size_and_parents(groups):
    created = groups.archive.records("group created", rank=0)
    maker = {r.value: r.call.name.removeprefix("MPI_") for r in created}
    described = {maker[r.value]: (r.attributes["size"], maker.get(r.attributes.get("parent")),
                                  maker.get(r.attributes.get("second_parent"))) for r in created}
    assert described == {
        "Comm_group": (3, None, None),
        "Group_incl": (2, "Comm_group", None),
        "Group_excl": (2, "Comm_group", None),
        "Group_union": (3, "Group_incl", "Group_excl"),
        "Group_intersection": (1, "Group_incl", "Group_excl"),
        "Group_difference": (1, "Group_excl", "Group_incl"),
        "Group_range_incl": (2, "Comm_group", None),
        "Group_range_excl": (1, "Comm_group", None),
        "Comm_remote_group": (2, None, None),
        "Win_get_group": (3, None, None),
        "File_get_group": (3, None, None),
    }


def test_group_queries_are_in_the_timeline(groups):
    for name in ["MPI_Group_size", "MPI_Group_rank", "MPI_Group_translate_ranks", "MPI_Group_compare"]:
        assert groups.archive.count(name, rank=1) == 1


def test_conversions_are_in_the_timeline_where_they_are_functions(groups, build):
    names = ("toint", "fromint") if build.has("abi") else ("c2f", "f2c")
    calls = 0 if build.has("mpich") and not build.has("abi") else 1  # MPICH's header has macros.
    assert [groups.archive.count(f"MPI_Group_{name}", rank=1) for name in names] == [calls, calls]


def test_the_counter_follows_live_groups(groups):
    values = [r.values[0] for r in groups.archive.records("Metric", rank=0)
              if "group" in r.metric.members[0].name]
    changes = [value for before, value in zip([0, *values], values) if value != before]
    assert changes == [1, 2, 3, 4, 5, 6, 7, 8, 7, 6, 5, 4, 3, 2, 1, 0, 1, 2, 3, 2, 1, 0]


def test_shared_values_lose_no_leak_and_invent_none(mpi):
    job = mpi.run("handles/shared_values.c")
    job.assert_findings()
    assert job.validate() == 6


@pytest.mark.needs("mpi4py")
def test_garbage_collection_frees_no_communicator(mpi, build):
    job = mpi.run(build.python, PROGRAMS / "handles/garbage.py")
    finding = job.report.only(rule="comm-leak")
    assert finding["count"] == 2 and finding["call"] == "MPI_Comm_dup"
    assert len(job.archive.records("comm released", rank=0)) == 1


@pytest.fixture(scope="module")
def threads(mpi):
    return mpi.run("handles/threads.c")


@pytest.mark.threads
def test_threads_lose_no_leak_and_invent_none(threads):
    threads.assert_findings()
    assert threads.validate() == 2 * 4 * 201


@pytest.mark.threads
def test_a_second_thread_comes_while_the_first_takes_no_locks(mpi):
    mpi.run("handles/second_thread.c", ranks=1).assert_findings()


@pytest.mark.threads
def test_each_thread_has_a_location(threads):
    archive = threads.archive
    assert sorted(location.group._ref for location in archive.definitions.locations) == [0] * 5 + [1] * 5
    assert sorted(call.thread for call in archive.calls("MPI_Info_create", rank=0)) == [1, 2, 3, 4]
    assert archive.ranks[0]["thread_multiple"] == 1


@pytest.mark.threads
def test_a_request_is_completed_on_another_thread(threads):
    line = line_of("handles/threads.c", "MPI_Irecv(&received")
    made = {r.value: r.thread for r in threads.archive.records("request created", rank=0)
            if r.call.line == line}
    released = {r.value: r.thread for r in threads.archive.records("request released", rank=0)}
    assert len(made) == 4 and all(released[request] != thread for request, thread in made.items())
