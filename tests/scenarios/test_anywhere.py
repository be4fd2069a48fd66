"""A call can come from a signal handler, a fiber or a broken stack, and may never return."""

import platform

import pytest

from harness import line_of

THE_LEAK = {("group-leak", "places.h", line_of("anywhere/places.h", "The one leak")): 1}
# The programs make such errors on purpose, to get into their handlers.
PROVOKED = ("call-failed", "message-truncated", "invalid-argument")
# The programs' own lazy binding would take more stack than any call.
BOUND = ["-Wl,-z,now"]

pytestmark = pytest.mark.core
writes_assembly = pytest.mark.skipif(platform.machine() not in ("x86_64", "aarch64"), reason="no assembly")


@pytest.fixture(autouse=True)
def without_sanitizers(build):
    if build.sanitize:
        pytest.skip("a sanitized library uses the program's allocator, and much more stack")


def skip_with(build, *mpis):
    if build.mpi in mpis:
        pytest.skip(f"{build.mpi} crashes or hangs on this program, untraced too")


def run_alike(mpi, program, *arguments, ranks=1, **options):
    job = mpi.run(f"anywhere/{program}", *arguments, ranks=ranks, flags=BOUND, **options)
    job.assert_as_untraced()
    return job


def assert_only_the_leak(job, matched=True):
    """It is found with its own stack, so the calls before it have left nothing behind."""
    assert {key: count for key, count in job.report.counts.items() if key[0] not in PROVOKED} == THE_LEAK
    [leak] = job.report.errors
    assert [frame["function"].rstrip("()") for frame in leak["stack"]] == ["leak_a_group", "main"]
    job.validate(matched)


def assert_stops(job, cause):
    untraced = job.run_untraced()
    assert (job.status, job.stdout) == (untraced.status, untraced.stdout)
    assert [cause in message for message in job.messages] == [True]
    assert (job.report.status, job.report.errors) == (3, [])


def test_no_call_reaches_the_programs_allocator(mpi):
    job = run_alike(mpi, "signals.c", "malloc")
    assert job.count_calls()[0, "MPI_Reduce_local"] == 100000


def test_a_timer_interrupts_calls_and_malloc(mpi):
    assert_only_the_leak(run_alike(mpi, "signals.c", "timer"))


def test_a_crash_handler_on_a_small_stack(mpi):
    job = run_alike(mpi, "signals.c", "crash", status=42)
    assert (job.stdout.splitlines()[0], job.report.status) == ("rank 0 crashed", 3)


@pytest.mark.parametrize("case, cause", [("free", "MPI_Info_free was called by a signal handler"),
                                         ("jump", "MPI_Info_free was called after a jump")])
def test_a_release_that_cannot_be_recorded_ends_the_recording(mpi, case, cause):
    assert_stops(mpi.run("anywhere/signals.c", case, ranks=1), cause)


# Unless all is bound at the start, MPI's own lazy binding hides most of our need.
@pytest.mark.parametrize("bound", [False, True])
def test_a_call_needs_under_4_kib_of_stack(mpi, build, bound):
    if not build.optimized:
        pytest.skip("frames are larger without optimization")
    job = mpi.run("anywhere/stack_need.c", ranks=1, env={"LD_BIND_NOW": "1"} if bound else {}, flags=BOUND)
    traced, untraced = ({name: int(size) for name, size in map(str.split, run.stdout.splitlines())}
                        for run in (job, job.run_untraced()))
    print(traced, untraced)
    assert len(traced) == 7 and traced["query"] < 4096
    assert {name: size for name, size in traced.items() if size - untraced[name] >= 4096} == {}


@writes_assembly
@pytest.mark.parametrize("case", ["smashed", "hand-made", "freed"])
def test_a_broken_stack_is_only_short(mpi, case):
    job = run_alike(mpi, "broken_stacks.c", case)
    job.assert_findings()
    assert {finding["stack"][1]["function"] for finding in job.report.findings} <= {"make_three", "orphan"}


@pytest.mark.parametrize("mode", ["full", "leaks"])
@pytest.mark.parametrize("how", ["longjmp", "throw", "return"])
def test_an_error_handler_leaves_its_call(mpi, build, how, mode):
    skip_with(build, "abi", "mpich3")
    job = run_alike(mpi, "error_jumps.cpp", how, ranks=2, env={"MPITRACE_MODE": mode})
    # The others call the handler before they complete a persistent receive, whose message then stays unknown.
    assert_only_the_leak(job, matched=how == "return" or build.has("openmpi4"))


def test_fibers_yield_inside_a_callback(mpi):
    job = run_alike(mpi, "fibers.c", "finish")
    assert_only_the_leak(job)
    assert job.count_calls()[0, "MPI_Info_free"] == 60


def test_a_callback_that_never_returns_is_inconclusive(mpi):
    job = run_alike(mpi, "fibers.c", "abandon")
    assert (job.report.status, job.report.errors) == (3, [])
    assert "never returned" in str(job.report.json)


def test_plugins_without_a_build_id_keep_their_own_leaks(mpi, build):
    flags = ["-shared", "-fPIC", "-Wl,--build-id=none"]
    one, two = (build.compile("anywhere/plugins.c", flags=[f"-DPLUGIN={name}", *flags])
                for name in ("one", "two"))
    job = mpi.run("anywhere/plugins.c", one, two, two, one, two, ranks=1)
    assert job.stdout.count("same address: 1") > 2
    leaks = {finding["stack"][0]["function"]: finding["count"] for finding in job.report.findings}
    assert leaks == {"one": 2, "two": 3}


@pytest.mark.parametrize("case", ["stacks", "array"])
def test_lack_of_memory_ends_only_the_recording(mpi, build, case):
    if case == "array":
        skip_with(build, "abi", "mvapich")
    assert_stops(mpi.run("anywhere/no_memory.c", case, ranks=1), "memory")


@writes_assembly
def test_calls_from_everywhere_at_random(mpi, build, request):
    skip_with(build, "abi")
    for seed in range(request.config.getoption("stress_rounds")):
        print("seed", seed)
        assert_only_the_leak(run_alike(mpi, "stress.c", str(seed)))
