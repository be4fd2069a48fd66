#!/bin/bash
# Usage: bench/run.sh [--quick] [--rounds N] [PART...]
# Installs what is missing, builds for Open MPI, and measures what mpitrace costs. See docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build test openmpi mpich bench
build="build-openmpi"
cmake -S . -B "$build" -G Ninja -DMPI_C_COMPILER=mpicc.openmpi -DMPITRACE_TESTS=ON --log-level=WARNING
cmake --build "$build" --parallel "$(nproc)" --target mpitrace mpitrace_command mpitrace-mpi synthetic_job
exec python3 bench/overhead.py --build "$build" "$@"
