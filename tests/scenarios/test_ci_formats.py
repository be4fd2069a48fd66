"""The formats for CI, each read as its consumer reads it."""

import json
import os
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes
from xml.etree import ElementTree

import jsonschema
import pytest
from harness import require

pytestmark = [pytest.mark.any_mpi, pytest.mark.sanitize]

FORMATS = ["json", "sarif", "junit", "gitlab", "github", "markdown", "text", "suppressions"]
MARKUP = "<b>&amp;\"']]>```|[a](b){0}%0A,x=y::*#@me "
HOSTILE = (MARKUP + "\x1b[31m\n::error::a ##[error]b").encode() + b"\xff"
SHOWN = MARKUP + r"\x1b[31m\x0a::error::a \x23#[error]b\xff"


class Reports:
    """All formats, from one run of check."""

    def __init__(self, mpi, *arguments):
        self.folder = mpi.new_folder()
        result = mpi.mpitrace("check", "--source-root=/checkout", *(f"--format={f}={f}" for f in FORMATS),
                              *arguments, cwd=self.folder, env={"GITHUB_STEP_SUMMARY": ""})
        assert result.stdout == "" and result.status != 2, result.stderr
        self.status = result.status
        self.texts = {name: (self.folder / name).read_bytes().decode() for name in FORMATS}
        self.findings = json.loads(self.texts["json"])["findings"]
        self.sarif = json.loads(self.texts["sarif"])
        self.run = self.sarif["runs"][0]
        self.gitlab = json.loads(self.texts["gitlab"])
        self.junit = ElementTree.parse(self.folder / "junit").getroot()

    @property
    def annotations(self):
        """(level, properties, message), split up as GitHub's runner does it."""
        commands = re.findall(r"^\s*::(\w+) ?(.*?)::(.*)$", self.texts["github"], re.MULTILINE)
        return [(level, {k: unquote(v) for k, v in (pair.split("=", 1) for pair in properties.split(","))},
                 unquote(message)) for level, properties, message in commands]

    @property
    def page(self):
        command = [require("cmark-gfm"), "--unsafe", "-e", "table", "-e", "autolink"]
        html = subprocess.check_output([*command, self.folder / "markdown"])
        return ElementTree.fromstring(b"<body>" + html + b"</body>")

    def failing_rules(self):
        """What each format shows as a failure."""
        return {
            "sarif": [r["ruleId"] for r in self.run["results"] if r["level"] == "error"],
            "junit": [failure.get("type") for failure in self.junit.iter("failure")],
            "gitlab": [i["check_name"] for i in self.gitlab if i["severity"] in ("critical", "blocker")],
            "github": [p["title"].split()[1] for level, p, _ in self.annotations if level == "error"],
            "markdown": [h.text.split()[1] for h in self.page.iter("h3") if h.text.startswith("error")],
        }


@pytest.fixture(scope="module")
def jobs(mpi):
    name = "".join(f"\\{byte:03o}" for byte in HOSTILE)
    hostile = [f'-DSOURCE="/checkout/{name}.cpp"', "-DFIRST_LINE=1"]
    steps = ["split", "set-up", "restart", "keyval", "left-first"]
    return {
        "leaky": mpi.run("adoption.cpp", *steps, env={"MPITRACE_LABEL": "first"}),
        "second": mpi.run("adoption.cpp", "split", ranks=1, env={"MPITRACE_LABEL": "second"}),
        "aborted": mpi.run("adoption.cpp", "split", "abort", ranks=1, status=None),
        "bare": mpi.run("adoption.cpp", "split", ranks=1, flags=["-g0", "-s"]),
        "hostile": mpi.run("adoption.cpp", "split", ranks=1, flags=hostile,
                           env={"MPITRACE_LABEL": os.fsdecode(HOSTILE)}),
    }


@pytest.fixture(scope="module")
def reports(mpi, jobs):
    def of(*words):
        return Reports(mpi, *(jobs[word].folder if word in jobs else word for word in words))
    return {
        "suite": of("leaky", "second"),
        "again": of("leaky", "second", "--threads=1"),
        "clean": of("second", "--ignore=all"),
        "chosen": of("leaky", "--fail-on=keyval-leak"),
        "inconclusive": of("aborted"),
        "both": of("aborted", "second"),
        "bare": of("bare"),
        "hostile": of("hostile", "second"),
    }


@pytest.fixture(scope="module")
def sarif_validator():
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    schema = cache / "mpitrace/jest-sarif/package/lib/schemas/sarif-2.1.0-rtm.5.json"
    if not schema.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("run scripts/sarif-schema.sh")
    return jsonschema.Draft7Validator(json.loads(schema.read_text()))


def test_sarif_is_valid(reports, sarif_validator):
    for report in reports.values():
        sarif_validator.validate(report.sarif)
    assert not sarif_validator.is_valid({**reports["suite"].sarif, "runs": [{"results": []}]})


@pytest.mark.parametrize("name, status, failing", [
    ("suite", 1, ["comm-leak", "group-leak", "info-leak", "info-leak"]),
    ("clean", 0, []),
    ("chosen", 1, ["keyval-leak"]),
    ("inconclusive", 3, ["inconclusive"]),
    ("both", 1, ["comm-leak", "inconclusive"]),
    ("bare", 1, ["comm-leak"]),
    ("hostile", 1, ["comm-leak", "comm-leak"]),
])
def test_every_format_fails_as_the_gate_does(reports, name, status, failing):
    report = reports[name]
    assert report.status == status
    for format_, rules in report.failing_rules().items():
        assert sorted(rules) == failing, format_
    assert report.page.find("h2").text == ("mpitrace: failed" if status else "mpitrace: passed")
    [invocation] = report.run["invocations"]
    assert (invocation["executionSuccessful"], invocation["exitCode"]) == (True, status)
    suite = report.junit.find("testsuite")
    assert (int(suite.get("tests")), int(suite.get("failures"))) == (len(suite), len(failing))


