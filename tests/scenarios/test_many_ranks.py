"""Synthetic jobs with more ranks than the tools may open files."""

import otf2
import pytest

from harness.synthetic import synthetic_job

pytestmark = pytest.mark.any_mpi

FEW_DESCRIPTORS = ["prlimit", "--nofile=32"]


@pytest.fixture(scope="module")
def folder(mpi):
    made = synthetic_job(mpi, ranks=200, ranks_per_host=20, steps=3, convert=0)
    assert len(list((made / "journal").glob("*.ledger"))) == 200
    assert mpi.mpitrace("recover", made, prefix=FEW_DESCRIPTORS).status == 0
    return made


def test_it_is_checked(mpi, folder):
    report = mpi.check("--threads", 4, folder, prefix=FEW_DESCRIPTORS)
    assert report.only(rule="group-leak")["ranks"] == [0]
    assert report.json == mpi.check("--threads", 1, folder).json


def test_definitions_name_each_rank_once_for_each_communicator(folder):
    with otf2.reader.open(str(folder / "traces.otf2")) as reader:
        sizes = [len(group.members) for group in reader.definitions.groups]
        assert sorted(sizes) == [0, *[20] * 10, 200, 200]
        assert len(reader.definitions.system_tree_nodes) == 1 + 10


def test_a_rank_has_two_files_and_no_journal_is_left(folder):
    assert sorted(path.name for path in folder.iterdir() if path.is_dir()) == ["traces"]
    assert len(list((folder / "traces").glob("[0-9]*"))) == 2 * 200
