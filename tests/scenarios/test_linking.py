"""However a program finds MPI's functions, it gets the answers that it gets untraced, and is seen."""

import shutil

import pytest

from harness import require
from harness.findings import expectations, line_of

pytestmark = pytest.mark.core

SHARED = ["-DLIBRARY", "-shared", "-fPIC"]
WITH_MPI = ["-Wl,--no-as-needed"]


@pytest.fixture(autouse=True)
def unsanitized(build):
    if build.sanitize:
        pytest.skip("a sanitizer refuses RTLD_DEEPBIND, and has to be the first library")


def found_as_expected(job, source):
    return dict(job.report.counts) == dict(expectations(source))


@pytest.mark.parametrize("where", ["program", "plugin", "plugin, private", "nowhere", "plugin without MPI"])
def test_a_function_exists_if_it_does_untraced(mpi, build, where):
    source = "loading/questions.c"
    linked = ("program", "plugin", "plugin, private")
    program = build.compile(source, flags=WITH_MPI, compiler=None if where == "program" else "gcc")
    plugin = [build.compile(source, flags=SHARED + WITH_MPI, compiler=None if where in linked else "gcc")]
    job = mpi.run(program, *(plugin + where.split(", ")[1:] if where.startswith("plugin") else []), ranks=1)
    job.assert_as_untraced()
    assert f"MPI_Init: weak {int(where in linked)}" in job.stdout and "AMPI_Migrate: weak 0" in job.stdout
    assert job.out.exists() == (where in linked)


def test_a_linked_library_asks_before_the_preload_has_started(mpi, build):
    library = build.compile("loading/questions.c", flags=SHARED + WITH_MPI)
    job = mpi.run("loading/two_leaks.c", flags=[*WITH_MPI, library], ranks=1)
    job.assert_as_untraced()
    assert "MPI_Init: early 1" in job.stdout and "AMPI_Migrate: early 0" in job.stdout


@pytest.mark.parametrize("case", ["leak", "tidy"])
def test_calls_through_dlsym_are_seen_at_their_line(mpi, build, case):
    job = mpi.run("loading/looked_up.c", build.libmpi, case)
    if case == "leak":
        job.assert_findings()
    else:
        assert (job.report.verdict, job.report.findings) == ("clean", [])


def test_calls_through_ctypes(mpi, build):
    script = (f"import ctypes; mpi = ctypes.CDLL({str(build.libmpi)!r}, ctypes.RTLD_GLOBAL)\n"
              "mpi.MPI_Init(None, None)\n"
              "mpi.MPI_Info_create(ctypes.byref(ctypes.c_void_p()))\n"
              "print(hasattr(mpi, 'MPI_Isendrecv'), mpi.MPI_Finalize())")
    job = mpi.run("/usr/bin/python3", "-c", script, ranks=1)
    job.assert_as_untraced()
    assert job.report.only(rule="info-leak")["line"] == 3


@pytest.mark.parametrize("binding", ["now", "lazy"])
@pytest.mark.parametrize("host", ["with MPI", "without"])
def test_a_deeply_bound_plugin_is_seen(mpi, build, host, binding):
    source = "loading/plugin_host.c"
    options = {"compiler": "gcc"} if host == "without" else {"flags": ["-DWITH_MPI"]}
    program = build.compile(source, **options)
    job = mpi.run(program, build.compile(source, flags=SHARED), binding)
    assert found_as_expected(job, source), job.report.json


def test_a_plugin_that_starts_mpi_as_it_is_loaded(mpi, build):
    source = "loading/plugin_host.c"
    plugin = build.compile(source, flags=[*SHARED, "-DEAGER"])
    job = mpi.run(build.compile(source, compiler="gcc"), plugin, "now")
    assert found_as_expected(job, source), job.report.json

    job = mpi.run(build.compile(source, flags=["-DPROFILED", "-rdynamic"], compiler="gcc"), plugin, "now")
    [message] = job.messages
    assert "started MPI past mpitrace" in message
    assert mpi.mpitrace("check", cwd=job.cwd).status == 3


@pytest.mark.needs("openmpi4")
@pytest.mark.parametrize("how", ["lookup", "now", "lazy"])
def test_fortran_names_past_the_preload_are_seen_or_inconclusive(mpi, build, how):
    source = "loading/fortran_names.c"
    job = mpi.run(source, build.compile(source, flags=[*SHARED, "-lmpi_mpifh"]), how, ranks=1)
    if how == "lazy":
        assert job.report.verdict == "inconclusive" and "mpi_comm_create_keyval_ past" in job.messages[0]
    else:
        job.assert_findings(case=how)


@pytest.mark.needs("openmpi4")
@pytest.mark.parametrize("first", ["idle", "asked"])
def test_a_second_mpi_runs_unharmed(mpi, build, first):
    plugin = build.compile("loading/plugin_host.c", flags=SHARED)
    host = build.compile("loading/two_mpis.c", compiler="gcc")
    job = mpi.run(host, "libmpich.so.12", plugin, first, ranks=1)
    assert job.stdout == "done\n"
    [message] = job.messages
    assert "two MPIs" in message
    assert mpi.mpitrace("check", cwd=job.cwd).status == 3


