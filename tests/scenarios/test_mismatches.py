"""Sends, receives and the members of collectives that disagree, and what --strict makes of them."""

import pytest

from harness import ROOT, line_of

PROGRAM = "check/mismatches.c"


def notes_of(finding):
    return [note["text"] for note in finding["notes"]]


@pytest.fixture(scope="module")
def ring(mpi):
    return mpi.run(PROGRAM, "ring", ranks=3)


@pytest.mark.core
@pytest.mark.sanitize
def test_legal_look_alikes_are_clean(mpi):
    report = mpi.run(PROGRAM, "legal", ranks=3).check("--strict")
    # One rank makes a call that fails, which must not put it out of step.
    assert dict(report.counts) == {("invalid-argument", "mismatches.c", line_of(PROGRAM, "77, WORLD")): 1}


@pytest.mark.parametrize("case, ranks, notes", [
    ("member", [1], ["rank 0 sent 2 x (MPI_INT, 2 MPI_DOUBLE)",
                     "rank 1 expected 2 x (MPI_INT, 2 MPI_INT64_T)"]),
    ("returned", [1], ["rank 0 sent 5 MPI_INT", "rank 1 had room for 4 MPI_INT"]),
    ("op", [0], ["rank 0 reduces with MPI_MAX", "rank 1 reduces with MPI_SUM"]),
    ("root", [2], ["rank 2 names root 1", "rank 0 names root 0"]),
    ("skipped", [1], ["rank 1 calls MPI_Bcast", "rank 0 calls MPI_Reduce"]),
    ("across", [2], ["rank 2 expects 1 MPI_FLOAT from rank 0", "rank 0 gives 1 MPI_INT to rank 2"]),
    ("grid", [1], ["rank 1 describes another topology", "rank 0 describes the topology of most"]),
    pytest.param("group", [0],
                 ["rank 0 gives a group of 2 ranks from rank 0, which only 1 of its members gives"],
                 marks=pytest.mark.needs("openmpi")),  # MPICH hangs.
    ("alone", [0], ["ranks 1-2 finalized without making this call"]),
])
def test_a_mistake_is_one_finding_that_shows_both_sides(mpi, case, ranks, notes):
    job = mpi.run(PROGRAM, case, ranks=3)
    job.assert_findings(case)
    [finding] = job.report.findings
    found = notes_of(finding)
    if case == "returned":
        assert found.pop().startswith("MPI_Recv(buffer, count 4, MPI_INT, source 0, tag 0")
    assert (finding["severity"], finding["ranks"], found) == ("warning", ranks, notes)


@pytest.mark.needs("openmpi")  # MPICH ends the job at the first.
def test_one_mistake_does_not_hide_the_next(mpi):
    mpi.run(PROGRAM, "two", ranks=3).assert_findings("two")


def test_a_member_that_never_comes_is_traced_to_where_the_call_sites_part(mpi):
    job = mpi.run(PROGRAM, "parted", ranks=3)
    job.assert_findings("parted")
    extra = line_of(PROGRAM, "the extra call")
    assert [note.get("line") for note in job.report.findings[0]["notes"]] == [None, extra, extra + 1]


@pytest.mark.parametrize("case", ["fatal", "wildcard"])
def test_the_cause_of_an_abort_is_named(mpi, case):
    report = mpi.run(PROGRAM, case, status=None).check("--strict")
    assert (report.status, report.only(rule="message-truncated")["line"]) == (1, line_of(PROGRAM, f"[{case}"))


# With 34 ranks the root's blocks are too many to list.
@pytest.mark.parametrize("ranks, note", [
    (3, "rank 0 expects 1 MPI_INT from rank 2"),
    pytest.param(34, "rank 0 takes part, and the length of some rank's block is not what its receiver "
                     "expects",
                 marks=pytest.mark.needs("openmpi"))])
def test_varying_counts_are_compared_though_the_collective_never_ends(mpi, ranks, note):
    finding = mpi.run(PROGRAM, "varying", ranks=ranks, status=None).report.only(rule="collective-mismatch")
    assert finding["line"] == line_of(PROGRAM, "[varying]") and note in notes_of(finding)


def test_a_mistake_that_all_ranks_repeat_reads_as_one(ring):
    ring.assert_findings("ring")
    [finding] = ring.report.findings
    assert (finding["ranks"], len(finding["notes"])) == ([0, 1, 2], 2)
    assert finding["notes"][0]["line"] == line_of(PROGRAM, "the ring's send")


@pytest.mark.parametrize("options, status, severities", [
    ("", 0, ["warning"]), ("--fail-on warning", 0, ["warning"]), ("--fail-on all", 0, ["warning"]),
    ("--fail-on type-*", 0, ["warning"]), ("--fail-on type-mismatch", 1, ["warning"]),
    ("--ignore warning", 0, []), ("--strict", 1, ["error"]), ("--strict --fail-on type-*", 1, ["error"]),
    ("--strict --fail-on *-leak", 0, ["error"]), ("--strict --ignore warning", 1, ["error"]),
    ("--strict --ignore type-mismatch", 0, [])])
def test_only_strict_or_its_name_makes_misuse_fail(ring, options, status, severities):
    report = ring.check(*options.split())
    assert (report.status, [finding["severity"] for finding in report.findings]) == (status, severities)


def test_a_baseline_accepts_misuse_with_or_without_strict(ring):
    ring.check("--write-baseline", "known")
    assert ring.check("--strict", "--baseline", "known").status == 0


def test_strict_is_inconclusive_where_the_timeline_has_gaps(mpi):
    job = mpi.run(PROGRAM, "ring", ranks=3, env={"MPITRACE_MODE": "leaks"})
    assert (job.report.status, job.report.findings, job.check("--strict").status) == (0, [], 3)
    assert "not all compared: the timeline is not whole" in job.report.json["remarks"][0]


@pytest.mark.any_mpi
def test_an_archive_without_arguments_says_what_it_cannot_answer(mpi):
    sample = ROOT / "tests/samples/archive-1"
    assert "recorded no arguments" in mpi.check(sample).json["remarks"][0]
    assert mpi.check("--strict", "--fail-on", "none", sample).status == 3
