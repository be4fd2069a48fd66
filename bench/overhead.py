"""Measures what mpitrace costs, against an untraced run and against EZTrace. Prints Markdown tables."""

import argparse
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import Any, Dict, List, Sequence

from calls import compare_paths, compare_workloads
from launch import MPITRACE, TOOLS, UNTRACED, Launcher, Run, interleave, number, print_table, ratio, spread
from many_sites import with_sites

EVENTS_PER_ITERATION = {"self": 2 * 14, "pingpong": 2 * 7}  # On both ranks.


class Benchmark:
    def __init__(self, launcher: Launcher, rounds: int, quick: bool) -> None:
        self.launcher = launcher
        self.rounds = rounds
        self.quick = quick
        self.callcost = launcher.compile("callcost")
        self.live_requests = launcher.compile("live_requests")

    def size(self, full: int) -> int:
        return max(1, full // 200) if self.quick else full

    def calls(self) -> None:
        compare_workloads(self.launcher, self.rounds, self.size(2_000_000))

    def paths(self) -> None:
        compare_paths(self.launcher, self.rounds, self.size(2_000_000))

    def mpich(self) -> None:
        launcher = Launcher(self.launcher.library.parents[1], self.launcher.scratch, "mpich")
        compare_workloads(launcher, self.rounds, self.size(2_000_000))
        compare_paths(launcher, self.rounds, self.size(2_000_000))

    def hpcc(self, tool: str) -> float:
        lines = Path("/usr/share/doc/hpcc/examples/_hpccinf.txt").read_text()
        lines = re.sub(r"^\d+(?= +Ns$)", "200" if self.quick else "2000", lines, flags=re.M)
        lines = re.sub(r"^2(?= +Ps$)", "1", lines, flags=re.M)
        self.launcher.job(tool, "hpcc", files=[("hpccinf.txt", lines)])
        # It prints no total, but writes this file from just after MPI_Init to just before MPI_Finalize.
        born, written = subprocess.check_output(
            ["stat", "-c", "%.6W %.6Y", str(self.launcher.folder / "hpccoutf.txt")], text=True).split()
        return float(written) - float(born)

    def lammps(self, tool: str) -> float:
        script = Path("/usr/share/lammps/examples/melt/in.melt").read_text()
        script = re.sub(r"^run.*", f"run {self.size(2500)}", script, flags=re.M)
        run = self.launcher.job(tool, "lmp", "-in", "in.melt", files=[("in.melt", script)])
        return number(r"^Loop time of (\S+)", run.output)

    def programs(self) -> None:
        rows = [["program", *TOOLS, "mpitrace / untraced", "of the fastest runs"]]
        for name, rounds, measure in [
                ("hpcc, inside the program", self.rounds, self.hpcc),
                ("LAMMPS melt, inside the program", self.rounds, self.lammps),
                ("an empty job, start to end", 3 * self.rounds - 2,
                 lambda tool: self.launcher.job(tool, self.live_requests).seconds)]:
            seconds = interleave(rounds, TOOLS, measure)
            rows.append([name, *(spread(seconds[tool], 3) for tool in TOOLS),
                         *ratio(seconds, lambda each: each[MPITRACE] / each[UNTRACED], 3)])
        print_table("Seconds for programs", rows)

    def memory(self) -> None:
        rows = [["job", "a rank", "the rank that also finishes the archive"]]
        live = self.size(1_000_000)
        for name, command in [
                *((f"self, {3 * n:,} calls", [self.callcost, "self", str(n)])
                  for n in map(self.size, (700_000, 7_000_000))),
                (f"{live:,} live requests with one value", [self.live_requests, str(live)]),
                (f"{live:,} live requests, each with its own", [self.live_requests, str(live), "receives"])]:
            untraced = self.launcher.job(UNTRACED, *command).peak_mib
            traced = self.launcher.job(MPITRACE, *command).peak_mib
            rows.append([name, *(f"{after - before:.0f}" for before, after in zip(untraced, traced))])
        print_table("MiB added to the peak resident memory", rows)

    def read(self, *command: str) -> Run:
        return self.launcher.run([*command, "mpitrace-out/latest/traces.otf2"], statuses=(0, 1))

    def analysis(self) -> None:
        """In `pingpong` every receive waits, so there `profile` traces causes and reads the ranks twice."""
        for workload, events_per_iteration in EVENTS_PER_ITERATION.items():
            iterations = self.size(20_000_000 // events_per_iteration)
            self.launcher.job(MPITRACE, self.callcost, workload, str(iterations))
            self.compare_readers(workload)

    def compare_readers(self, workload: str) -> None:
        events = sum(map(int, re.findall(r"# Events: (\d+)", self.read("otf2-print", "-G").output)))
        commands = {"otf2-print --silent": ["otf2-print", "--silent"],
                    "mpitrace check": [self.launcher.command, "check"],
                    "mpitrace profile": [self.launcher.command, "profile"]}
        runs = interleave(self.rounds, list(commands), lambda name: self.read(*commands[name]))
        seconds = {name: [run.seconds for run in runs[name]] for name in commands}
        head = ["command", "seconds", "against otf2-print", "MiB"]
        print_table(f"Reading {events:,} events of {workload}", [head] + [
            [f"`{name}`", spread(seconds[name], 2),
             f"{median(seconds[name]) / median(seconds['otf2-print --silent']):.2f}",
             f"{max(run.peak_mib[0] for run in runs[name]):.0f}"] for name in commands])

    def causes(self) -> None:
        def measure(events: int) -> Run:
            iterations = events // EVENTS_PER_ITERATION["pingpong"]
            self.launcher.job(MPITRACE, self.callcost, "pingpong", str(iterations))
            return self.read(self.launcher.command, "profile")

        few, many = self.size(2_000_000), self.size(20_000_000)
        runs = interleave(min(5, self.rounds), [few, many], measure)
        seconds = {events: [run.seconds for run in runs[events]] for events in runs}
        print_table("`profile` of pingpong, with ten times the events", [
            [f"{few:,} events, seconds", f"{many:,} events, seconds", "ratio", "of the fastest runs"],
            [*(spread(seconds[events], 2) for events in runs),
             *ratio(seconds, lambda each: each[many] / each[few], 1)]])

    def scaling(self) -> None:
        def trace_and_check(command: Sequence[str]) -> List[float]:
            job = self.launcher.job(MPITRACE, *command)
            return [job.seconds, self.read(self.launcher.command, "check").seconds]

        rows = [["ten times the", "traced job, seconds", "ratio", "check, seconds", "ratio"]]
        for name, command, full in [("events", [self.callcost, "self"], 7_000_000),
                                    ("live requests with one value", [self.live_requests], 1_000_000)]:
            sizes = [self.size(full // 10), self.size(full)]
            runs = interleave(min(3, self.rounds), sizes, lambda size: trace_and_check([*command, str(size)]))
            row = [name]
            for step in range(2):
                small, large = (median(run[step] for run in runs[size]) for size in sizes)
                row += [f"{small:.2f} to {large:.2f}", f"{large / small:.1f}"]
            rows.append(row)
        print_table("Scaling", rows)

    def leak_in_functions(self, count: int) -> List[str]:
        """Traces a leak in each of `count` functions, and returns the options that suppress them all."""
        source = self.launcher.scratch / "functions.c"
        source.write_text("\n".join([
            "#include <mpi.h>", "MPI_Info info;",
            *(f"void make_{n}(void) {{ MPI_Info_create(&info); }}" for n in range(count)),
            "int main(void) { MPI_Init(0, 0);", *(f"make_{n}();" for n in range(count)),
            "return MPI_Finalize(); }"]))
        subprocess.run(["mpicc.openmpi", "-g", source, "-o", source.with_suffix("")], check=True)
        self.launcher.job(MPITRACE, str(source.with_suffix("")))
        self.read(self.launcher.command, "check", "--format=suppressions=all.supp")
        return ["check", "--suppressions=all.supp"]

    def leave_regions_open(self, count: int) -> List[str]:
        self.launcher.job(MPITRACE, self.launcher.compile("unended_regions"), str(count))
        return ["report"]

    def start_threads(self, count: int) -> List[str]:
        self.launcher.job(MPITRACE, self.launcher.compile("many_threads"), str(count))
        return ["profile"]

    def reports(self) -> None:
        rows = [["ten times the", "CPU seconds", "ratio", "MiB", "ratio"]]
        for name, trace, full in [("findings and suppressions", self.leak_in_functions, 10_000),
                                  ("unended regions", self.leave_regions_open, 60_000),
                                  ("threads, in `profile`", self.start_threads, 500)]:
            costs = []
            for size in (self.size(full // 10), self.size(full)):
                command = [self.launcher.command, *trace(size)]
                runs = [self.launcher.run(command) for _ in range(min(5, self.rounds))]
                costs.append([median(run.cpu_seconds for run in runs), max(run.peak_mib[0] for run in runs)])
            rows.append([f"{name}, to {self.size(full):,}"])
            for (small, large), digits in zip(zip(*costs), (2, 0)):
                rows[-1] += [f"{small:.{digits}f} to {large:.{digits}f}", f"{large / small:.1f}"]
        print_table("Scaling of the reports", rows)

    def sites(self) -> None:
        def program_with(sites: int) -> List[str]:
            source = with_sites(self.launcher.scratch / f"sites_{sites}.c", sites, 12 * sites)
            return [self.launcher.compile_file(source, "-O0")]

        def measure(command: Sequence[str]) -> List[Run]:
            return [self.launcher.job(MPITRACE, *command), self.read(self.launcher.command, "check")]

        stacks = self.launcher.compile_file(Path(__file__).with_name("many_stacks.c"), "-O0")
        few = self.size(1600)
        rows = [["ten times the", "step", "CPU seconds", "ratio", "MiB", "ratio"]]
        for name, commands in [("call sites and symbols", [program_with(few), program_with(10 * few)]),
                               ("stacks with one value", [[stacks, str(few)], [stacks, str(10 * few)]])]:
            runs = interleave(min(3, self.rounds), range(2), lambda size: measure(commands[size]))
            for step, title in enumerate(["traced job", "`check`"]):
                seconds = [median(run[step].cpu_seconds for run in runs[size]) for size in runs]
                mib = [max(run[step].peak_mib[-1] for run in runs[size]) for size in runs]
                rows.append([name, title, "{:.2f} to {:.2f}".format(*seconds),
                             f"{seconds[1] / seconds[0]:.1f}", "{:.0f} to {:.0f}".format(*mib),
                             f"{mib[1] / mib[0]:.1f}"])
        print_table("Large programs", rows)

    def ranks(self) -> None:
        steps = {"recover": 0, "check": 1, "profile": 0}  # Each with the status that it must give.

        def measure(ranks: int) -> Dict[str, Run]:
            self.launcher.clear()
            self.launcher.run([self.launcher.synthetic_job, "mpitrace-out", f"ranks={ranks}", "skew_us=1000",
                               "drift_ppm=50", "convert=0"])
            os.sync()  # As after a job of some length. Else the kernel writes back during some runs only.
            limit = ["prlimit", "--nofile=1024"]
            return {step: self.launcher.run([self.launcher.command, step], limit, [status])
                    for step, status in steps.items()}

        few, many = self.size(1000), self.size(10_000)
        runs = interleave(self.rounds, [few, many], measure)
        rows = [["command", f"{few:,} ranks, seconds", "MiB", f"{many:,} ranks, seconds", "MiB", "ratio",
                 "of the fastest runs"]]
        for step in steps:
            seconds = {ranks: [run[step].seconds for run in runs[ranks]] for ranks in runs}
            row = [f"`{step}`"]
            for ranks in runs:
                row += [spread(seconds[ranks], 2), f"{max(run[step].peak_mib[0] for run in runs[ranks]):.0f}"]
            rows.append([*row, *ratio(seconds, lambda each: each[many] / each[few], 1)])
        print_table("Many ranks", rows)

    def shares(self) -> None:
        self.launcher.clear()
        ranks = max(16, self.size(1000))
        self.launcher.run([self.launcher.synthetic_job, "mpitrace-out", f"ranks={ranks}"])
        told = self.launcher.run([self.launcher.command + "-mpi", "profile", "--statistics"],
                                 ["mpirun.openmpi", "--oversubscribe", "-n", "4"]).output
        joined = [int(count) for count in re.findall(r"joined (\d+) endpoints", told)]
        print_table("Matching on 4 processes", [
            ["ranks", "endpoints", "the busiest process's share"],
            [f"{ranks:,}", f"{sum(joined):,}", f"{max(joined) / sum(joined):.1%}"]])

    def gain(self) -> None:
        pipeline = self.launcher.compile("pipeline")

        def profile_with(delay_ms: int) -> Dict[str, Any]:
            self.launcher.job(MPITRACE, pipeline, str(delay_ms))
            printed = self.read(self.launcher.command, "profile", "--format=json").output
            return dict(json.loads(printed)["jobs"][0])

        runs = interleave(min(3, self.rounds), [60, 0], profile_with)
        predicted = median(run["delays"][0]["gain"] for run in runs[60])
        real = median(run["run_time"] for run in runs[60]) - median(run["run_time"] for run in runs[0])
        print_table("The gain of mending one slow rank", [
            ["predicted seconds", "real seconds", "ratio"],
            [f"{predicted:.2f}", f"{real:.2f}", f"{predicted / real:.2f}"]])


def main() -> None:
    parts = ["calls", "paths", "mpich", "programs", "memory", "analysis", "causes", "scaling", "reports",
             "sites", "ranks", "shares", "gain"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a build for Open MPI")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--quick", action="store_true", help="one tiny round: shows only that it runs")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; all if none")
    options = parser.parse_args()
    if options.rounds < 1 or not set(options.parts) <= set(parts):
        parser.error(f"expected at least one round, and parts among {', '.join(parts)}")
    rounds = 1 if options.quick else options.rounds
    print(f"2 ranks, {rounds} interleaved rounds; the median, with the least and the most in brackets.")
    print("A ratio is of medians, with a 90% bootstrap interval in brackets.")
    with tempfile.TemporaryDirectory(prefix="mpitrace-bench-") as scratch:
        benchmark = Benchmark(Launcher(options.build, Path(scratch)), rounds, options.quick)
        for part in options.parts or parts:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