@pytest.mark.parametrize("order", [1, -1], ids=["ours first", "ours second"])
def test_beside_a_second_tool(mpi, build, order):
    source = "loading/two_leaks.c"
    tool = build.compile("loading/second_tool.c", flags=[*SHARED, "-g0", "-Wl,--as-needed"])
    preload = ":".join([str(build.library), str(tool)][::order])
    job = mpi.run("env", f"LD_PRELOAD={preload}", build.compile(source), traced=False)
    assert sorted(job.stdout.splitlines()) == [f"the tool sees MPI_Comm_{name}" for name in ("dup", "group")
                                               for _ in range(2)]
    assert found_as_expected(job, source), job.report.json


@pytest.mark.parametrize("order", [1, -1], ids=["ours first", "ours second"])
@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_beside_a_tool_that_has_the_profiling_names_too(mpi, build, order, binding):
    source = "loading/two_leaks.c"
    tool = build.compile("loading/tool_with_both_names.c", flags=[*SHARED, "-g0", "-Wl,--as-needed"])
    preload = ":".join([str(build.library), str(tool)][::order])
    job = mpi.run("env", f"LD_PRELOAD={preload}", build.compile(source, flags=[f"-Wl,-z,{binding}"]),
                  traced=False)
    assert sorted(job.stdout.splitlines()) == [f"the tool sees PMPI_{name}"
                                               for name in ("Barrier", "Comm_dup", "Init") for _ in range(2)]
    assert found_as_expected(job, source), job.report.json


@pytest.mark.needs("openmpi4")
@pytest.mark.parametrize("order", [1, -1], ids=["ours first", "ours second"])
def test_beside_eztrace(mpi, build, order):
    require("eztrace")
    source = "loading/two_leaks.c"
    preload = ":".join([str(build.library), "libeztrace-openmpi.so:libeztrace-lib.so"][::order])
    job = mpi.run("env", f"LD_PRELOAD={preload}", "EZTRACE_TRACE=openmpi", build.compile(source),
                  traced=False)
    # EZTrace leaks groups of its own as it starts.
    own = ("group-leak", "two_leaks.c", line_of(source, "MPI_Init"))
    assert {key: count for key, count in job.report.counts.items() if key != own} == expectations(source)
    assert list(job.cwd.glob("*_trace/eztrace_log.otf2"))


def test_an_unknown_mpi_runs_unharmed(mpi, build):
    source = "loading/unknown_mpi.c"
    library = build.compile(source, flags=SHARED, compiler="gcc")
    job = mpi.run(build.compile(source, flags=[library], compiler="gcc"), ranks=None, status=4)
    assert job.stdout == job.run_untraced().stdout == "0 7700000000\n"
    [message] = job.messages
    assert "Homespun MPI 9.1" in message
    assert mpi.mpitrace("check", cwd=job.cwd).status == 3

    # A later job does not hide it.
    mpi.run("failures/starts.c", "plain", cwd=job.cwd)
    assert mpi.mpitrace("check", cwd=job.cwd).status == 0
    both = mpi.mpitrace("check", job.out)
    assert both.status == 3 and "Homespun MPI 9.1" in both.stdout
    assert mpi.mpitrace("check", job.out, "--exclude-job=*unknown_mpi").status == 0
    profile = mpi.mpitrace("profile", job.out)
    assert profile.status == 0 and "unknown_mpi was not traced" in profile.stderr


@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_a_call_of_a_function_that_the_mpi_lacks_is_not_clean(mpi, build, tmp_path, binding):
    source = "loading/missing_function.c"
    name = "-DMISSING=" + ("MPIX_Stream_progress" if build.has("openmpi") else "MPIX_Comm_ishrink")
    library = tmp_path / "libmore.so"
    shutil.copy(build.compile(source, flags=[*SHARED, name], compiler="gcc"), library)
    program = build.compile(source, flags=[name, library, f"-Wl,-z,{binding}"])
    shutil.copy(build.compile(source, flags=[*SHARED, "-DMISSING=nothing"], compiler="gcc"), library)
    job = mpi.run(program, ranks=1, status=None)
    assert job.run_untraced().status != 0
    assert job.report.verdict == "inconclusive"


@pytest.mark.parametrize("how", ["linked", "looked up", "unused"])
def test_a_function_that_is_newer_than_the_library(mpi, build, tmp_path, how):
    source = "loading/newer_mpi.c"
    library = shutil.copy(build.compile(source, flags=SHARED), tmp_path / "libmpi_newer.so")
    job = mpi.run(source, *["MPI_Group_retire"] * (how == "looked up"),
                  flags=[*WITH_MPI, library, *["-DLINKED"] * (how == "linked")])
    assert (job.report.verdict, job.report.findings) == ("clean" if how == "unused" else "inconclusive", [])
    assert ["MPI_Group_retire" in message for message in job.messages] == [True] * (how != "unused")