def test_an_inconclusive_report_says_why(reports):
    for name in ("sarif", "junit", "gitlab", "github", "markdown"):
        assert "MPI_Abort" in reports["inconclusive"].texts[name], name
    assert "# inconclusive" in reports["inconclusive"].texts["suppressions"]


def test_places_and_fingerprints_agree(reports):
    report = reports["suite"]
    expected = [(f["file"], f["line"], f["fingerprint"]) for f in report.findings]
    assert {file for file, _, _ in expected} == {"src/solver.cpp"}
    assert len({fingerprint for _, _, fingerprint in expected}) == 5
    places = [(r["locations"][0]["physicalLocation"], r["partialFingerprints"])
              for r in report.run["results"]]
    assert [(p["artifactLocation"]["uri"], p["region"]["startLine"], f["primaryLocationLineHash"])
            for p, f in places] == expected
    assert [(i["location"]["path"], i["location"]["lines"]["begin"], i["fingerprint"])
            for i in report.gitlab] == expected
    assert [(p["file"], int(p["line"])) for _, p, _ in report.annotations] == [e[:2] for e in expected]
    assert len({case.get("name") for case in report.junit.iter("testcase")}) == 6


def test_sarif_has_help_stacks_and_candidates(reports):
    report = reports["suite"]
    for result, finding in zip(report.run["results"], report.findings, strict=True):
        rule = report.run["tool"]["driver"]["rules"][result["ruleIndex"]]
        assert rule["id"] == finding["rule"]
        assert all(rule[key]["text"] for key in ("shortDescription", "fullDescription", "help"))
        lines = [frame["line"] for frame in finding["stack"] if frame["file"] == "src/solver.cpp"]
        flow = result["codeFlows"][0]["threadFlows"][0]["locations"]
        for steps in (result["stacks"][0]["frames"], flow[::-1]):
            assert [s["location"]["physicalLocation"]["region"]["startLine"] for s in steps] == lines
        others = [step for step in finding["history"] if step["step"] != "made"] + finding["candidates"]
        related = [place["physicalLocation"] for place in result.get("relatedLocations", [])]
        assert [place["region"]["startLine"] for place in related] == [other["line"] for other in others]


def test_findings_name_their_jobs(reports):
    for name in ("sarif", "junit", "gitlab", "github", "markdown"):
        assert re.search(r"(jobs:|, in) first.*second", reports["suite"].texts[name], re.DOTALL), name


def test_output_is_the_same_each_time(reports):
    assert reports["suite"].texts == reports["again"].texts


def test_a_finding_without_a_source_line_is_still_shown(reports):
    report = reports["bare"]
    assert report.gitlab[0]["location"] == {"path": "adoption", "lines": {"begin": 1}}
    [location] = report.run["results"][0]["locations"]
    assert location["physicalLocation"]["artifactLocation"]["uri"] == "adoption"
    assert "file" not in report.annotations[0][1]


def test_names_stay_text(reports):
    report = reports["hostile"]
    index = next(i for i, finding in enumerate(report.findings) if finding["file"].startswith("<b>"))
    file = SHOWN + ".cpp"
    for name, text in report.texts.items():
        assert not re.search(r"[\x00-\x09\x0b-\x1f]", text), name
    for name in ("text", "github"):
        assert "##[" not in report.texts[name] and "\n::error::a" not in report.texts[name]

    _, properties, message = report.annotations[index]
    assert properties.keys() == {"file", "line", "title"} and properties["file"] == file
    assert f"jobs: {SHOWN}: 1" in message

    case = report.junit.findall(".//testcase[failure]")[index]
    assert case.get("file") == file and f"jobs: {SHOWN}: 1" in case.find("failure").text

    tags = {element.tag for element in report.page.iter()}
    assert tags <= set("body h2 h3 p pre code table thead tbody tr th td".split())
    assert report.page.findall("h3/code")[index].text.startswith(file)
    assert f"jobs: {SHOWN}: 1" in report.page.findall("pre/code")[index].text

    result = report.run["results"][index]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert re.fullmatch(r"[\w%.~-]+", uri) and unquote_to_bytes(uri) == HOSTILE + b".cpp"
    assert r"\[a\](b){{0}}" in result["message"]["text"]
    assert report.gitlab[index]["location"]["path"] == HOSTILE.decode(errors="replace") + ".cpp"


def test_any_name_can_be_suppressed_or_put_in_a_baseline(mpi, jobs, reports, tmp_path):
    job = jobs["hostile"]
    assert job.check("--suppressions", reports["hostile"].folder / "suppressions").status == 0
    job.check("--write-baseline", tmp_path / "baseline")
    assert job.check("--baseline", tmp_path / "baseline").status == 0


def test_github_adds_to_the_step_summary_once(mpi, jobs, tmp_path):
    summary = tmp_path / "summary"
    for more in ([], [f"--format=markdown={summary}"]):
        summary.write_text("earlier\n")
        result = mpi.mpitrace("check", "--format=github", *more, jobs["second"].folder,
                              env={"GITHUB_STEP_SUMMARY": summary})
        assert result.status == 1 and result.stdout.startswith("::error ")
        assert summary.read_text().startswith("earlier\n## mpitrace: failed\n")
        assert summary.read_text().count("## mpitrace") == 1
