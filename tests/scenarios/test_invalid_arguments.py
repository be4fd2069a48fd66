"""Arguments that the standard forbids are named at the call, and legal look-alikes are not."""

import re

import pytest

from harness.build import PROGRAMS
from harness.findings import line_of

pytestmark = [pytest.mark.core, pytest.mark.sanitize]

INVALID = "arguments/invalid.c"


def test_each_is_named_with_its_value(mpi):
    job = mpi.run(INVALID, ranks=1)
    job.assert_as_untraced()
    lines = (PROGRAMS / INVALID).read_text().splitlines()
    expected = {number: quote[1] for number, line in enumerate(lines, 1)
                if (quote := re.search(r'// "(.*)"$', line))}
    found = {f["line"]: f["notes"][0]["text"] for f in job.report.findings if f["rule"] == "invalid-argument"}
    assert found.keys() == expected.keys()
    assert {line: text for line, text in found.items() if expected[line] not in text} == {}
    assert (job.report.status, job.check("--strict").status) == (0, 1)


def test_the_finding_survives_the_abort(mpi):
    job = mpi.run(INVALID, "fatal", ranks=1, status=None)
    assert job.status == job.run_untraced().status != 0
    finding = job.report.only(rule="invalid-argument")
    assert (finding["line"], finding["call"]) == (line_of(INVALID, "// fatal"), "MPI_Send")
    assert (job.report.status, job.check("--strict").status) == (3, 1)


def test_legal_look_alikes(mpi):
    report = mpi.run("arguments/legal.c").check("--strict")
    assert (report.verdict, report.findings) == ("clean", [])
