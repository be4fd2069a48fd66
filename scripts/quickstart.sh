#!/bin/bash
# Usage: scripts/quickstart.sh [CMAKE-OPTION...]
# Installs what is missing, builds mpitrace for Open MPI, traces a leaky example and prints its report.
set -euo pipefail
cd "$(dirname "$0")/.."

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

scripts/packages.sh build openmpi
show cmake -S . -B build -DMPI_C_COMPILER=mpicc.openmpi --log-level=WARNING "$@"
show cmake --build build --parallel "$(nproc)"
show mpicc.openmpi -g examples/leaky.c -o build/leaky

# Two ranks on this machine, even in a container that has one core, no ssh and only root.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1
export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_plm_rsh_agent=false
show env LD_PRELOAD=build/lib/libmpitrace.so mpirun.openmpi --oversubscribe -n 2 build/leaky

status=0
show build/bin/mpitrace check mpitrace-out/latest || status=$?
if ((status != 1)); then
    echo "quickstart.sh: the example leaks, so check should have returned 1, not $status" >&2
    exit 1
fi
printf '\ncheck returned 1, which fails a CI job. The timeline is in mpitrace-out/latest/traces.otf2.\n'
