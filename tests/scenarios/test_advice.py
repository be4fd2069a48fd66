"""A report can be followed on a large code: wrappers, leaks that do not repeat, and one line's findings."""

import functools
import json
import re

import pytest
from harness import PROGRAMS, line_of

WRAPPED = "check/wrapped.c"
AT_WRAPPER = "comm-leak call=MPI_Comm_dup file=check/wrapped.c function=mp_comm_dup"


@pytest.fixture(scope="module")
def job(mpi):
    return functools.cache(lambda steps: mpi.run(WRAPPED, *steps.split(), ranks=1).folder)


@pytest.fixture
def check(mpi, tmp_path):
    return lambda *words: mpi.check("--source-root", PROGRAMS, *words, cwd=tmp_path)


@pytest.fixture
def run(mpi, tmp_path):
    return lambda *words: mpi.mpitrace(*words, "--source-root", PROGRAMS, cwd=tmp_path)


def functions(report):
    return sorted(finding["function"] for finding in report.findings)


def test_a_wrapper_is_recognised_by_its_name(check, run, job):
    finding = check(job("solve")).only(rule="comm-leak")
    assert (finding["line"], finding["wrapper"]["function"]) == (line_of(WRAPPED, "in solve"), "mp_comm_dup")
    assert "made by MPI_Comm_dup through mp_comm_dup, on rank 0" in run("check", job("solve")).stdout
    sites = json.loads(run("profile", "--format=json", job("set-up solve")).stdout)["jobs"][0]["call_sites"]
    assert sorted(site["function"] for site in sites if site["call"] == "MPI_Comm_dup") == ["set_up", "solve"]


def test_a_wrapper_in_fortran(mpi):
    mpi.run("check/wrapped.f90", ranks=1).assert_findings()


@pytest.mark.parametrize("wrappers, places", [
    ([], ["new_hints", "twin"]),
    (["none"], ["mp_comm_dup", "new_hints"]),
    (["TWIN", "new_*"], ["output", "restart"]),
    (["none", "twin"], ["mp_comm_dup", "new_hints"]),
    (["wrapped.c"], ["mp_comm_dup", "new_hints"]),  # No caller is left.
])
def test_named_wrappers_move_the_place_and_not_the_fingerprint(check, job, wrappers, places):
    report = check(*(f"--wrapper={name}" for name in wrappers), job("restart output"))
    assert functions(report) == places
    plain = check("--wrapper=none", job("restart output"))
    assert {f["fingerprint"] for f in report.findings} == {f["fingerprint"] for f in plain.findings}


def test_generated_suppressions_do_not_hide_another_caller(check, run, job, tmp_path):
    (tmp_path / "file").write_text(run("check", "--gen-suppressions", job("set-up")).stdout)
    report = check("--suppressions", "file", job("set-up solve output"))
    assert (functions(report), len(report.json["suppressed"])) == (["new_hints", "solve"], 2)
    assert report.only(rule="info-leak")["stack"][1]["function"] == "output"


def test_a_baseline_does_not_pass_one_callers_leak_for_anothers(check, job):
    check("--write-baseline", "file", job("solve"))
    assert check("--baseline", "file", job("solve")).status == 0
    assert check("--baseline", "file", job("set-up")).only(rule="comm-leak")["baseline"] == "new"


def test_entries_at_a_wrapper_accept_what_they_did(check, job, tmp_path):
    (tmp_path / "suppressions").write_text(f"{AT_WRAPPER} frame=reported\n")
    assert check("--suppressions", "suppressions", "--wrapper=twin", job("solve restart")).status == 0
    (tmp_path / "baseline").write_text(f"mpitrace-baseline 1\n{AT_WRAPPER} count=2\n")
    report = check("--baseline", "baseline", job("solve restart"))
    assert report.status == 0 and "any caller of mp_comm_dup" in report.json["remarks"][0]
    assert check("--baseline", "baseline", job("solve solve restart")).status == 1


def test_suppressions_can_be_added_to_a_file_without_a_last_newline(check, run, job, tmp_path):
    (tmp_path / "file").write_text("info-leak" + run("check", "--gen-suppressions", job("solve")).stdout)
    assert check("--suppressions", "file", job("solve output")).status == 0


