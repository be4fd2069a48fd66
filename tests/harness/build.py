"""What a CMake build offers the tests: the library, the command, and the tools of its MPI."""

import fcntl
import hashlib
import json
import os
import subprocess
from functools import cached_property
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"

# conda's Open MPI names compilers that are not installed with it.
COMPILERS = {"OMPI_CC": "gcc", "OMPI_CXX": "g++", "OMPI_FC": "gfortran"}


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


class Build:
    def __init__(self, folder, **other_tools):
        """`other_tools` (mpicc, mpirun) pair this build's library with an MPI that it was not built for."""
        settings = {**json.loads((folder / "tests/build.json").read_text()), **other_tools}
        self.folder = folder
        self.library = folder / "lib/libmpitrace.so"
        self.command = folder / "bin/mpitrace"
        self.mpicc, self.mpicxx, self.mpifort = settings["mpicc"], settings["mpicxx"], settings["mpifort"]
        self.mpirun = settings["mpirun"]
        self.sanitize = settings["sanitize"]
        self._cxx = settings["cxx"]

    @cached_property
    def mpi(self):
        """openmpi4, openmpi5 or mpich"""
        words = output_of(self.compile("which_mpi.c", sanitize=False)).split()
        return words[0] + (words[1] if words[0] == "openmpi" else "")

    @cached_property
    def libmpi(self):
        libraries = output_of("ldd", self.compile("which_mpi.c", sanitize=False)).splitlines()
        return next(Path(line.split()[2]) for line in libraries
                    if line.split()[0].split(".")[0] in ("libmpi", "libmpich"))

    @cached_property
    def functions(self):
        return {line.split()[-1] for line in output_of("nm", "-D", "--defined-only", self.libmpi).splitlines()}

    def has(self, name):
        """Whether the MPI exports the function `name`, or is the MPI `name`."""
        if name.startswith(("MPI_", "MPIX_")):
            return name in self.functions
        assert name in ("openmpi", "openmpi4", "openmpi5", "mpich"), f"unknown need: {name}"
        return self.mpi.startswith(name)

    @cached_property
    def python(self):
        """The interpreter that lies beside this MPI, and so has an mpi4py for it if any has."""
        return Path(self.mpicc).with_name("python3")

    @cached_property
    def preload(self):
        """The value for LD_PRELOAD. A sanitizer's runtime has to come first."""
        runtimes = {"address": "libasan.so", "thread": "libtsan.so"}
        first = [output_of(self._cxx, f"-print-file-name={runtimes[name]}").strip()
                 for name in self.sanitize.split(",") if name in runtimes]
        return ":".join([*first, str(self.library)])

    def compile(self, *sources, flags=(), compiler=None, sanitize=True):
        """Returns the program made of `sources` (below tests/programs, or absolute), built at most once."""
        paths = [PROGRAMS / source for source in sources]
        suffix = paths[0].suffix.lower()
        compiler = compiler or {".c": self.mpicc, ".cpp": self.mpicxx}.get(suffix, self.mpifort)
        command = [compiler, "-g", "-O0", "-pthread", f"-I{PROGRAMS}", f"-I{ROOT / 'include'}",
                   *map(str, paths), *map(str, flags)]
        if suffix == ".cpp":
            command += ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"]
        if sanitize and self.sanitize == "thread":
            command.append("-fsanitize=thread")

        digest = hashlib.sha256(repr(command).encode())
        for path in [*paths, *sorted(PROGRAMS.rglob("*.h")), *sorted((ROOT / "include").rglob("*.h"))]:
            digest.update(path.read_bytes())
        folder = self.folder / "tests/programs" / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        program = folder / paths[0].stem
        with open(folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not program.exists():
                done = subprocess.run([*command, "-o", "unfinished"], cwd=folder, text=True,
                                      env={**COMPILERS, **os.environ}, capture_output=True)
                assert done.returncode == 0, done.stderr
                (folder / "unfinished").rename(program)
        return program
