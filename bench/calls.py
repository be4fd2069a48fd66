"""What mpitrace adds to a call, as a part of what EZTrace adds to one from C."""

import math
from pathlib import Path
from typing import Dict, List, NamedTuple, Sequence, Tuple

from launch import (EZTRACE, MPITRACE, TOOLS, UNTRACED, Launcher, Run, interleave, number, print_table, ratio,
                    spread)

CALLS_PER_ITERATION = {"self": 3, "halo": 17, "pingpong": 2, "allreduce": 1, "polling": 1, "probing": 1,
                       "groups": 2}
HEAD = ["workload", *TOOLS, "added, against EZTrace", "of the fastest runs"]

Case = Tuple[str, str]  # A workload's title, and a tool.


class Workload(NamedTuple):
    program: Sequence[str]
    name: str = "self"
    threads: Sequence[str] = ()
    settings: Sequence[str] = ()
    ranks: int = 2


class Comparison:
    """EZTrace runs the workloads in `shared`. Each other is set against what it adds in `self`."""

    def __init__(self, launcher: Launcher, workloads: Dict[str, Workload], shared: Sequence[str], rounds: int,
                 calls: int) -> None:
        def measure(case: Case) -> Run:
            work = workloads[case[0]]
            iterations = math.ceil(calls / CALLS_PER_ITERATION[work.name])
            return launcher.job(case[1], *work.program, work.name, str(iterations), *work.threads,
                                settings=work.settings, ranks=work.ranks)

        self.shared = shared
        cases = [(title, tool) for title in workloads for tool in TOOLS if tool != EZTRACE or title in shared]
        runs = interleave(rounds, cases, measure)
        self.ns = {case: [number(r"^[a-z]+ \d+ (\S+)$", run.output) for run in runs[case]] for case in runs}
        self.seconds = {case: [run.seconds for run in runs[case]] for case in runs}

    def against_peer(self, figures: Dict[Case, float], title: str) -> float:
        traced = title if title in self.shared else "self"
        peer = figures[traced, EZTRACE] - figures[traced, UNTRACED]
        return (figures[title, MPITRACE] - figures[title, UNTRACED]) / peer if peer else math.inf

    def mean_against_peer(self, figures: Dict[Case, float]) -> float:
        return math.pow(abs(math.prod(self.against_peer(figures, title) for title in self.shared[:4])), 1 / 4)

    def rows(self, figures: Dict[Case, List[float]], titles: Sequence[str], digits: int) -> List[List[str]]:
        def cell(case: Case) -> str:
            return spread(figures[case], digits) if case in figures else ""

        return [[title, *(cell((title, tool)) for tool in TOOLS),
                 *ratio(figures, lambda each: self.against_peer(each, title))] for title in titles]


def compare_workloads(launcher: Launcher, rounds: int, calls: int) -> None:
    program = [launcher.compile("callcost")]
    workloads = {name: Workload(program, name) for name in CALLS_PER_ITERATION}
    shared = [name for name in workloads if name != "groups"]
    result = Comparison(launcher, workloads, shared, rounds, calls)
    print_table(f"Nanoseconds a call on {launcher.mpi}", [
        HEAD, *result.rows(result.ns, list(workloads), 0),
        ["geometric mean of the first four", "", "", "", *ratio(result.ns, result.mean_against_peer)]])
    print_table(f"Seconds for the whole job on {launcher.mpi}, writing the archive included",
                [HEAD, *result.rows(result.seconds, shared, 2)])


def compare_paths(launcher: Launcher, rounds: int, calls: int) -> None:
    program = [launcher.compile("callcost")]
    workloads = {"self": Workload(program)}
    for setting in ["MPITRACE_MODE=profile", "MPITRACE_MODE=leaks", "MPITRACE_CHECKS=full"]:
        workloads[f"`{setting}`"] = Workload(program, settings=[setting])
    workloads["`MPI_THREAD_MULTIPLE`"] = Workload(program, threads=["1"])
    workloads["the same on two threads of one rank"] = Workload(program, threads=["2"], ranks=1)
    for form, name in enumerate(["mpif.h", "use mpi", "use mpi_f08"], 1):
        workloads[f"`{name}`"] = Workload([launcher.compile_fortran("callcost", form)])
    if launcher.mpi == "openmpi":  # Debian's mpi4py is built for that.
        workloads["mpi4py"] = Workload(["/usr/bin/python3", str(Path(__file__).with_name("callcost.py"))])
    result = Comparison(launcher, workloads, ["self"], rounds, calls)
    print_table(f"Nanoseconds a call of self on {launcher.mpi}, on each path",
                [HEAD, *result.rows(result.ns, list(workloads), 0)])