def test_only_leaks_that_repeat_fail(check, run, job):
    once, twice = job("set-up solve"), job("solve solve output")
    report = check("--only-repeated-leaks", once, job("solve"))
    assert (report.status, len(report.findings)) == (0, 3)
    assert run("check", "--only-repeated-leaks", once).stdout.endswith("1 job; 3 leaked only once\n")
    report = check("--only-repeated-leaks", twice)
    assert (report.status, [f["function"] for f in report.findings if f["fails"]]) == (1, ["solve"])


@pytest.mark.parametrize("depth, leaks, status", [(1, 1, 0), (4, 8, 1)])
def test_the_turns_of_a_recursion_are_repeats(mpi, depth, leaks, status):
    report = mpi.run("check/recursive_leaks.c", depth).check("--only-repeated-leaks")
    assert (len(report.findings), report.status) == (leaks, status)


def test_misuse_fails_though_it_does_not_repeat_and_its_fix_leads_to_no_leak(mpi):
    report = mpi.run("check/late_destructor.cpp", ranks=1, status=None).check("--only-repeated-leaks")
    late, leak = report.only(rule="call-after-finalize"), report.only(rule="datatype-leak")
    assert (report.status, late["fails"], leak["fails"]) == (1, True, False)
    assert late["fix"].startswith("destroy the object before") and late["fix"].endswith("leak the handle")
    assert leak["cause"]["id"] == "released-too-late" and "that release" in leak["fix"]


def test_one_missing_call_is_one_entry_with_the_pool_summed(mpi, build):
    library = build.compile("check/solver/mesh.c", flags=["-shared", "-fPIC", "-g0"])
    source = "check/app/uses_mesh.c"
    job = mpi.run(source, ranks=1, flags=[library])
    assert len(job.report.findings) == 6
    text = mpi.mpitrace("check", job.folder).stdout
    assert re.findall(r"^\S*uses_mesh.c:(\d+): ", text, re.M) == [str(line_of(source, "never closed"))]
    assert len(re.findall(r"also: (error|warning): .*\[[a-z-]+\]$", text, re.M)) == 5
    ceiling = job.report.findings[0]["ceiling"]
    assert set(re.findall(r"one ([\d.]+) times as long", text)) == {f"{ceiling / 90:.1f}"}


@pytest.mark.needs("openmpi4")
def test_a_test_frameworks_frames_take_one_line(mpi, build):
    job = mpi.run(build.python, "-m", "pytest", "--noconftest", "-p", "no:cacheprovider", "-c", "/dev/null",
                  PROGRAMS / "python/under_pytest.py", ranks=1, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": 1})
    job.assert_findings()
    assert len(job.report.findings[0]["stack"]) > 20
    frames = re.findall(r" #\d.*", mpi.mpitrace("check", job.folder).stdout)
    assert "in test_copy" in frames[-2] and re.fullmatch(r" #\d+-#\d+ \d+ frames of .*_pytest.*", frames[-1])


@pytest.mark.core
def test_clean_up_that_hangs_on_the_world(mpi, build):
    source = "check/private_copy.c"
    assert [f["rule"] for f in mpi.run(source, "self", ranks=1).report.findings] == ["info-leak"]
    report = mpi.run(source, "world", ranks=1).report
    assert report.only(rule="info-leak")["cause"]["id"] == "made-once"
    if build.has("openmpi5"):
        leak = report.only(rule="comm-leak")
        assert f"private_copy.c:{line_of(source, 'MPI_Comm_set_attr')}" in leak["cause"]["text"]
        assert leak["cause"]["id"] == "cleaned-up-on-world" and "MPI_COMM_SELF" in leak["fix"]


@pytest.mark.needs("mpi4py")
def test_what_mpi4py_caches_is_no_leak_between_checkpoints(mpi, build):
    script = "python/reducing_step.py"
    job = mpi.run(build.python, PROGRAMS / script)
    report = job.check("--from-checkpoint=before", "--to-checkpoint=after")
    assert dict(report.counts) == {("comm-leak", "reducing_step.py", line_of(script, "script's own")): 2}
