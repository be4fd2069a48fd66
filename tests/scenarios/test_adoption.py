"""Suppressions, baselines, --fail-on and --ignore."""

import functools
import shutil

import pytest
from harness import ROOT

pytestmark = [pytest.mark.any_mpi, pytest.mark.sanitize]

SUPPRESSIONS = ROOT / "tests/samples/format-1.supp"
BASELINE = ROOT / "tests/samples/format-1.baseline"
USUAL = "split split set-up keyval"
ALL = ["comm-leak", "info-leak", "keyval-leak"]
MOVED = ('-DSOURCE="/else/where/src/solver.cpp"', "-DFIRST_LINE=700", "-O2", "-fno-optimize-sibling-calls")


@pytest.fixture(scope="module")
def job(mpi):
    @functools.cache
    def folder_of(steps=USUAL, ranks=2, flags=()):
        status = None if "abort" in steps else 0
        return mpi.run("adoption.cpp", *steps.split(), ranks=ranks, flags=flags, status=status).folder
    return folder_of


@pytest.fixture
def check(mpi, tmp_path):
    return lambda *words, root="/checkout": mpi.check("--source-root", root, *words, cwd=tmp_path)


@pytest.fixture
def run(mpi, tmp_path):
    return lambda *words: mpi.mpitrace("check", "--source-root", "/checkout", *words, cwd=tmp_path)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "saved").write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / "saved"
    return save


def rules(findings):
    return sorted(finding["rule"] for finding in findings)


@pytest.mark.parametrize("options, status, shown, failing", [
    ([], 1, ALL, ALL[:2]),
    (["--fail-on", "none"], 0, ALL, []),
    (["--fail-on", "warning"], 1, ALL, ALL),
    (["--fail-on", "group-leak"], 0, ALL, []),
    (["--fail-on", "Keyval_Leak, c*", "--fail-on", "deadlock"], 1, ALL, ["comm-leak", "keyval-leak"]),
    (["--ignore", "comm-leak,info-leak"], 0, ["keyval-leak"], []),
    (["--ignore", "warning", "--fail-on", "all"], 1, ALL[:2], ALL[:2]),
])
def test_choice_of_rules(check, job, options, status, shown, failing):
    report = check(*options, job())
    assert (report.status, rules(report.findings)) == (status, shown)
    assert rules(f for f in report.findings if f["fails"]) == failing
    assert rules(report.findings + report.json["ignored"]) == ALL


@pytest.mark.parametrize("options, cause", [
    (["--fail-on", "com-leak"], "--fail-on: unknown rule 'com-leak'"),
    (["--fail-on", " "], "--fail-on names no rule"),
    (["--ignore", "inconclusive"], "--ignore: unknown rule"),
    (["--baseline", "absent"], "absent: No such file"),
    (["--suppressions", "."], "not a regular file"),
    (["--write-baseline", "absent/file"], "absent/file: No such file"),
    (["--write-baseline", "file", "-o", "./file"], "would overwrite file"),
    (["--baseline", SUPPRESSIONS], ":1: expected 'mpitrace-baseline 1'"),
    (["--suppressions", BASELINE], ":3: expected 'mpitrace-suppressions 1'"),
])
def test_bad_usage(run, job, options, cause):
    result = run(*options, job())
    assert result.status == 2 and cause in result.stderr


def test_suppressions_are_counted_and_unused_ones_named(run, job):
    result = run("--suppressions", SUPPRESSIONS, job())
    assert result.status == 0
    assert f"note: {SUPPRESSIONS}:4: suppressed 1 finding with a count of 4: comm-leak" in result.stdout
    assert f'warning: {SUPPRESSIONS}:6: unused suppression: *-leak module="lib old.so"\n' in result.stdout
    assert result.stdout.endswith("; 2 suppressed\n")


