#!/bin/bash
# Usage: scripts/matrix.sh [PYTEST-ARGUMENT...]
# Runs the tests with one build on every MPI that can be installed, and then on other processors.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/steps.sh

step scripts/test.sh openmpi --slow "$@"
step scripts/test.sh tsan "$@"
step scripts/test.sh mpich "$@"
for name in openmpi5 openmpi6 mpich3 mpich43 mpich5 abi mvapich intel; do
    step_with_mpi scripts/test.sh "$name" "$@"
done
for name in arm64 ppc64el; do step_with_mpi scripts/test-processor.sh "$name"; done
conclude
