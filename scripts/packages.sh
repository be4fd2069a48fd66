#!/bin/bash
# Usage: scripts/packages.sh GROUP...
# Installs the Debian or Ubuntu packages of these groups that are missing.
set -euo pipefail

declare -A groups=(
    [build]="g++ make cmake python3 libotf2-trace-dev libfmt-dev libdw-dev libxxhash-dev libcli11-dev
             libelf-dev nlohmann-json3-dev"
    [openmpi]="libopenmpi-dev openmpi-bin"
    [mpich]="libmpich-dev mpich"
    [test]="ccache ninja-build gfortran catch2 otf2-tools python3-otf2 python3-pytest python3-pytest-xdist
            python3-jsonschema cmark-gfm python3-mpi4py vite pkg-config groff-base zsh iproute2 gdb valgrind"
    [package]="dpkg-dev file git ccache ninja-build"
    [programs]="eztrace lammps lammps-examples netpipe-openmpi python3-h5py-mpi
                libboost-mpi-dev mumps-test python3-petsc4py-real"
    [bench]="time eztrace hpcc lammps lammps-examples otf2-tools"
    [clang]="clang"
    [fuzz]="clang libclang-rt-dev"
    [slow]="hpcc scalapack-mpi-test slurmctld slurmd slurm-client"
    [browser]="chromium fonts-liberation"
    [debian]="mmdebstrap debian-archive-keyring"
    [arm64]="qemu-user g++-aarch64-linux-gnu"
    [ppc64el]="qemu-user g++-powerpc64le-linux-gnu"
    [npm]="npm"
    [lint]="git clang-format clang-tidy shellcheck flake8 mypy"
)

fail() {
    echo "packages.sh: $*" >&2
    exit 2
}

(($#)) || fail "name one or more of: ${!groups[*]}"
wanted=()
for group; do
    [[ -v groups[$group] ]] || fail "no group '$group'; there are: ${!groups[*]}"
    read -ra names <<<"${groups[$group]//$'\n'/ }"
    wanted+=("${names[@]}")
done
command -v apt-get >/dev/null || fail "this system has no apt; install its equivalents of: ${wanted[*]}"

missing=()
for name in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$name" 2>/dev/null) == installed* ]] || missing+=("$name")
done
((${#missing[@]})) || exit 0

as_root=()
if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
fi
echo "Installing with apt-get: ${missing[*]}"
# One unreachable source fails the update, though the others may have all that is needed.
"${as_root[@]}" apt-get update -qq || echo "packages.sh: going on with the package lists that there are" >&2
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "${missing[@]}"
