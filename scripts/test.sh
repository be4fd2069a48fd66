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
case $name in
openmpi)
    scripts/build.sh openmpi
    build-openmpi/tests/unit_tests
    "${pytest[@]}" --build=build-openmpi "$@"
    ;;
asan)
    scripts/build.sh asan
    build-asan/tests/unit_tests
    "${pytest[@]}" --build=build-asan -m sanitize "$@"
    ;;
tsan)
    # The recorder is under test; the plain command reads its traces.
    scripts/build.sh openmpi mpitrace_command
    scripts/build.sh tsan mpitrace
    "${pytest[@]}" --build=build-tsan -m threads --command=build-openmpi/bin/mpitrace "$@"
    ;;
openmpi6)
    scripts/build.sh openmpi
    scripts/in-sid.sh "${pytest[@]}" --build=build-openmpi --mpi=openmpi -m "not any_mpi" "$@"
    ;;
*)
    scripts/build.sh openmpi
    "${pytest[@]}" --build=build-openmpi "--mpi=$name" -m "not any_mpi" "$@"
    ;;
esac
