#!/bin/bash
# Usage: scripts/test-clang.sh
# Builds with Clang and each file alone, which shows a missing include, and runs a few scenarios with the result.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build test openmpi clang

cmake -S . -B build-clang -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ -DMPITRACE_UNITY=OFF \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0 -DMPITRACE_TESTS=ON -DMPITRACE_WERROR=ON \
    -DMPI_C_COMPILER=mpicc.openmpi
cmake --build build-clang --target mpitrace mpitrace_command --parallel "$(nproc)"
/usr/bin/python3 -m pytest --build=build-clang tests/scenarios/test_{callbacks,cxx}.py
