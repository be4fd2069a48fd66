"""The rules about buffers: what live operations share, what changes under them, and what they lie in."""

import shutil

import pytest

from harness.build import output_of
from harness.findings import line_of

FULL = {"MPITRACE_CHECKS": "full"}
LIVE = "buffers/live.c"


def notes_of(finding):
    return [(note["text"], note.get("line")) for note in finding["notes"]]


@pytest.fixture(scope="module")
def live(mpi):
    return mpi.run(LIVE, ranks=1, env=FULL)


@pytest.mark.sanitize
@pytest.mark.core
def test_full_checks_find_each_misuse_of_a_live_buffer(live):
    live.assert_findings("full")
    live.assert_as_untraced()
    assert live.check("--strict").status == 1


def test_default_checks_find_all_that_needs_no_reading(mpi):
    job = mpi.run(LIVE, ranks=1)
    job.assert_findings()
    assert "MPITRACE_CHECKS=full" in " ".join(job.check("--strict").json["remarks"])


def test_both_calls_are_named(live):
    overlap = live.report.only(line=line_of(LIVE, "a + 7"))
    assert "from offset 0 on" in overlap["notes"][0]["text"]
    assert notes_of(overlap)[1] == ("that operation was started by", line_of(LIVE, "// the earlier receive"))
    persistent = live.report.only(call="MPI_Recv_init")
    assert ("it was started by", line_of(LIVE, "// makes it live")) in notes_of(persistent)
    change = live.report.only(line=line_of(LIVE, "&r[turn]"))
    assert notes_of(change)[1] == ("this was found by", line_of(LIVE, "// finds the change"))


def test_each_is_a_marker(live):
    live.validate(matched=False)
    markers = output_of("otf2-marker", live.anchor)
    assert all(rule in markers for rule in ("buffer-overlap", "buffer-modified", "buffer-out-of-scope"))
    assert f"live.c:{line_of(LIVE, 'a + 7')}: the buffer that it writes shares bytes" in markers


def test_with_checks_off_nothing_is_found_or_promised(mpi):
    job = mpi.run(LIVE, ranks=1, env={"MPITRACE_CHECKS": "off"})
    assert (job.report.status, job.report.findings) == (0, [])
    strict = job.check("--strict")
    assert strict.status == 3 and "MPITRACE_CHECKS was off" in strict.json["problems"][0]


@pytest.mark.parametrize("setting, found", [("", True), ("default", False)])
def test_a_strict_run_has_full_checks_unless_told_otherwise(mpi, build, setting, found):
    run = mpi.mpitrace("run", "--strict", "--", build.mpirun, "-n", 1, build.compile(LIVE),
                       env={"MPITRACE_CHECKS": setting}, cwd=mpi.new_folder())
    assert (run.status, "[buffer-modified]" in run.stdout) == (1, found)


@pytest.mark.sanitize
@pytest.mark.parametrize("flags", [[], ["-O2"]], ids=["O0", "O2"])
@pytest.mark.core
def test_legal_look_alikes(mpi, flags):
    report = mpi.run("buffers/legal.c", env=FULL, flags=flags).check("--strict")
    assert (report.verdict, report.findings) == ("clean", [])


@pytest.mark.sanitize
@pytest.mark.core
def test_overlap_is_exact_for_random_datatypes(mpi):
    job = mpi.run("buffers/random_types.c", 1, ranks=1, env=FULL)
    overlapping, _, pairs = job.stdout.split()
    assert 100 < int(overlapping) < int(pairs) - 100
    line = line_of("buffers/random_types.c", "// overlapping")
    assert job.report.counts == {("buffer-overlap", "random_types.c", line): int(overlapping)}


@pytest.mark.parametrize("flags", [[], ["-O2"]], ids=["O0", "O2"])
@pytest.mark.parametrize("source", [
    pytest.param("variables.c", marks=pytest.mark.sanitize), "variables.cpp",
    pytest.param("variables.F90", marks=pytest.mark.needs("fortran"))])
def test_variables_by_their_debug_information(mpi, source, flags):
    lenient = ["-fallow-argument-mismatch"] if source.endswith("F90") else []
    mpi.run(f"buffers/{source}", ranks=1, flags=[*flags, *lenient]).assert_findings("-O2" if flags else "-O0")


@pytest.mark.any_mpi
def test_the_words_name_the_variable(mpi):
    job = mpi.run("buffers/variables.c", ranks=1)
    assert {note["text"] for finding in job.report.findings for note in finding["notes"]} >= {
        "the buffer needs 16 bytes, but 'few' has 12",
        "the buffer needs 64 bytes, but 'cells' has 48 from there on",
        "the call takes 'cells.mass' for MPI_FLOAT, but it is of type double",
        "the call takes 'pointer' for MPI_INT, but it is a pointer"}


@pytest.mark.any_mpi
@pytest.mark.parametrize("flags", [["-O0"], ["-O2"]], ids=["O0", "O2"])
def test_variables_from_clang(mpi, build, monkeypatch, flags):
    if not shutil.which("clang"):
        pytest.skip("needs clang")
    monkeypatch.setenv("OMPI_CC", "clang")
    monkeypatch.setenv("MPICH_CC", "clang")
    mpi.run("buffers/variables.c", ranks=1, flags=[*flags, "-DWITH_CLANG"]).assert_findings()


@pytest.mark.any_mpi
def test_missing_debug_information_is_a_remark(mpi):
    report = mpi.run("buffers/variables.c", ranks=1, flags=["-g0"], env=FULL).check("--strict")
    assert report.status == 0 and "no debug information for variables" in report.json["remarks"][0]


@pytest.mark.parametrize("checks", ["default", "full"])
def test_heap_blocks_and_mappings(mpi, checks):
    mpi.run("buffers/heap.c", ranks=1, env={"MPITRACE_CHECKS": checks}).assert_findings(checks)


@pytest.mark.needs("MPI_Psend_init")
@pytest.mark.parametrize("case", ["right", "wrong"])
@pytest.mark.core
def test_a_partition_is_lent_when_it_is_ready(mpi, case):
    mpi.run("buffers/partitions.c", case, env=FULL).assert_findings(case)


@pytest.mark.needs("MPI_Psend_init")
@pytest.mark.core
def test_a_partition_that_is_readied_twice(mpi):
    finding = mpi.run("buffers/partitions.c", "twice", status=None).report.only(rule="invalid-argument")
    assert finding["notes"][0]["text"] == "partition 1 is ready already"


@pytest.mark.needs("fortran")
@pytest.mark.core
def test_a_missing_ierror_crashes_inside_its_call(mpi):
    report = mpi.run("buffers/traps.F90", "ierror", ranks=1, status=None).report
    finding = report.only(rule="invalid-argument", line=line_of("buffers/traps.F90", "%val"))
    assert finding["notes"][0]["text"].startswith("ierror (argument 6) is missing")
    [ending] = report.json["jobs"][0]["endings"]
    assert [wait["call"] for wait in ending["calls"]] == ["MPI_Bcast"]


@pytest.mark.needs("fortran")
def test_a_receive_into_an_array_section(mpi):
    mpi.run("buffers/traps.F90", "section", ranks=1, env=FULL).assert_findings("section")
