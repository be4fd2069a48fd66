"""What the archive says of the handles that are left: markers for leaks, and candidates for guesses."""

import pytest

from harness import line_of
from harness.build import output_of

pytestmark = pytest.mark.any_mpi

STACKS = "handles/many_stacks.c"


@pytest.mark.parametrize("how, leaks", [("exit", 3), ("abort", 0), ("quick-exit", 0)])
def test_markers_and_findings_agree_on_a_rank_that_ends_without_finalize(mpi, how, leaks):
    job = mpi.run("failures/dying.c", how, status=None)
    assert sum(finding["count"] for finding in job.report.findings if finding["rule"] == "comm-leak") == leaks
    assert output_of("otf2-marker", job.anchor).count("MPI_Comm_dup at") == leaks


@pytest.fixture(scope="module")
def guesses(mpi):
    return mpi.run(STACKS, 7, ranks=1, flags=["-O0"])


def test_the_archive_lists_each_candidate_once(guesses):
    assert output_of("otf2-print", guesses.anchor).count('Parameter: "candidate"') == 65 + 64


def test_a_report_shows_some_candidates_of_many(mpi, guesses):
    certain = guesses.report.only(line=line_of(STACKS, "Made after every guess"))
    assert certain["candidates"] == [] and "more_candidates" not in certain
    others = [finding for finding in guesses.report.findings if finding is not certain]
    assert [(len(other["candidates"]), other["more_candidates"]) for other in others] == [(32, True)] * 64
    # They stand at one line, so the text shows them together.
    assert mpi.mpitrace("check", guesses.folder).stdout.count("and more") == 1


def test_a_candidate_that_is_not_shown_still_matches(guesses, tmp_path):
    shown = [frame["function"] for finding in guesses.report.findings
             for candidate in finding["candidates"] for frame in candidate["stack"]]
    assert "first_of_all" not in shown
    (tmp_path / "known").write_text("request-leak function=first_of_all\n")
    report = guesses.check("--suppressions", tmp_path / "known")
    assert (len(report.findings), len(report.json["suppressed"])) == (1, 64)
