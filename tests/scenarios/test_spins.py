"""A loop that tests one request takes a short way through the recorder, and is recorded all the same."""

from collections import Counter

import pytest

from harness.findings import line_of

SOURCE = "timeline/spins.cpp"
TESTS = ("MPI_Test", "MPI_Testany", "MPI_Testall")
BRISK = {"OMPI_MCA_mpi_yield_when_idle": 0}

pytestmark = pytest.mark.sanitize


@pytest.mark.not_on("abi", which="leaves the variable of a request as it was if a handler throws")
def test_a_spin_ends_in_a_message_an_error_or_an_exception(mpi):
    job = mpi.run(SOURCE, "endings", env=BRISK)
    in_vain = [int(line) for line in job.stdout.split()]
    assert len(in_vain) == 24
    assert [r.attributes.get("polls", 0) for r in job.archive.records("request released")] == in_vain
    assert job.archive.count(*TESTS) == sum(in_vain) + 24
    assert sum("failed" in call.attributes for call in job.archive.calls(*TESTS)) == 12
    assert job.archive.received(0)[:12] == [(1, 0, 4)] * 6 + [(1, 1, 4)] * 6
    job.archive.assert_all_released()
    assert job.report.errors == []
    job.validate(matched=False)


def test_a_spin_tells_requests_functions_and_callers_apart(mpi):
    job = mpi.run(SOURCE, "changes", ranks=1, env=BRISK)
    calls = Counter()
    for call in job.archive.calls(*TESTS):
        loop = call.attributes["calling_context"].parent.parent
        calls[loop.source_code_location.line_number, call.name] += call.count
    assert calls == {(line_of(SOURCE, "// requests"), "MPI_Test"): 300_000,
                     **{(line_of(SOURCE, "// functions"), name): 100_000 for name in TESTS},
                     (line_of(SOURCE, "// one caller"), "MPI_Test"): 100_000,
                     (line_of(SOURCE, "// another caller"), "MPI_Test"): 200_000}
    assert [r.attributes["polls"] for r in job.archive.records("request released")] == [800_000, 100_000]
    job.assert_findings()


@pytest.mark.any_mpi
@pytest.mark.parametrize("case, requests", [("replaced", 20), ("inherited", 40)])
def test_threads_that_take_turns(mpi, case, requests):
    job = mpi.run(SOURCE, case, ranks=1, env=BRISK)
    assert [r.attributes["polls"] for r in job.archive.records("request released")] == [50_000] * requests
    job.assert_findings()
