"""Runs a command untraced, under mpitrace or under EZTrace, and measures it."""

import os
import random
import re
import resource
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable, Dict, List, NamedTuple, Sequence, Tuple, TypeVar

UNTRACED, MPITRACE, EZTRACE = TOOLS = "untraced", "mpitrace", "EZTrace"

T = TypeVar("T")
K = TypeVar("K")


class Run(NamedTuple):
    seconds: float
    output: str
    peak_mib: List[float]  # Of each process, least first.
    cpu_seconds: float


def number(pattern: str, text: str) -> float:
    match = re.search(pattern, text, re.M)
    if not match:
        raise SystemExit(f"no '{pattern}' in:\n{text[-2000:]}")
    return float(match.group(1))


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Launcher:
    def __init__(self, build: Path, scratch: Path, mpi: str = "openmpi") -> None:
        self.mpi = mpi
        self.library = build.resolve() / "lib/libmpitrace.so"
        self.command = str(build.resolve() / "bin/mpitrace")
        self.synthetic_job = str(build.resolve() / "bench/synthetic_job")
        self.scratch = scratch
        self.folder = scratch / "run"
        self.environment = dict(
            os.environ, OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1", OMPI_MCA_pml="ob1",
            OMPI_MCA_btl="self,vader", OMPI_MCA_oob_tcp_if_include="lo", OMPI_MCA_mpi_yield_when_idle="0",
            HYDRA_IFACE="lo", UCX_TLS="self,sm", UCX_LOG_LEVEL="error", OMP_NUM_THREADS="1",
            OPENBLAS_NUM_THREADS="1", MPITRACE_MAX_SIZE="100G")  # No run may be cheap by stopping early.

    def compile(self, name: str) -> str:
        return self.compile_file(Path(__file__).with_name(name + ".c"), "-O2")

    def compile_file(self, source: Path, optimisation: str) -> str:
        program = str(self.scratch / f"{source.stem}.{self.mpi}")
        subprocess.run([f"mpicc.{self.mpi}", optimisation, "-g", "-w", "-pthread", source, "-o", program],
                       check=True)
        return program

    def compile_fortran(self, name: str, form: int) -> str:
        program = str(self.scratch / f"{name}{form}.{self.mpi}")
        subprocess.run([f"mpifort.{self.mpi}", "-O2", "-fno-inline", "-g", f"-DFORM={form}",
                        Path(__file__).with_name(name + ".F90"), "-o", program], check=True)
        return program

    def run(self, command: Sequence[str], launcher: Sequence[str] = (),
            statuses: Sequence[int] = (0,)) -> Run:
        peaks = self.scratch / "peaks"
        peaks.write_text("")
        measured = [*launcher, "/usr/bin/time", "-q", "-a", "-o", str(peaks), "-f", "%M", *command]
        start, cpu_before = time.perf_counter(), children_cpu_seconds()
        result = subprocess.run(measured, cwd=self.folder, env=self.environment, text=True, timeout=900,
                                stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        seconds = time.perf_counter() - start
        if result.returncode not in statuses:
            raise SystemExit(f"{' '.join(measured)} gave {result.returncode}:\n{result.stdout[-2000:]}")
        return Run(seconds, result.stdout, sorted(int(kib) / 1024 for kib in peaks.read_text().split()),
                   children_cpu_seconds() - cpu_before)

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()

    def job(self, tool: str, *command: str, files: Sequence[Tuple[str, str]] = (),
            settings: Sequence[str] = (), ranks: int = 2) -> Run:
        """Runs in an empty folder, which stays until the next job."""
        self.clear()
        for name, text in files:
            (self.folder / name).write_text(text)
        launcher = [f"mpirun.{self.mpi}", "-n", str(ranks), "-bind-to", "core" if ranks > 1 else "none"]
        if self.mpi == "openmpi":
            launcher[-1:] = ["core:overload-allowed" if ranks > 1 else "none", "--oversubscribe"]
        if tool == MPITRACE:
            launcher = ["env", f"LD_PRELOAD={self.library}", *settings, *launcher]
        run = self.run(["eztrace", "-t", self.mpi, *command] if tool == EZTRACE else command, launcher)
        if tool != UNTRACED and not any(self.folder.glob("*/**/*.otf2")):
            raise SystemExit(f"{tool} left no archive of {command[0]}:\n{run.output[-2000:]}")
        return run


def interleave(rounds: int, cases: Sequence[K], measure: Callable[[K], T]) -> Dict[K, List[T]]:
    """Takes the cases in turn, so that a slow minute of the machine hits them all."""
    results: Dict[K, List[T]] = {case: [] for case in cases}
    for _ in range(rounds):
        for case in cases:
            results[case].append(measure(case))
    return results


def spread(values: Sequence[float], digits: int) -> str:
    """The median, then the least and the most."""
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f}-{max(values):.{digits}f})"


def ratio(runs: Dict[K, List[float]], of: Callable[[Dict[K, float]], float], digits: int = 2) -> List[str]:
    """A figure made `of` each case's median, with the range that holds 9 in 10 of those that come of drawing
    the rounds again at random. Then the same figure of each case's fastest run."""
    def of_medians(rounds: Sequence[int]) -> float:
        return of({case: statistics.median(values[at] for at in rounds) for case, values in runs.items()})

    rounds = range(min(map(len, runs.values())))
    draw = random.Random(1)
    drawn = sorted(of_medians(draw.choices(rounds, k=len(rounds))) for _ in range(1000))
    return [f"{of_medians(rounds):.{digits}f} ({drawn[50]:.{digits}f}-{drawn[949]:.{digits}f})",
            f"{of({case: min(values) for case, values in runs.items()}):.{digits}f}"]


def print_table(title: str, rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]:
        print("| " + " | ".join(row) + " |", flush=True)
