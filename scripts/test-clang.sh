#!/bin/bash
# Usage: scripts/test-clang.sh
# Builds with Clang and each file alone, which shows a missing include of ours, and runs a few scenarios with the result.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/packages.sh build test openmpi clang

# Reading the system's headers again for each file would take most of the time.
mkdir -p build-clang
headers=$PWD/build-clang/system.pch
printf '#include <%s>\n' algorithm atomic deque filesystem functional map mutex optional ranges set span sstream \
    unordered_map variant fmt/core.h nlohmann/json.hpp |
    clang++ -std=c++20 -fPIC -fpch-instantiate-templates -x c++-header - -o "$headers"

cmake -S . -B build-clang -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ -DMPITRACE_UNITY=OFF \
    -DCMAKE_BUILD_TYPE=Debug "-DCMAKE_CXX_FLAGS_DEBUG=-O0 -include-pch $headers -Xclang -fno-validate-pch" \
    -DMPITRACE_TESTS=ON -DMPITRACE_WERROR=ON -DMPI_C_COMPILER=mpicc.openmpi
cmake --build build-clang --target mpitrace mpitrace_command --parallel "$(nproc)"
/usr/bin/python3 -m pytest --build=build-clang tests/scenarios/test_{callbacks,cxx}.py
