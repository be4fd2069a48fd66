#!/bin/bash
# Usage: scripts/mpi.sh NAME...
# Installs these MPIs into the user's cache folder, unless they are there, and prints the folder of each.
# Returns 3 if that takes an installer that is missing. docs/testing.md lists the names.
set -euo pipefail

scripts=$(dirname "$0")
cache=${XDG_CACHE_HOME:-$HOME/.cache}/mpitrace

from_conda_forge() {
    local prefix=$1 installer
    shift
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "mpi.sh: installing $1 needs micromamba, mamba or conda" >&2
        exit 3
    fi
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "$@"
}

# conda-forge has only Intel MPI's runtime. It keeps MPICH's ABI, so programs are compiled with MPICH's headers.
install_intel() {
    local prefix=$1 headers wrapper compiler libraries
    headers=$("$0" mpich43)/include
    from_conda_forge "$prefix" impi_rt
    while read -r wrapper compiler libraries; do
        printf '#!/bin/sh\nexec %s -I"%s" "$@" -L"%s" -Wl,-rpath,"%s" %s\n' \
            "$compiler" "$headers" "$prefix/lib" "$prefix/lib" "$libraries" >"$prefix/bin/$wrapper"
        chmod +x "$prefix/bin/$wrapper"
    done <<'WRAPPERS'
mpicc gcc -lmpi
mpicxx g++ -lmpi
mpifort gfortran -fallow-argument-mismatch -lmpifort -lmpi
WRAPPERS
}

from_debian() {
    local prefix=$1 suite=$2 packages=$3
    shift 3
    if ((EUID != 0)) || ! command -v apt-get >/dev/null; then
        echo "mpi.sh: installing $(basename "$prefix") needs apt and root" >&2
        exit 3
    fi
    "$scripts/packages.sh" debian
    # The system's own download settings, such as a proxy, apply.
    mmdebstrap --quiet --include="$packages" --dpkgopt=force-unsafe-io "$@" \
        --aptopt="$(apt-config dump --no-empty Acquire | grep -v IndexTargets)" "$suite" "$prefix"
}

# Open MPI 6 needs Debian sid's C library and Fortran compiler, so it gets a whole system, which in-sid.sh enters.
install_sid() {
    from_debian "$1" sid "libopenmpi-dev openmpi-bin g++ gfortran libdw1t64 otf2-tools procps git python3-otf2
        python3-pytest python3-pytest-xdist python3-jsonschema python3-mpi4py" --variant=essential
}

# Open MPI 4.1 for another processor, and what the library is built with.
install_foreign() {
    from_debian "$2" bookworm "libopenmpi3 libc6-dev libopen-trace-format2-dev libfmt-dev libdw-dev libxxhash-dev" \
        --variant=extract --architectures="$1"
    # The loader's link is absolute, and would lead out of the folder.
    [[ $1 != ppc64el ]] || ln -sfr "$2$(readlink "$2/lib64/ld64.so.2")" "$2/lib64/ld64.so.2"
}

install() {
    case $1 in
    openmpi5) from_conda_forge "$2" openmpi=5 mpi4py=4 python=3.12 ;;
    openmpi6) install_sid "$2" ;;
    mpich3) from_conda_forge "$2" mpich=3.4 ;;
    mpich43) from_conda_forge "$2" mpich=4.3 ;;
    # Older compilers cannot read its Fortran modules.
    mpich5) from_conda_forge "$2" mpich=5 mpi4py=4 python=3.12 gfortran_impl_linux-64=15 ;;
    mvapich) from_conda_forge "$2" mvapich=4.1 ;;
    intel) install_intel "$2" ;;
    arm64 | ppc64el) install_foreign "$1" "$2" ;;
    esac
}

for name in "${@:-}"; do
    case $name in
    abi) name=mpich5 ;;
    openmpi[56] | mpich3 | mpich43 | mpich5 | mvapich | intel | arm64 | ppc64el) ;;
    *)
        echo "mpi.sh: '$name' is none of openmpi5, openmpi6, mpich3, mpich43, mpich5, abi, mvapich, intel, arm64 and ppc64el" >&2
        exit 2
        ;;
    esac
    own=${name^^}_PREFIX
    prefix=${!own:-$cache/$name}
    if [[ -z ${!own:-} && ! -e $prefix/complete ]]; then
        echo "Installing $name into $prefix" >&2
        rm -rf --one-file-system "$prefix"
        mkdir -p "$cache"
        install "$name" "$prefix" >&2
        touch "$prefix/complete"
    fi
    echo "$prefix"
done
