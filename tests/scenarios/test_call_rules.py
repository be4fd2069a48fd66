"""Errors that MPI raises, and untimely calls: before MPI_Init, on another thread, outside an epoch."""

import re

import pytest

from harness.findings import expectations, line_of

ERRORS = "arguments/errors.c"
LEVELS = "arguments/levels.c"
EPOCHS = "arguments/epochs.c"


def words_of(finding):
    return " / ".join(note["text"] for note in finding["notes"])


@pytest.mark.sanitize
@pytest.mark.core
def test_a_returned_error_is_never_more_than_a_warning(mpi, build):
    job = mpi.run(ERRORS, "returned")
    job.assert_findings("returned")
    assert words_of(job.report.only()).startswith("MPI_Comm_get_attr(MPI_COMM_WORLD, ")
    words = words_of(job.report.only()).partition("returned an error")[2].lower()
    assert words == "" if build.has("abi") else "keyval" in words
    assert job.check("--strict").status == 0
    assert job.check("--fail-on", "call-failed").status == 1
    assert job.check("--strict", "--fail-on", "all").status == 1


names_fatal_errors = pytest.mark.not_on("mpich3", which="prints a fatal error without its code")


@pytest.mark.core
@names_fatal_errors
def test_a_fatal_error_comes_first_and_is_as_untraced(mpi):
    job = mpi.run(ERRORS, "fatal", status=None)
    assert job.status == job.run_untraced().status != 0
    strict = job.check("--strict")
    assert (strict.counts, strict.status, job.report.status) == (expectations(ERRORS, case="fatal"), 1, 3)
    assert "key" in words_of(strict.only()).partition("ended the job with an error")[2].lower()
    account = mpi.mpitrace("check", job.folder).stdout
    assert account.index("rank 1: failed with a fatal MPI error") < account.index(
        "rank 0: taken down by the failure of rank 1")


@pytest.mark.core
def test_the_message_of_a_fatal_error_is_untouched(mpi):
    # Through a daemon, Open MPI's message is sometimes lost.
    job = mpi.run("arguments/invalid.c", "fatal", ranks=None, status=None,
                  env={"OMPI_MCA_ess_singleton_isolated": 1})
    traced, untraced = ([re.sub(r"0x\w+|\d+", "N", line) for line in run.stderr.splitlines()]
                        for run in (job, job.run_untraced()))
    assert traced and traced == untraced


@names_fatal_errors
def test_an_error_that_a_rule_explains_is_a_note_of_that(mpi):
    finding = mpi.run(ERRORS, "explained", status=None).report.only()
    assert finding["rule"] == "invalid-argument"
    call = "MPI_Send(buffer, count -1, MPI_INT, destination 0, tag 0, MPI_COMM_WORLD)"
    assert f"{call} ended" in words_of(finding)


@pytest.mark.parametrize("case", ["no-file", "tag-asked"])
def test_what_is_no_fault_of_the_program(mpi, case):
    assert mpi.run(ERRORS, case).check("--strict").findings == []


@pytest.mark.core
def test_a_large_tag_is_never_an_error(mpi):
    job = mpi.run(ERRORS, "tag")
    job.assert_findings("tag")
    assert (job.check("--strict").only()["severity"], job.check("--strict").status) == ("warning", 0)


@pytest.mark.parametrize("ranks", [2, None])
def test_a_call_before_init_survives_its_abort(mpi, ranks):
    job = mpi.run(ERRORS, "early", ranks=ranks, status=None)
    assert job.status != 0
    finding = job.check("--strict").only()
    assert (finding["rule"], finding["line"]) == ("call-before-init", line_of(ERRORS, "// too early"))


@pytest.mark.parametrize("level, case, expected", [
    ("single", "alone", "wrong"), ("funneled", "alone", "wrong"), ("funneled", "asks", None),
    pytest.param("serialized", "alone", None, marks=pytest.mark.threads), ("serialized", "at-once", "wrong"),
    ("multiple", "finalizes", "finalizes")])
def test_the_thread_level(mpi, level, case, expected):
    job = mpi.run(LEVELS, level, case, ranks=1)
    job.assert_findings(expected)
    if case == "at-once":
        assert job.report.only()["notes"][1]["line"] == line_of(LEVELS, "// the other call")


@pytest.mark.sanitize
@pytest.mark.core
def test_legal_epochs(mpi):
    assert mpi.run(EPOCHS, "legal").check("--strict").findings == []


@pytest.mark.parametrize("case", ["no-epoch", "no-lock", "flush", "no-start", "no-post", "other-rank",
                                  "twice", "after-last-fence", "unfenced"])
def test_a_wrong_epoch(mpi, case):
    report = mpi.run(EPOCHS, case, status=None).report
    assert {key: count for key, count in report.counts.items() if key[0] == "rma-epoch"} == expectations(
        EPOCHS, case=case)
