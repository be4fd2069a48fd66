"""Counts the instructions that tracing adds to a call on aarch64, under qemu-user, where times mean nothing.

scripts/test-processor.sh arm64 builds the library first.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path
from typing import Dict

from launch import UNTRACED, Launcher, number, print_table

PROJECT = Path(__file__).resolve().parents[1]
# The second is the full unwinder, which runs only when the stack cache cannot serve a call.
MODULES = "libmpitrace.so", "libgcc_s.so.1"
# Not `polling`: how many polls are timed depends on their pace, which qemu distorts.
WORKLOADS = "self", "allreduce", "groups"
SHORT, LONG = 1000, 3000  # Iterations. Their difference leaves out the start and the end.


def addresses(loader_log: str) -> Dict[str, range]:
    loaded = re.findall(r"file=(\S+) \[0\];  generating link map\n.*base: (\w+) +size: (\w+)", loader_log)
    return {Path(path).name: range(int(base, 16), int(base, 16) + int(size, 16))
            for path, base, size in loaded if Path(path).name in MODULES}


class Counter:
    def __init__(self, launcher: Launcher, root: Path) -> None:
        self.launcher = launcher
        self.root = root
        self.program = str(launcher.scratch / "callcost")
        libraries = [root / folder / "aarch64-linux-gnu" for folder in ("lib", "usr/lib")]
        headers = subprocess.check_output(["mpicc.openmpi", "--showme:compile"], text=True).split()
        subprocess.run(["aarch64-linux-gnu-gcc", "-O2", "-g", "-pthread", *headers,
                        PROJECT / "bench/callcost.c", libraries[1] / "libmpi.so.40",
                        *(f"-Wl,-rpath-link,{folder}" for folder in libraries), "-o", self.program],
                       check=True)
        self.modules = addresses(self.emulate("self", 1))

    def emulate(self, workload: str, iterations: int, *options: str) -> str:
        return self.launcher.job(
            UNTRACED, "qemu-aarch64", "-L", str(self.root), "-E", f"LD_PRELOAD={self.launcher.library}",
            "-E", "MPITRACE_CONVERT=later", "-E", "LD_DEBUG=files", *options,
            self.program, workload, str(iterations), ranks=1).output

    def count(self, module: str, workload: str, iterations: int) -> Dict[str, float]:
        """With one instruction to a block, qemu logs a line for each that runs in the module."""
        place = self.modules[module]
        log = self.launcher.folder / "executed"
        output = self.emulate(workload, iterations, "-singlestep", "-d", "exec,nochain", "-D", str(log),
                              "-dfilter", f"{place.start:#x}+{len(place):#x}")
        if addresses(output) != self.modules:
            raise SystemExit("qemu has put the libraries elsewhere than in the first run")
        with log.open("rb") as lines:
            return {"instructions": sum(1 for _ in lines), "calls": number(rf"^{workload} (\d+)", output)}

    def per_call(self, module: str, workload: str) -> float:
        short, long = (self.count(module, workload, iterations) for iterations in (SHORT, LONG))
        return (long["instructions"] - short["instructions"]) / (long["calls"] - short["calls"])


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    build = PROJECT / "build-aarch64"
    if not (build / "lib/libmpitrace.so").exists():
        raise SystemExit(f"{build} has no library: run scripts/test-processor.sh arm64")
    root = subprocess.check_output([PROJECT / "scripts/mpi.sh", "arm64"], text=True).strip()
    with tempfile.TemporaryDirectory(prefix="mpitrace-bench-") as scratch:
        counter = Counter(Launcher(build, Path(scratch)), Path(root))
        print_table("Instructions a call on aarch64", [
            ["workload", *MODULES],
            *([workload, *(f"{counter.per_call(module, workload):.0f}" for module in MODULES)]
              for workload in WORKLOADS)])


if __name__ == "__main__":
    main()
