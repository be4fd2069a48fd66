"""A journal of each released format opens, whole."""

import shutil
from collections import Counter
from pathlib import Path

import otf2
import pytest

pytestmark = [pytest.mark.any_mpi, pytest.mark.sanitize]


# All are of samples/journal-1/program.c, with this many steps in its loop.
@pytest.mark.parametrize("version, steps", [(1, 100), (2, 200), (3, 500), (4, 100), (5, 100)])
def test_format(mpi, tmp_path, version, steps):
    job = shutil.copytree(Path(__file__).parents[1] / f"samples/journal-{version}", tmp_path / "job")
    report = mpi.check(job)
    assert report.status == 1
    assert sorted((finding["rule"], finding["call"], finding["count"]) for finding in report.findings) == [
        ("comm-leak", "MPI_Comm_split", 2), ("group-leak", "MPI_Comm_group", 2),
        ("request-leak", "MPI_Isend", 6)]
    assert not (job / "journal").exists()

    with otf2.reader.open(str(job / "traces.otf2")) as archive:
        records = Counter(event.parameter.name if hasattr(event, "parameter") else type(event).__name__
                          for _, event in archive.events)
    expected = {"MpiIsend": 2 * steps, "MpiIsendComplete": 2 * steps - 6, "MpiIrecv": 2 * steps, "RmaPut": 2,
                "IoOperationComplete": 2, "request created": 4 * steps, "request released": 4 * steps - 6}
    assert {name: records[name] for name in expected} == expected
    assert (records["arguments"] > 0) == (version >= 4)
    assert mpi.check("--strict", "--fail-on", "none", job).status == (0 if version >= 4 else 3)
