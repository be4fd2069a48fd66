"""One-sided accesses that conflict, leave their window, or differ in their types."""

import pytest

from harness import line_of

PROGRAM = "check/accesses.c"


def notes_of(finding):
    return [(note["text"], note.get("line")) for note in finding["notes"]]


@pytest.mark.core
@pytest.mark.sanitize
def test_legal_look_alikes_are_clean(mpi):
    report = mpi.run(PROGRAM, "legal", ranks=3).check("--strict")
    assert (report.findings, report.status) == ([], 0)


@pytest.mark.sanitize
def test_a_conflict_shows_both_accesses(mpi):
    job = mpi.run(PROGRAM, "conflicts", ranks=3)
    job.assert_findings("conflicts")
    other = line_of(PROGRAM, "the other side")
    assert notes_of(job.report.only(line=other - 2)) == [
        ("rank 0 writes bytes 0 to 7 of rank 2's window", other - 2),
        ("rank 1 reads bytes 4 to 11 of rank 2's window", other)]


# MPI may end the job for either.
@pytest.mark.parametrize("case, mark, note, window", [
    ("past", "// overshoots", "rank 2 offers 64 bytes, in units of 4", "// the window"),
    ("unattached", "// unattached", "rank 2 never attached all of that", "// the dynamic window")])
def test_an_access_outside_the_window(mpi, case, mark, note, window):
    report = mpi.run(PROGRAM, case, ranks=3, status=None).check("--strict")
    finding = report.only(rule="rma-out-of-bounds")
    assert (finding["line"], finding["severity"]) == (line_of(PROGRAM, mark), "error")
    assert (note, line_of(PROGRAM, window)) in notes_of(finding)


@pytest.mark.not_on("mpich3", which="hangs in these fences, untraced too")
def test_origin_and_target_types_and_the_assertions_of_a_fence(mpi):
    mpi.run(PROGRAM, "types", ranks=3).assert_findings("types")
