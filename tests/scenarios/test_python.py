"""Python stacks, and mpi4py."""

import json
import os
import shutil
from collections import Counter

import pytest

from harness import PROGRAMS, line_of

pytestmark = pytest.mark.core
needs_mpi4py = pytest.mark.needs("mpi4py")


def pytest_generate_tests(metafunc):
    if "interpreter" in metafunc.fixturenames:
        metafunc.parametrize("interpreter", metafunc.config.getoption("python") or [None])


def python_frames(archive, call):
    """The file, line and function of each Python frame, innermost first."""
    in_python = {entry.calling_context for entry in archive.definitions.calling_context_properties
                 if entry.name == "mpitrace::language"}
    context = call.attributes["calling_context"]
    while context := context.parent:
        if context in in_python:
            place = context.source_code_location
            yield place.file, place.line_number, context.region.name


def test_stacks_are_those_that_python_gives(mpi, build, interpreter):
    job = mpi.run(interpreter or build.python, PROGRAMS / "python/stacks.py", build.libmpi, ranks=1)
    expected = Counter(tuple(map(tuple, stack)) for stack in json.loads(job.stdout))
    assert len(expected) > 40
    assert Counter(tuple(python_frames(job.archive, call))
                   for call in job.archive.calls("MPI_Info_create")) == expected


@needs_mpi4py
@pytest.mark.any_mpi
def test_an_unknown_interpreter_gives_native_frames(mpi, build):
    # Only a free-threaded CPython has this symbol.
    disguise = build.compile("python/free_threaded.c", flags=["-shared", "-fPIC"], compiler="cc")
    job = mpi.run(build.python, PROGRAMS / "languages/leaky.py",
                  env={"LD_PRELOAD": f"{build.preload}:{disguise}"})
    stack = job.report.only(rule="group-leak")["stack"]
    assert "_PyEval_EvalFrameDefault" in [frame["function"] for frame in stack]
    assert not any((frame["file"] or "").endswith(".py") for frame in stack)


@needs_mpi4py
def test_leaks_are_found_at_the_scripts_lines(mpi, build):
    job = mpi.run(build.python, PROGRAMS / "languages/leaky.py")
    job.assert_findings()
    job.validate()
    isend = "MPI_Isend_c" if build.has("MPI_Isend_c") else "MPI_Isend"
    request, group = job.report.only(call=isend), job.report.only(rule="group-leak")
    assert request["function"] == "exchange"
    assert [frame["function"] for frame in request["stack"][-2:]] == ["exchange", "<module>"]
    assert ".Wait()" in request["fix"] and ".Free()" in group["fix"] and "garbage collection" in group["fix"]


@needs_mpi4py
@pytest.mark.any_mpi
def test_an_installed_script_is_blamed_and_not_mpi4py(mpi, build, tmp_path):
    os.makedirs(tmp_path / "site-packages")
    script = shutil.copy(PROGRAMS / "languages/leaky.py", tmp_path / "site-packages")
    mpi.run(build.python, script).assert_findings()


@needs_mpi4py
@pytest.mark.parametrize("arguments", [[], ["finalize"]])
def test_what_mpi4py_keeps_for_itself_is_no_leak(mpi, build, arguments):
    job = mpi.run(build.python, PROGRAMS / "python/tidy.py", *arguments)
    job.assert_findings()
    assert job.validate() > 600
    [in_op] = [call for call in job.archive.calls("MPI_Comm_group", rank=0) if call.parent]
    assert next(python_frames(job.archive, in_op))[1:] == (line_of("python/tidy.py", "in the op"), "add")