@pytest.mark.parametrize("entry, suppressed", [
    ("*", ALL),
    ("rule=????-leak", ALL[:2]),
    ("call=mpi_comm_*", ["comm-leak", "keyval-leak"]),
    ("* function=main", ALL),
    ("* function=main frame=reported", []),
    ("* function=make_* frame=reported", ALL[1:]),
    ('* function="*Grid<double>::split(char const\\*)"', ["comm-leak"]),
    ("* function=set\\*", []),
    ("* caller=set_up", ["info-leak"]),
    ("* caller=main frame=reported", ["comm-leak", "keyval-leak"]),
    ("* file=solver.cpp", ALL),
    ("* file=./src/", ALL),
    ("* file=/checkout/src/*", ALL),
    ("* file=olver.cpp", []),
    ("* file=*checkout*", []),
    ("* module=adoption", ALL),
    ("* module=programs/*/adoption", ALL),
    ("* module=other function=set_up", []),
])
def test_what_an_entry_matches(check, job, saved, entry, suppressed):
    report = check("--suppressions", saved(entry), job())
    assert rules(report.json["suppressed"]) == suppressed
    assert rules(report.findings + report.json["suppressed"]) == ALL


AS_SAVED = {
    "as committed": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: text.encode("utf-16"),
    "tabs": lambda text: text.replace(" call", "\tcall").replace(" 1", "\t1"),
    "stray spaces": lambda text: text.replace("=", " = ").replace("\n", " \u00a0\n  "),
    "capitals": lambda text: text.replace("comm-leak", "COMM-Leak").replace("call=", "Call="),
    "curly quotes": lambda text: text.replace("MPI_Comm_dup", "\u201cMPI_Comm_dup\u201d"),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_files_as_people_save_them(check, job, saved, form):
    file = saved(AS_SAVED[form](SUPPRESSIONS.read_text()))
    uses = check("--suppressions", file, job()).json["suppressions"]
    assert [(use["line"], use["findings"], use["count"]) for use in uses] == [(4, 1, 4), (5, 1, 2), (6, 0, 0)]
    report = check("--baseline", saved(AS_SAVED[form](BASELINE.read_text())), job())
    assert (report.status, rules(report.json["baselined"])) == (0, ALL)


@pytest.mark.parametrize("kind, line, cause", [
    ("suppressions", "com-leak", "unknown rule 'com-leak'"),
    ("suppressions", "comm-leak func=a", "unknown key 'func'"),
    ("suppressions", "comm-leak function=a b", "'b' is not key=value"),
    ("suppressions", "comm-leak function=", "'function=' has no value"),
    ("suppressions", "comm-leak function= file=a", "'function=' has no value"),
    ("suppressions", "comm-leak file=a file=b", "'file' is given twice"),
    ("suppressions", 'comm-leak file="a', "a quote is not closed"),
    ("suppressions", "comm-leak file=src\\a.c", "a backslash can only start"),
    ("suppressions", "comm-leak frame=top", "frame is 'any' or 'reported'"),
    ("suppressions", "\x1b[32m# note\x1b[0m", "remove the terminal's colour codes"),
    ("suppressions", "a\0b", "this is not text"),
    ("suppressions", "mpitrace-suppressions 2", "this is format 2"),
    ("baseline", "mpitrace-baseline 2", "this is format 2"),
    ("baseline", "<<<<<<< HEAD", "a merge conflict"),
    ("baseline", "comm-leak call=MPI_Comm_dup", "an entry needs call= and count="),
    ("baseline", "comm-leak call=MPI_Comm_dup count=1,000", "the count '1,000' is not"),
])
def test_a_wrong_line_gets_its_number(run, job, saved, kind, line, cause):
    result = run(f"--{kind}", saved(f"mpitrace-{kind} 1\r\n\r\n{line}\r\n"), job())
    assert result.status == 2 and f"saved:3: {cause}" in result.stderr


def test_generated_suppressions_cover_the_findings_and_no_others(run, check, job, saved):
    generated = run("--gen-suppressions", job())
    assert generated.status == 1
    file = saved(generated.stdout)
    report = check("--suppressions", file, job(ranks=3, flags=MOVED), root="/else/where")
    assert (report.status, report.findings, report.json["warnings"]) == (0, [], [])
    assert rules(check("--suppressions", file, job("left-first", 1)).findings) == ["group-leak"]


def test_the_baseline_written_is_the_sample(run, job, tmp_path):
    result = run("--write-baseline", "new", job())
    assert result.status == 0 and "3 added, 0 removed" in result.stderr
    assert (tmp_path / "new").read_text() == BASELINE.read_text()


def test_a_baseline_survives_lines_path_build_and_ranks(check, job, tmp_path):
    moved = job(ranks=3, flags=MOVED)
    assert check("--baseline", BASELINE, moved, root="/else/where").findings == []
    assert check("--baseline", BASELINE, moved, root="/wrong").findings == []
    check("--write-baseline", "new", moved, job("restart", 1, MOVED), root="/else/where")
    assert (tmp_path / "new").read_text() == BASELINE.read_text()
    check("--write-baseline", "rootless", moved, root="/wrong")
    assert check("--baseline", "rootless", job()).findings == []


def test_fingerprints_survive_the_same(check, job):
    def fingerprints(report):
        return {finding["rule"]: finding["fingerprint"] for finding in report.findings}
    assert fingerprints(check(job())) == fingerprints(check(job(ranks=3, flags=MOVED), root="/else/where"))


def test_counts_do_not_add_up_across_ranks_or_jobs(check, job):
    assert check("--baseline", BASELINE, job(), job("apart")).findings == []
    fewer_tests = check("--baseline", BASELINE, job("apart"))
    assert fewer_tests.status == 0 and "2 of the baseline's 3 entries" in fewer_tests.json["remarks"][0]


def test_new_and_worse_findings_fail(check, job):
    report = check("--baseline", BASELINE, job("split set-up restart", 1), job("left-first", 1))
    assert report.status == 1
    assert sorted((f["rule"], f["baseline"]) for f in report.findings) == [
        ("group-leak", "new"), ("info-leak", "worse"), ("info-leak", "worse")]
    assert rules(report.json["baselined"]) == ["comm-leak"]


def test_any_candidate_of_a_guess_matches(check, job, saved):
    one, other = job("left-first", 1), job("right-first", 1)
    guessed = check(one).only(rule="group-leak")
    [candidate] = guessed["candidates"]
    assert check(other).only(rule="group-leak")["function"] == candidate["function"] != guessed["function"]
    for name in ("left", "right"):
        assert check("--suppressions", saved(f"group-leak function={name}"), one).status == 0
    check("--write-baseline", "new", one)
    assert check("--baseline", "new", one, other).status == 0
    assert check("--baseline", "new", job("left-first right-first", 1)).status == 1


def test_nothing_makes_an_inconclusive_run_clean(check, job, saved):
    for options in (["--suppressions", saved("*")], ["--baseline", BASELINE], ["--write-baseline", "new"],
                    ["--ignore", "all"], ["--fail-on", "none"]):
        assert check(*options, job(), job("split abort", 1)).status == 3, options


def test_an_inconclusive_run_removes_no_entry(run, job, tmp_path):
    file = shutil.copy(BASELINE, tmp_path / "file")
    partial = job("split set-up restart", 1), job("split abort", 1)
    expected = BASELINE.read_text().replace("make_info count=1", "make_info count=2")
    result = run("--write-baseline", file, *partial)
    assert result.status == 3 and "not seen whole" in result.stderr
    assert file.read_text() == expected
    run("--baseline", BASELINE, "--write-baseline", "other", *partial)
    assert (tmp_path / "other").read_text() == expected


def test_rewriting_names_what_it_removes_and_keeps_comments(run, job, saved):
    file = saved(BASELINE.read_text().replace("info-leak", "# Until version 2.\ninfo-leak"))
    result = run("--write-baseline", file, job("apart"))
    assert "removed: comm-leak call=MPI_Comm_dup" in result.stderr
    assert file.read_text().splitlines()[3:] == ["# Until version 2.", BASELINE.read_text().splitlines()[3]]


def test_only_a_baseline_is_overwritten(run, job, saved):
    file = saved("int main() {}\n")
    assert run("--write-baseline", file, job()).status == 2
    assert file.read_text() == "int main() {}\n"
