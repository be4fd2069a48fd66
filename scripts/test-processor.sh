#!/bin/bash
# Usage: scripts/test-processor.sh arm64|ppc64el [PYTEST-ARGUMENT...]
# Builds the library for another processor, and traces programs with it under qemu-user.
set -euo pipefail
cd "$(dirname "$0")/.."

case ${1:-} in
arm64) processor=aarch64 triplet=aarch64-linux-gnu ;;
ppc64el) processor=ppc64le triplet=powerpc64le-linux-gnu ;;
*)
    echo "test-processor.sh: '${1:-}' is neither arm64 nor ppc64el" >&2
    exit 2
    ;;
esac
scripts/packages.sh "$1"
root=$(scripts/mpi.sh "$1")
shift

# All of the C library's headers come from that folder: the cross compiler's may be of another version.
cmake -S . -B "build-$processor" -G Ninja --log-level=WARNING -DMPITRACE_ANALYZER=OFF -DMPITRACE_WERROR=ON \
    -DCMAKE_SYSTEM_NAME=Linux "-DCMAKE_SYSTEM_PROCESSOR=$processor" "-DCMAKE_PREFIX_PATH=$root/usr" \
    "-DCMAKE_C_COMPILER=$triplet-gcc" "-DCMAKE_CXX_COMPILER=$triplet-g++" \
    "-DCMAKE_CXX_FLAGS=-isystem $root/usr/include -isystem $root/usr/include/$triplet"
cmake --build "build-$processor" --parallel "$(nproc)"
scripts/test.sh openmpi -k "test_processors and $processor" "--foreign-library=build-$processor/lib/libmpitrace.so" "$@"
