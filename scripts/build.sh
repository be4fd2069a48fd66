#!/bin/bash
# Usage: scripts/build.sh openmpi|asan|tsan [TARGET]
# Builds for the tests, with warnings as errors, in build-openmpi, build-asan or build-tsan.
set -euo pipefail
cd "$(dirname "$0")/.."

unoptimised=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0)
case ${1:-} in
openmpi) options=() ;;
asan) options=("-DMPITRACE_SANITIZE=address,undefined" "${unoptimised[@]}") ;;
tsan) options=(-DMPITRACE_SANITIZE=thread "${unoptimised[@]}") ;;
*)
    echo "build.sh: '${1:-}' is none of openmpi, asan and tsan" >&2
    exit 2
    ;;
esac

export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD} CCACHE_NOHASHDIR=1
cmake -S . -B "build-$1" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DMPITRACE_TESTS=ON -DMPITRACE_WERROR=ON -DMPI_C_COMPILER=mpicc.openmpi "${options[@]}"
cmake --build "build-$1" --target "${2:-all}" --parallel "$(nproc)"
