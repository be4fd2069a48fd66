#!/bin/bash
# Usage: bench/run.sh [--quick] [--rounds N] [PART...]
# Installs what is missing, builds for Open MPI, and measures what mpitrace costs. See docs/performance.md.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build openmpi bench
build="build-openmpi"
[[ -e "$build"/CMakeCache.txt ]] || cmake -S . -B "$build" -DMPI_C_COMPILER=mpicc.openmpi --log-level=WARNING
cmake --build "$build" --parallel "$(nproc)" --target mpitrace mpitrace_command
exec python3 bench/overhead.py --build "$build" "$@"
