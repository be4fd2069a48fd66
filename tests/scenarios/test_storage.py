"""Where journals are kept (MPITRACE_BUFFER_DIR), and when they are converted (MPITRACE_CONVERT)."""

import pytest

from harness import wait_until

pytestmark = pytest.mark.any_mpi

RING = "hosts/ring.c"


def endings(job):
    return [rank["ending"] for rank in job.ranks.values()]


def assert_no_journal_is_left(job, local):
    assert not (job.folder / "journal").exists()
    assert list(local.iterdir()) == []


def test_local_journals_give_the_same_archive(mpi, tmp_path):
    job = mpi.run(RING, 4, env={"MPITRACE_BUFFER_DIR": tmp_path})
    assert_no_journal_is_left(job, tmp_path)
    assert job.validate() == 8
    job.assert_findings()


def test_local_journals_wait_for_recover(mpi, tmp_path):
    job = mpi.run(RING, 4, env={"MPITRACE_BUFFER_DIR": tmp_path, "MPITRACE_CONVERT": "later"})
    assert [path for path in job.folder.rglob("*") if path.is_file() and not path.is_symlink()] == []
    assert len(list(tmp_path.glob("*/*.ledger"))) == 2
    assert mpi.mpitrace("recover", job.folder).status == 0
    assert_no_journal_is_left(job, tmp_path)
    assert job.validate() == 8
    job.assert_findings()


def test_local_journals_survive_a_kill(mpi, tmp_path):
    with mpi.start(RING, 1, "hang", env={"MPITRACE_BUFFER_DIR": tmp_path}) as job:
        wait_until(lambda: job.stdout.count("waiting") == 2)
        assert "still running" in mpi.mpitrace("recover", job.folder).stdout
    wait_until(lambda: mpi.mpitrace("recover", job.folder).status == 0)
    assert_no_journal_is_left(job, tmp_path)
    assert endings(job) == ["killed", "killed"]
    assert job.validate() == 2


def test_each_host_recovers_its_own_journals(mpi, tmp_path):
    job = mpi.run(RING, 4, env={"MPITRACE_BUFFER_DIR": tmp_path, "MPITRACE_CONVERT": "later"})
    journals = sorted(tmp_path.iterdir())
    elsewhere = mpi.new_folder()
    for journal in journals:
        journal.rename(elsewhere / journal.name)

    on_login_node = mpi.mpitrace("recover", job.folder)
    assert on_login_node.status == 2 and "another host's storage" in on_login_node.stderr

    (elsewhere / journals[0].name).rename(journals[0])
    on_first_host = mpi.mpitrace("recover", job.folder)
    assert on_first_host.status == 3 and "another host's storage" in on_first_host.stdout
    assert endings(job) == ["exited", "damaged"]

    assert not journals[0].exists()
    (elsewhere / journals[1].name).rename(journals[1])
    assert mpi.mpitrace("recover", job.folder).status == 0
    assert_no_journal_is_left(job, tmp_path)
    assert job.validate() == 8
    job.assert_findings()
