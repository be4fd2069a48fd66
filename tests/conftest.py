"""Options, markers and fixtures of the scenario tests. docs/testing.md describes them."""

import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import ROOT, Build, Mpi, mpis  # noqa: E402

BUILD = pytest.StashKey[Build]()


def pytest_addoption(parser):
    parser.addoption("--build", default=str(ROOT / "build"), help="the CMake build folder to test")
    parser.addoption("--mpi", choices=mpis.NAMES, help="the MPI to use, if not the one that CMake found")
    parser.addoption("--command", help="the mpitrace command to use, if not the build's own")
    parser.addoption("--foreign-library", help="a libmpitrace.so for another processor, to run under qemu")
    parser.addoption("--python", action="append", help="a Python whose stacks to test; may be repeated")
    parser.addoption("--kill-rounds", type=int, default=int(os.environ.get("KILL_ROUNDS", 3)),
                     help="how many jobs to kill at random moments")
    parser.addoption("--stress-rounds", type=int, default=3, help="how many jobs call MPI from random places")
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")
    parser.addoption("--skip-status", type=int, help="the exit status if every test is skipped, for CTest")


def pytest_configure(config):
    folder = Path(config.getoption("build")).resolve()
    if not (folder / "tests/build.json").exists():
        raise pytest.UsageError(f"{folder} is no build with -DMPITRACE_TESTS=ON; name one with --build=DIR")
    name = config.getoption("mpi")
    tools = mpis.tools_of(name) if name else {}
    if name and not (tools["mpicc"] and tools["mpirun"]):
        raise pytest.UsageError(f"{name} is not installed; `scripts/test.sh {name}` installs it")
    config.stash[BUILD] = Build(folder, **tools)
    if config.getoption("command"):
        config.stash[BUILD].command = Path(config.getoption("command")).resolve()
    if config.stash[BUILD].sanitize:
        # LeakSanitizer can crash on the thread-local data of a library that was loaded late, as libdw is.
        os.environ.setdefault("ASAN_OPTIONS", "intercept_tls_get_addr=0")
    # A developer's own settings must not reach the jobs.
    for name in [name for name in os.environ if name.startswith("MPITRACE_")]:
        del os.environ[name]


def pytest_report_header(config):
    build = config.stash[BUILD]
    return f"build: {build.folder} ({build.mpi}{', sanitized' if build.sanitize else ''})"


def pytest_collection_modifyitems(config, items):
    build = config.stash[BUILD]
    for item in items:
        if item.get_closest_marker("slow") and not config.getoption("slow"):
            item.add_marker(pytest.mark.skip(reason="slow: runs with --slow"))
        for name in (name for marker in item.iter_markers("needs") for name in marker.args):
            if not build.has(name):
                item.add_marker(pytest.mark.skip(reason=f"needs {name}; this is {build.mpi}"))
        for marker in item.iter_markers("not_on"):
            if any(map(build.has, marker.args)):
                item.add_marker(pytest.mark.skip(reason=f"{build.mpi} {marker.kwargs['which']}"))


def pytest_sessionfinish(session, exitstatus):
    status = session.config.getoption("skip_status")
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if status is not None and exitstatus == pytest.ExitCode.OK and "passed" not in reporter.stats:
        session.exitstatus = status


@pytest.fixture(scope="session")
def build(request):
    return request.config.stash[BUILD]


@pytest.fixture(scope="session")
def mpi(build, tmp_path_factory):
    return Mpi(build, lambda: tmp_path_factory.mktemp("run"))
