#!/bin/bash
# Usage: scripts/test.sh [MPI|asan|tsan] [PYTEST-ARGUMENT...]
# Installs what is missing, builds with warnings as errors, and runs the tests. All MPIs share one build.
# docs/testing.md lists the names. Returns 3 if the MPI cannot be installed here.
set -euo pipefail
cd "$(dirname "$0")/.."

name=openmpi
if [[ ${1:--} != -* ]]; then
    name=$1
    shift
fi

export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD} CCACHE_NOHASHDIR=1
build() {
    local folder=$1 target=$2
    shift 2
    cmake -S . -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
        -DMPITRACE_TESTS=ON -DMPITRACE_WERROR=ON -DMPI_C_COMPILER=mpicc.openmpi "$@"
    cmake --build "$folder" --target "$target" --parallel "$(nproc)"
}

packages=(build test openmpi mpich)
[[ " $* " != *" --slow "* ]] || packages+=(slow bench)
case $name in
openmpi)
    packages+=(programs browser)
    scripts/node-packages.sh
    ;;
mpich | asan | tsan) ;;
*) scripts/mpi.sh "$name" >/dev/null ;;
esac
scripts/packages.sh "${packages[@]}"
scripts/sarif-schema.sh

pytest=(/usr/bin/python3 -m pytest -n "$(nproc)" --dist loadfile)
unoptimised=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0)
case $name in
openmpi)
    build build-openmpi all
    build-openmpi/tests/unit_tests
    "${pytest[@]}" --build=build-openmpi "$@"
    ;;
asan)
    build build-asan all "-DMPITRACE_SANITIZE=address,undefined" "${unoptimised[@]}"
    build-asan/tests/unit_tests
    "${pytest[@]}" --build=build-asan -m sanitize "$@"
    ;;
tsan)
    # The recorder is under test; the plain command reads its traces.
    build build-openmpi mpitrace_command
    build build-tsan mpitrace -DMPITRACE_SANITIZE=thread "${unoptimised[@]}"
    "${pytest[@]}" --build=build-tsan -m threads --command=build-openmpi/bin/mpitrace "$@"
    ;;
openmpi6)
    build build-openmpi all
    scripts/in-sid.sh "${pytest[@]}" --build=build-openmpi --mpi=openmpi -m "not any_mpi" "$@"
    ;;
*)
    build build-openmpi all
    "${pytest[@]}" --build=build-openmpi "--mpi=$name" -m "not any_mpi" "$@"
    ;;
esac
