"""A journal of each released format opens, whole."""

import shutil
from collections import Counter
from pathlib import Path

import otf2
import pytest

pytestmark = [pytest.mark.any_mpi, pytest.mark.sanitize]


def test_format_1(mpi, tmp_path):
    job = shutil.copytree(Path(__file__).parents[1] / "samples/journal-1", tmp_path / "job")
    report = mpi.check(job)
    assert report.status == 1
    assert sorted((finding["rule"], finding["call"], finding["count"]) for finding in report.findings) == [
        ("comm-leak", "MPI_Comm_split", 2), ("group-leak", "MPI_Comm_group", 2),
        ("request-leak", "MPI_Isend", 6)]
    assert not (job / "journal").exists()

    with otf2.reader.open(str(job / "traces.otf2")) as archive:
        records = Counter(type(event).__name__ for _, event in archive.events)
    expected = {"MpiIsend": 200, "MpiIsendComplete": 194, "MpiIrecv": 200, "RmaPut": 2,
                "IoOperationComplete": 2}
    assert {name: records[name] for name in expected} == expected
