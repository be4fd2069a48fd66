"""Where the MPIs of scripts/mpi.sh and of the distribution have their tools.

Open MPI 6 is the distribution's `openmpi` inside scripts/in-sid.sh.
"""

import os
import shutil
from pathlib import Path

DISTRIBUTION = ("openmpi", "mpich")
NAMES = (*DISTRIBUTION, "openmpi5", "mpich3", "mpich43", "mpich5", "abi", "mvapich", "intel")


def prefix_of(name):
    name = {"abi": "mpich5"}.get(name, name)
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get(f"{name.upper()}_PREFIX") or cache / "mpitrace" / name)


def tools_of(name):
    """The paths of the MPI's compilers and launcher, with None for those that it lacks."""
    folder = None if name in DISTRIBUTION else prefix_of(name) / "bin"
    suffix = f".{name}" if name in DISTRIBUTION else ""
    compiler_suffix = "_abi" if name == "abi" else suffix
    names = {tool: tool + compiler_suffix for tool in ("mpicc", "mpicxx", "mpifort")}
    # Intel's mpirun is a script that looks for mpiexec on the PATH.
    names["mpirun"] = ("mpiexec" if name == "intel" else "mpirun") + suffix
    return {tool: shutil.which(file, path=folder) for tool, file in names.items()}
