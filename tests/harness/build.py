"""What a CMake build offers the tests: the library, the command, and the tools of an MPI."""

import fcntl
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from functools import cached_property
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests/programs"

# conda's MPIs name compilers that are not installed with them.
COMPILERS = {f"{mpi}_{language}": compiler for mpi in ("OMPI", "MPICH")
             for language, compiler in (("CC", "gcc"), ("CXX", "g++"), ("FC", "gfortran"))}
FAMILIES = {"openmpi": ("openmpi4", "openmpi5", "openmpi6"),
            "mpich": ("mpich3", "mpich4", "mpich5", "abi", "mvapich", "intel")}


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def libmpi_of(program):
    found = re.search(r"\blibmpi(?:ch|_abi)?\.so\S* => (\S+)", output_of("ldd", program))
    return found and Path(found[1])


class Build:
    def __init__(self, folder, **other_tools):
        """`other_tools`, from `tools_of`, take the place of the MPI that CMake found."""
        settings = {**json.loads((folder / "tests/build.json").read_text()), **other_tools}
        self.folder = folder
        self.library = folder / "lib/libmpitrace.so"
        self.command = folder / "bin/mpitrace"
        self.mpicc, self.mpicxx, self.mpifort = settings["mpicc"], settings["mpicxx"], settings["mpifort"]
        self.mpirun = settings["mpirun"]
        self.sanitize = settings["sanitize"]
        self.optimized = settings.get("type") != "Debug"
        self._cxx = settings["cxx"]

    @cached_property
    def version(self):
        """What MPI_Get_library_version says."""
        return output_of(self.compile("which_mpi.c", sanitize=False))

    @cached_property
    def mpi(self):
        """A member of one of FAMILIES."""
        if "_abi" in self.libmpi.name:
            return "abi"
        vendor, major = re.search(r"(Open MPI|MPICH|MVAPICH|Intel)\D*(\d+)", self.version).groups()
        return {"Open MPI": f"openmpi{major}", "MPICH": f"mpich{major}"}.get(vendor, vendor.lower())

    @property
    def most_communicators(self):
        """How often MPI_Comm_dup succeeds."""
        return {"mpich3": 2045, "intel": 32766}.get(self.mpi, 2046 if self.has("mpich") else 65532)

    @cached_property
    def libmpi(self):
        return libmpi_of(self.compile("which_mpi.c", sanitize=False))

    @cached_property
    def functions(self):
        return {line.split()[-1] for line in output_of("nm", "-D", "--defined-only", self.libmpi).splitlines()}

    def has(self, name):
        """Whether the MPI exports the function `name`, is the MPI or of the family `name`, or has a binding."""
        if name.startswith(("MPI_", "MPIX_")):
            # The header of the standard ABI declares no extensions.
            return name in self.functions and not (self.mpi == "abi" and name.startswith("MPIX_"))
        if name in ("fortran", "mpi4py"):
            return bool(self.mpifort) if name == "fortran" else self._has_mpi4py
        assert any(name in (family, *members) for family, members in FAMILIES.items()), f"unknown need: {name}"
        return self.mpi in FAMILIES.get(name, [name])

    @cached_property
    def _has_mpi4py(self):
        question = "import importlib.util as u; print(u.find_spec('mpi4py.MPI').origin)"
        try:
            return self.libmpi.samefile(libmpi_of(output_of(self.python, "-c", question).strip()))
        except (OSError, subprocess.CalledProcessError):
            return False

    @cached_property
    def python(self):
        """The interpreter that lies beside this MPI, and so has an mpi4py for it if any has; else our own."""
        beside = Path(self.mpicc).with_name("python3")
        return beside if beside.exists() else Path(sys.executable)

    @cached_property
    def compilers(self):
        """The variables that choose them. Only a gfortran beside the MPI may be able to read its modules."""
        own = list(Path(self.mpicc).parent.glob("*-conda-linux-gnu-gfortran"))
        return {**COMPILERS, **({"MPICH_FC": str(own[0])} if own else {})}

    @cached_property
    def gfortran(self):
        """The major version of the Fortran compiler."""
        env = {**self.compilers, **os.environ}
        return int(subprocess.check_output([self.mpifort, "-dumpversion"], env=env).split(b".")[0])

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
        if not compiler:
            pytest.skip(f"{self.mpi} has no compiler for {paths[0].name}")
        command = [compiler, "-g", "-O0", "-pthread", f"-I{PROGRAMS}", f"-I{ROOT / 'include'}",
                   *map(str, paths), *map(str, flags)]
        # MPICH 5's compilers leave it to the user to make the libraries found.
        if ((libraries := Path(self.mpicc).parents[1] / "lib") / "libmpi.so").exists():
            command.append(f"-Wl,-rpath,{libraries}")
        if suffix == ".cpp":
            command += ["-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX"]
        if sanitize and self.sanitize == "thread":
            command.append("-fsanitize=thread")

        # A compiler's path stays the same when its MPI is replaced.
        digest = hashlib.sha256(repr((command, os.stat(shutil.which(compiler)).st_mtime)).encode())
        for path in [*paths, *sorted(PROGRAMS.rglob("*.h")), *sorted((ROOT / "include").rglob("*.h"))]:
            digest.update(path.read_bytes())
        folder = self.folder / "tests/programs" / digest.hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        program = folder / paths[0].stem
        with open(folder / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not program.exists():
                done = subprocess.run([*command, "-o", "unfinished"], cwd=folder, text=True,
                                      env={**self.compilers, **os.environ}, capture_output=True)
                assert done.returncode == 0, done.stderr
                (folder / "unfinished").rename(program)
        return program
