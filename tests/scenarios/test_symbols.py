"""From return addresses to functions and source lines."""

import shutil
import socket
from pathlib import Path

import pytest

from harness import expectations, line_of
from harness.build import output_of

pytestmark = pytest.mark.any_mpi

PLAIN = "symbols/plain.c"
LEAK = line_of(PLAIN, "MPI_Comm_group")


def frames(finding):
    return [(frame["function"], frame["line"]) for frame in finding["stack"]]


@pytest.mark.parametrize("flags", [["-fPIE", "-pie"], ["-fno-PIE", "-no-pie"], ["-gdwarf-4", "-gz"],
                                   ["-gsplit-dwarf"], ["-O1", "-fno-inline", "-fomit-frame-pointer"]],
                         ids=" ".join)
def test_a_leak_has_its_line_and_callers(mpi, flags):
    finding = mpi.run(PLAIN, ranks=1, flags=flags).report.only(rule="group-leak")
    assert frames(finding)[:2] == [("make_group", LEAK), ("main", line_of(PLAIN, "the caller"))]
    assert (finding["function"], finding["line"]) == ("make_group", LEAK)
    assert Path(finding["file"]).name == "plain.c"
    assert Path(finding["stack"][0]["module"]).name == "plain"


@pytest.mark.sanitize
def test_inlined_frames_and_cpp_names(mpi):
    source = "symbols/inlined.cpp"
    job = mpi.run(source, ranks=1, flags=["-O2"])
    job.assert_findings()
    (inner, _), (outer, line), (main, _) = frames(job.report.only(rule="group-leak"))[:3]
    assert inner.startswith("solver::Halo<double>::connect") and outer.startswith("solver::prepare")
    assert (line, main) == (line_of(source, "inlined here"), "main")


@pytest.mark.sanitize
def test_a_plugin_that_takes_the_place_of_an_unloaded_one(mpi, build):
    sources = "symbols/plugin_a.c", "symbols/plugin_b.c"
    first, second = (build.compile(source, flags=["-shared", "-fPIC"]) for source in sources)
    job = mpi.run("symbols/plugin_host.c", first, second, first, ranks=1)
    assert job.report.counts == expectations(*sources)


@pytest.mark.parametrize("stale", [False, True], ids=["fitting", "of another build"])
def test_a_separate_debug_file(mpi, build, tmp_path, stale):
    program = shutil.copy(build.compile(PLAIN), tmp_path)
    output_of("objcopy", "--only-keep-debug", program, tmp_path / "plain.debug")
    output_of("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path / 'plain.debug'}", program)
    if stale:
        other = build.compile(PLAIN, flags=["-gz"])
        output_of("objcopy", "--only-keep-debug", other, tmp_path / "plain.debug")
    finding = mpi.run(program, ranks=1).report.only(rule="group-leak")
    assert finding["line"] == (None if stale else LEAK)


def test_without_debug_information_module_and_offset_are_given_and_no_server_is_asked(mpi, build, tmp_path):
    program = shutil.copy(build.compile(PLAIN), tmp_path)
    output_of("strip", program)
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        job = mpi.run(program, ranks=1, env={"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
                                             "DEBUGINFOD_TIMEOUT": 1})
        with pytest.raises(BlockingIOError):
            server.accept()

    finding = job.report.only(rule="group-leak")
    assert (finding["file"], finding["line"]) == (None, None)
    [call] = job.archive.calls("MPI_Comm_group")
    [offset] = [entry.value for entry in job.archive.definitions.calling_context_properties
                if entry.calling_context is call.attributes["calling_context"].parent
                and entry.name == "mpitrace::offset"]
    assert f"plain.c:{LEAK}" in output_of("addr2line", "-e", build.compile(PLAIN), hex(offset))
    text = mpi.mpitrace("check", job.folder).stdout
    assert f"plain+{offset:#x}" in text and "-g" in text


def test_a_copied_archive_needs_no_binary(mpi, build, tmp_path):
    program = Path(shutil.copy(build.compile(PLAIN), tmp_path))
    job = mpi.run(program, ranks=1)
    copy = shutil.move(job.folder, tmp_path / "copy")
    program.unlink()
    assert mpi.check(copy).counts == expectations(PLAIN)


@pytest.mark.sanitize
@pytest.mark.parametrize("flags", [["-O0"], ["-O2"], ["-O2", "-fno-omit-frame-pointer"]], ids=" ".join)
def test_callers_of_one_helper_are_told_apart(mpi, flags):
    job = mpi.run("symbols/callers.c", ranks=1, flags=flags)
    ways = [([name for name, _ in frames(finding)], finding["count"]) for finding in job.report.errors]
    padded = [[inner, "padded", outer] for inner in ("with_alloca", "with_array")
              for outer in ("near", "far")]
    assert sorted((names[1:names.index("main")], count) for names, count in ways) == sorted(
        (way, 10) for way in [["left"], ["right"], *padded])
