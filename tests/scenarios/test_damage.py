"""A damaged trace gets a message that names the file, and never a hang, a crash or status 0."""

import os
import random
import shutil

import otf2
import pytest

from harness import WITHOUT_PRIVILEGE

pytestmark = [pytest.mark.needs("openmpi4"), pytest.mark.sanitize]

EXCHANGE = "check/exchange.c"
ROUNDS = int(os.environ.get("DAMAGE_ROUNDS", 50))


@pytest.fixture(scope="module")
def archive(mpi):
    job = mpi.run(EXCHANGE)
    assert job.report.status == 0
    return job.folder


@pytest.fixture(scope="module")
def journals(mpi):
    folder = mpi.run(EXCHANGE, env={"MPITRACE_CONVERT": "later"}).folder
    assert not (folder / "traces.otf2").exists()
    return folder


@pytest.fixture
def check(mpi, build):
    # AddressSanitizer reserves terabytes.
    cap = [] if build.sanitize else ["prlimit", f"--as={512 << 20}"]
    return lambda *paths: mpi.mpitrace("check", "--threads=2", *paths, prefix=cap, timeout=20)


def copy_of(folder, place):
    shutil.rmtree(place, ignore_errors=True)
    return shutil.copytree(folder, place, symlinks=True)


def damage(path, chance):
    content = bytearray(path.read_bytes())
    how = chance.choice(["truncate", "alter", "alter", "zero", "remove"])
    if how == "remove":
        return path.unlink()
    # Most of a journal is unused space.
    used = [index for index, byte in enumerate(content) if byte]
    start = chance.choice(used)
    if how == "truncate":
        del content[start:]
    for index in range(start, min(len(content), start + chance.choice([1, 3, 64]))):
        content[index] = 0 if how == "zero" else content[index] ^ chance.randrange(1, 256)
    path.write_bytes(content)


@pytest.mark.parametrize("kind", ["archive", "journals"])
def test_random_damage(request, check, tmp_path, kind):
    original = request.getfixturevalue(kind)
    assert check(copy_of(original, tmp_path / "job")).status == 0
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        job = copy_of(original, tmp_path / "job")
        file = chance.choice(sorted(path for path in job.rglob("*")
                                    if path.is_file() and not path.is_symlink() and path.stat().st_size))
        damage(file, chance)
        result = check(job)
        said = result.stdout + result.stderr
        assert result.status in (2, 3), (seed, file, result)
        # A rank that has left no journal at all is like one that was not traced.
        untraced = kind == "journals" and not file.exists() and "no trace of rank" in said
        assert file.name in said or untraced, (seed, file, result)


def test_what_is_readable_is_still_reported(mpi, tmp_path):
    job = mpi.run(EXCHANGE, "halo")
    os.truncate(job.folder / "traces/0.evt", 100)
    [report] = job.report.json["jobs"]
    assert (job.report.only(rule="request-leak")["ranks"], job.report.status) == ([1], 1)
    assert "0.evt: truncated" in report["problems"][0]
    assert [(ending["ranks"], ending["ending"]) for ending in report["endings"]] == [
        ([0], "damaged"), ([1], "exited")]


@pytest.mark.parametrize("left", [["traces", "traces.def", "traces.marker"], []])
def test_one_lost_job_makes_a_suite_inconclusive(check, archive, tmp_path, left):
    copy_of(archive, tmp_path / "good")
    lost = copy_of(archive, tmp_path / archive.name)
    for part in lost.iterdir():
        if part.name not in left:
            shutil.rmtree(part) if part.is_dir() else part.unlink()
    result = check(tmp_path)
    assert result.status == 3 and f"{lost}/traces.otf2" in result.stdout


def test_a_pipe_in_the_place_of_a_file(check, archive, tmp_path):
    for name in ("traces.otf2", "traces.def", "traces/checksums", "traces/1.evt", "traces/1.def"):
        job = copy_of(archive, tmp_path / "job")
        (job / name).unlink()
        os.mkfifo(job / name)
        result = check(job)
        assert result.status in (2, 3) and name in result.stdout + result.stderr


@pytest.mark.parametrize("format", ["perfetto", "otf2"])
def test_a_truncated_journal_is_not_exported(mpi, journals, tmp_path, format):
    job = copy_of(journals, tmp_path / "job")
    os.truncate(job / "journal/1.ledger", 600)
    export = ["export", "--format", format, "-o", tmp_path / "out", job]
    result = mpi.mpitrace(*export)
    assert result.status == 2 and "1.ledger" in result.stderr and not (tmp_path / "out").exists()
    assert mpi.mpitrace(*export, "--ranks=0").status == 0


def test_a_lack_of_memory_is_not_damage(mpi, build, archive):
    if build.sanitize:
        pytest.skip("AddressSanitizer reserves terabytes")
    results = [mpi.mpitrace("check", "--threads=1", archive, prefix=["prlimit", f"--as={half_mib << 19}"])
               for half_mib in range(24, 100)]
    said = {result.stdout + result.stderr for result in results}
    assert "mpitrace: out of memory\n" in said and results[-1].status == 0
    assert not [text for text in said if "damaged" in text or "cannot read" in text]


def test_a_newer_format(check, archive, tmp_path):
    checksums = copy_of(archive, tmp_path / "job") / "traces/checksums"
    checksums.write_text(checksums.read_text().replace("archive 1\n", "archive 2\n"))
    result = check(tmp_path / "job")
    assert result.status == 2 and "checksums: archive format 2 is newer" in result.stderr


def test_an_archive_of_another_tool(check, tmp_path):
    with otf2.writer.open(str(tmp_path / "other"), timer_resolution=1000) as trace:
        node = trace.definitions.system_tree_node("node")
        rank = trace.definitions.location_group("rank", system_tree_parent=node)
        writer = trace.event_writer("thread", group=rank)
        region = trace.definitions.region("MPI_Barrier")
        writer.enter(1, region)
        writer.leave(2, region)
    for path in (tmp_path, tmp_path / "other/traces.otf2"):
        result = check(path)
        assert result.status == 2 and "holds no handle lifecycles" in result.stderr


def test_a_dead_job_is_recovered_by_check(mpi, journals, tmp_path):
    job = copy_of(journals, tmp_path / "job")
    assert [mpi.check(job).json["jobs"][0]["state"] for _ in range(2)] == ["recovered", "finished"]
    assert not (job / "journal").exists()
    again = mpi.mpitrace("recover", job)
    assert again.status == 0 and "already finished" in again.stdout


def test_a_read_only_job_is_recovered_in_a_scratch_folder(mpi, journals, tmp_path):
    job, scratch = copy_of(journals, tmp_path / "job"), mpi.new_folder()
    files = sorted(job.rglob("*"))
    folders = [job, *(path for path in files if path.is_dir())]
    for folder in folders:
        folder.chmod(0o555)
    report = mpi.check(job, prefix=WITHOUT_PRIVILEGE, env={"TMPDIR": scratch})
    refused = mpi.mpitrace("recover", job, prefix=WITHOUT_PRIVILEGE)
    for folder in folders:
        folder.chmod(0o755)
    assert (report.status, sorted(job.rglob("*")), list(scratch.iterdir())) == (0, files, [])
    assert refused.status == 2 and "Permission denied" in refused.stderr
