"""Each rule has an entry in docs/rules.md, whose failing example breaks it and whose mended one is clean."""

import re

import pytest

from harness import ROOT, wait_until

ENTRY = re.compile(r"^## ([a-z-]+)\n\n(Error|Warning)\..*?```diff\n(.*?)```", re.M | re.S)
EXAMPLES = {rule: (severity.lower(), code)
            for rule, severity, code in ENTRY.findall((ROOT / "docs/rules.md").read_text())}
# The first four end the job, or MPI may end it for them. A leaked message could explain an unmatched send,
# and puts the order of what follows in doubt.
ALONE = ["stale-handle", "start-active-request", "call-after-finalize", "missing-finalize", "unmatched-send",
         "collective-mismatch", "thread-level", "potential-deadlock", "message-race"]
# MPI ends the job for these, or may.
FATAL = ["message-truncated", "call-before-init", "rma-epoch", "rma-out-of-bounds"]
# MPICH over UCX aborts in MPI_Finalize if a window is left.
NEEDS = {"session-leak": "MPI_Session_init", "win-leak": "openmpi"}
TOGETHER = [rule for rule in EXAMPLES if rule not in [*ALONE, *NEEDS, *FATAL, "deadlock"]]
FULL = {"MPITRACE_CHECKS": "full"}


@pytest.fixture(scope="module")
def program(build, tmp_path_factory):
    """Takes arguments such as -op-leak for a failing example and +op-leak for a mended one."""
    text = '#include "check/rule_examples.h"\nstatic void run_example(const char* name) {\n'
    for rule, (_, code) in EXAMPLES.items():
        if rule == "session-leak" and not build.has("MPI_Session_init"):
            continue
        for sign in "-+":
            body = "\n".join(line[2:] for line in code.splitlines() if line[0] in (" ", sign))
            text += f'if (is(name, "{sign}{rule}")) {{\n#line 1 "{rule}"\n{body}\n#line 1 "driver"\n}}\n'
    source = tmp_path_factory.mktemp("rules") / "examples.c"
    source.write_text(text + "}\n")
    return build.compile(source)


def test_every_rule_has_an_entry():
    source = (ROOT / "tools/analyzer/check/rules/rules.cpp").read_text()
    catalogue = re.findall(r'\{"([a-z-]+)", Severity::(error|warning),', source)
    assert dict(catalogue) == {rule: severity for rule, (severity, _) in EXAMPLES.items()}


def test_failing_examples(mpi, program):
    refused = ["ready-send-early"] if mpi.build.has("mpich3") else []  # There the call fails.
    rules = [rule for rule in TOGETHER if rule not in refused]
    report = mpi.run(program, *(f"-{rule}" for rule in rules), env=FULL).report
    found = [(f["file"].rpartition("/")[2], f["rule"], f["severity"], f["ranks"]) for f in report.findings]
    assert sorted(found) == sorted((rule, rule, EXAMPLES[rule][0], [0, 1]) for rule in rules)


@pytest.mark.parametrize("rule", [
    *ALONE, *(pytest.param(rule, marks=pytest.mark.needs(need)) for rule, need in NEEDS.items())])
def test_a_failing_example_that_needs_its_own_job(mpi, program, rule):
    job = mpi.run(program, f"-{rule}", status=None)
    report, severity = job.check("--races"), EXAMPLES[rule][0]
    assert report.only(rule=rule)["severity"] == severity
    aborted = rule == "unmatched-send" and job.status
    assert report.status == (1 if severity == "error" else 3 if aborted else 0)


@pytest.mark.parametrize("rule", FATAL)
def test_a_failing_example_that_ends_its_job(mpi, program, rule):
    report = mpi.run(program, f"-{rule}", status=None).report
    assert report.only(rule=rule)["severity"] == "warning"


def test_the_deadlock(mpi, program):
    with mpi.start(program, "-deadlock") as job:
        wait_until(lambda: "[deadlock]" in mpi.mpitrace("status", cwd=job.cwd).stdout)


@pytest.mark.parametrize("last", ["call-after-finalize", "missing-finalize"])
def test_mended_examples(mpi, program, last):
    rules = sorted((rule for rule in EXAMPLES if "finalize" not in rule),
                   key=lambda r: r != "call-before-init")
    report = mpi.run(program, *(f"+{rule}" for rule in [*rules, last]), env=FULL).check("--races")
    assert (report.status, report.findings) == (0, [])
