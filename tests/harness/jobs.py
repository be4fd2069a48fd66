"""Runs MPI jobs on this machine, traced or not."""

import contextlib
import os
import subprocess
import tempfile
from functools import cached_property, partial
from pathlib import Path

from .archive import Archive, count_calls, read_ranks, validate
from .findings import Report, expectations
from .process import TIME_LIMIT, Process, Result, kill_all_with, wait_until

# Shared memory and loopback only, any number of ranks on any number of cores, root or not.
LAUNCH = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "HYDRA_IFACE": "lo",
    "FI_TCP_IFACE": "lo",
    "UCX_TLS": "self,sm",
    "UCX_LOG_LEVEL": "error",
    "HWLOC_COMPONENTS": "-gl,-opencl",  # The first of these tries to reach an X server.
}
LAUNCH_FOR = {
    "openmpi4": {
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_hwloc_base_binding_policy": "none",
        "OMPI_MCA_oob_tcp_if_include": "lo",
        "OMPI_MCA_odls_base_sigkill_timeout": "0",
        "OMPI_MCA_plm_rsh_agent": "false",
    },
    "openmpi5": {
        "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
        "PRTE_MCA_hwloc_default_binding_policy": "none",
    },
    "openmpi6": {"PRTE_MCA_mapby": ":oversubscribe", "PRTE_MCA_bindto": "none", "OMPI_MCA_btl": "self,sm"},
    "intel": {"I_MPI_FABRICS": "shm", "I_MPI_HYDRA_IFACE": "lo", "I_MPI_PIN": "0", "I_MPI_THREAD_YIELD": "2",
              "I_MPI_SPIN_COUNT": "1"},
}
SANITIZER_STATUS = 66
SANITIZERS = {
    # The MPIs keep memory to the end, and are not instrumented.
    "ASAN_OPTIONS": f"detect_leaks=0:handle_segv=0:exitcode={SANITIZER_STATUS}",
    "UBSAN_OPTIONS": f"print_stacktrace=1:exitcode={SANITIZER_STATUS}",
    "TSAN_OPTIONS": f"ignore_noninstrumented_modules=1:detect_deadlocks=0:exitcode={SANITIZER_STATUS}",
    "UCX_MEM_EVENTS": "no",
}


def assert_no_sanitizer_report(result):
    assert "Sanitizer:" not in result.stderr and "runtime error:" not in result.stderr, result.stderr


class Job(Process):
    """A launch in the folder `cwd`. `status`, `stdout` and `stderr` are the launcher's."""

    def __init__(self, mpi, command, cwd, env, sources):
        super().__init__(command, cwd, env)
        self._mpi, self._sources = mpi, sources
        self.cwd = cwd
        self.out = cwd / env.get("MPITRACE_DIR", "mpitrace-out")
        self.result = self.run_untraced = None

    def __repr__(self):
        return f"Job({' '.join(self.command)}: {self.result})"

    def wait(self, timeout=TIME_LIMIT):
        if self._mpi.build.has("mpich"):
            self._end_if_abort_is_lost(timeout)
        self.result = super().wait(timeout)
        assert_no_sanitizer_report(self.result)
        return self.result

    def _end_if_abort_is_lost(self, timeout):
        """Traced or not, Hydra overlooks one abort in twenty inside MPI_Finalize, and then waits for ever."""
        wait_until(lambda: not self.running or "Fatal error in internal_Finalize" in self.stderr, timeout)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(3)
        self.kill()

    def _text(self, index):
        return (self.result.stdout, self.result.stderr)[index] if self.result else super()._text(index)

    @property
    def status(self):
        return self.result.status

    @property
    def messages(self):
        """What the library printed."""
        return [line for line in self.stderr.splitlines() if line.startswith("mpitrace: ")]

    @property
    def folder(self):
        return (self.out / "latest").resolve(strict=True)

    @property
    def anchor(self):
        return self.folder / "traces.otf2"

    @property
    def size(self):
        """Bytes in the job's folder."""
        return sum(path.stat().st_size for path in self.folder.rglob("*") if path.is_file())

    def check(self, *options):
        return self._mpi.check(*options, self.folder, cwd=self.cwd)

    @cached_property
    def report(self):
        return self.check()

    @cached_property
    def archive(self):
        return Archive(self.anchor)

    @property
    def ranks(self):
        """Each rank's properties in the archive, read without its events."""
        return read_ranks(self.anchor)

    def count_calls(self):
        return count_calls(self.anchor)

    def validate(self, matched=True, timeout=TIME_LIMIT):
        return validate(self.anchor, matched, timeout)

    def assert_findings(self, case=None):
        """The findings are exactly those that the sources' comments expect, and the status says so."""
        assert dict(self.report.counts) == dict(expectations(*self._sources, case=case))
        assert self.report.status == (1 if self.report.errors else 0), self.report.json

    def assert_as_untraced(self):
        """The same job without the library ends and prints the same, but for the order of ranks' lines."""
        untraced = self.run_untraced()
        assert self.status == untraced.status
        assert sorted(self.stdout.splitlines()) == sorted(untraced.stdout.splitlines())
        assert self.messages == []


