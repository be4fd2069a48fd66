#!/bin/bash
# Prints the prefix of an Open MPI 5 with mpi4py 4: $OPENMPI5_PREFIX, or one in the user's cache folder, which
# it installs from conda-forge if need be. Returns 3 if that takes an installer and there is none.
set -euo pipefail

prefix=${OPENMPI5_PREFIX:-${XDG_CACHE_HOME:-$HOME/.cache}/mpitrace/openmpi5}
if [[ -z ${OPENMPI5_PREFIX:-} && ! -e $prefix/complete ]]; then
    if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
        echo "Open MPI 5 needs micromamba, mamba or conda, or OPENMPI5_PREFIX set to an installation." >&2
        exit 3
    fi
    packages=(openmpi=5 mpi4py=4 python=3.12)
    echo "Installing from conda-forge into $prefix: ${packages[*]}" >&2
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels -c conda-forge "${packages[@]}" >&2
    touch "$prefix/complete"
fi
echo "$prefix"
