#!/bin/bash
# Usage: scripts/test.sh [openmpi|mpich|openmpi5|asan|tsan] [PYTEST-ARGUMENT...]
# Installs what is missing, builds in build-NAME with warnings as errors, and runs the tests.
set -euo pipefail
cd "$(dirname "$0")/.."

name=openmpi
if [[ ${1:--} != -* ]]; then
    name=$1
    shift
fi

# All builds share the code that does not depend on the MPI through ccache.
export CCACHE_BASEDIR=${CCACHE_BASEDIR:-$PWD} CCACHE_NOHASHDIR=1
build() {
    local folder=$1 target=$2
    shift 2
    cmake -S . -B "$folder" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
        -DMPITRACE_TESTS=ON -DMPITRACE_WERROR=ON "$@"
    cmake --build "$folder" --target "$target" --parallel "$(nproc)"
}

packages=(build test openmpi mpich) # A build for either family is also tried under the other.
options=(-DMPI_C_COMPILER=mpicc.openmpi)
unoptimised=(-DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=-O0)
selection=()
case $name in
openmpi)
    packages+=(programs browser bench)
    scripts/node-packages.sh
    ;;
mpich) options=(-DMPI_C_COMPILER=mpicc.mpich) ;;
openmpi5)
    prefix=$(scripts/openmpi5.sh)
    options=("-DMPI_C_COMPILER=$prefix/bin/mpicc")
    export OMPI_CC=gcc OMPI_CXX=g++ OMPI_FC=gfortran
    ;;
asan)
    options+=("-DMPITRACE_SANITIZE=address,undefined" "${unoptimised[@]}")
    selection=(-m sanitize)
    ;;
tsan)
    options+=(-DMPITRACE_SANITIZE=thread "${unoptimised[@]}")
    selection=(-m threads --command=build-openmpi/bin/mpitrace)
    ;;
*)
    echo "test.sh: '$name' is none of openmpi, mpich, openmpi5, asan and tsan" >&2
    exit 2
    ;;
esac
[[ " $* " != *" --slow "* ]] || packages+=(slow)
scripts/packages.sh "${packages[@]}"
scripts/sarif-schema.sh

if [[ $name == tsan ]]; then
    # The recorder is under test; the plain command reads its traces.
    build build-openmpi mpitrace_command -DMPI_C_COMPILER=mpicc.openmpi
    build build-tsan mpitrace "${options[@]}"
else
    build "build-$name" all "${options[@]}"
    "build-$name/tests/unit_tests"
fi
/usr/bin/python3 -m pytest --build="build-$name" -n "$(nproc)" --dist loadfile "${selection[@]}" "$@"