class Mpi:
    def __init__(self, build, new_folder):
        self.build = build
        self.new_folder = new_folder

    def environment(self, **more):
        """The environment in which this MPI's launcher works."""
        # The library would label every job with the name of our own test.
        inherited = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
        return {**inherited, **LAUNCH, **LAUNCH_FOR.get(self.build.mpi, {}),
                **(SANITIZERS if self.build.sanitize else {}), **more}

    @contextlib.contextmanager
    def start(self, program, *arguments, ranks=2, traced=True, env=None, cwd=None, flags=(), launcher=None):
        """Starts a job, and kills what is left of it at the end of the `with` block.

        `program` is a source file to compile with `flags`, or a command. `ranks=None` uses no launcher.
        """
        suffix = Path(program).suffix.lower()
        compiled = suffix in (".c", ".cpp", ".f", ".f90")
        command = [self.build.compile(program, flags=flags) if compiled else program, *arguments]
        preload = {"LD_PRELOAD": self.build.preload} if traced else {}
        if traced and self.build.sanitize:
            command, preload = ["env", f"LD_PRELOAD={self.build.preload}", *command], {}
        if ranks is not None:
            command = [*(launcher or [self.build.mpirun]), "-n", ranks, *command]
        sources = [program] if compiled else [word for word in arguments if str(word).endswith(".py")]
        # Launchers that start at once race for a shared session folder, and killed ones leave files behind.
        with tempfile.TemporaryDirectory(prefix="mpi", ignore_cleanup_errors=True) as scratch:
            settings = {"TMPDIR": scratch, "OMPI_MCA_btl_vader_backing_directory": scratch, **preload,
                        **{name: str(value) for name, value in (env or {}).items()}}
            with Job(self, command, cwd or self.new_folder(), self.environment(**settings), sources) as job:
                yield job
            kill_all_with(f"TMPDIR={scratch}")

    def run(self, program, *arguments, status=0, timeout=TIME_LIMIT, **options):
        """Runs a job to its end, which must be `status` unless that is None. The options are `start`'s."""
        with self.start(program, *arguments, **options) as job:
            job.wait(timeout)
        job.run_untraced = partial(self.run, program, *arguments, status=None,
                                   **{**options, "traced": False, "cwd": None})
        assert status is None or job.status == status, job.stdout + job.stderr
        return job

    def mpitrace(self, *arguments, cwd=None, env=None, timeout=TIME_LIMIT, prefix=(), **options) -> Result:
        """Runs the mpitrace command, after the words of `prefix`. Further options go to subprocess.Popen."""
        settings = {name: str(value) for name, value in (env or {}).items()}
        command = [*prefix, self.build.command, *arguments]
        with Process(command, cwd, self.environment(**settings), **options) as tool:
            result = tool.wait(timeout)
        assert_no_sanitizer_report(result)
        return result

    def check(self, *arguments, **options):
        return Report(self.mpitrace("check", "--format", "json", *arguments, **options))
