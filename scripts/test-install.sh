#!/bin/bash
# Usage: scripts/test-install.sh [BUILD]
# Installs mpitrace outside the checkout, from BUILD's Debian package and from a git URL of the last commit.
# Then it uses each installation as a team would. It changes nothing outside a temporary folder.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
build=$(realpath "${1:-build-openmpi}")
scripts/packages.sh build openmpi package
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export OMPI_MCA_btl=self,vader OMPI_MCA_pml=ob1 OMPI_MCA_btl_vader_single_copy_mechanism=none
export OMPI_MCA_plm_rsh_agent=false OMPI_MCA_oob_tcp_if_include=lo HWLOC_COMPONENTS=-gl,-opencl

# expect STATUS TEXT COMMAND...
expect() {
    local wanted=$1 text=$2 status=0
    shift 2
    echo "\$ $*"
    timeout -k 2 1200 "$@" >"$scratch/output" 2>&1 || status=$?
    if ((status != wanted)) || { [[ $text ]] && ! grep -qF -- "$text" "$scratch/output"; }; then
        cat "$scratch/output"
        echo "test-install.sh: expected status $wanted and '$text'; the status was $status" >&2
        exit 1
    fi
}

use() {
    local prefix=$1
    cd "$(mktemp -dp "$scratch")"
    cp -r "$prefix/share/doc/mpitrace/examples/." .
    expect 0 "" mpicc.openmpi -g leaky.c -o leaky
    expect 0 "can trace" "$prefix/bin/mpitrace" doctor ./leaky
    expect 0 "sum: 3" env LD_PRELOAD="$prefix/lib/libmpitrace.so" mpirun.openmpi -n 2 ./leaky
    expect 1 "leaky.c:12" "$prefix/bin/mpitrace" check mpitrace-out/latest
    expect 1 "leaky.c:12" "$prefix/bin/mpitrace" run -- mpirun.openmpi -n 2 ./leaky
    expect 0 "" cmake -S cmake-project -B build -DCMAKE_PREFIX_PATH="$prefix" -DMPI_C_COMPILER=mpicc.openmpi \
        -DMPIEXEC_EXECUTABLE="$(command -v mpiexec.openmpi)"
    expect 0 "" cmake --build build
    expect 0 "0 tests failed out of 1" ctest --test-dir build -R tidy
    expect 8 "request-leak" ctest --test-dir build -R leaky --output-on-failure
}

echo "== From the Debian package"
expect 0 "" cpack --config "$build/CPackConfig.cmake" -B "$scratch/package"
package=("$scratch"/package/mpitrace_*.deb)
expect 0 "libfmt" dpkg-deb --field "${package[0]}" Depends
expect 0 "Inst mpitrace" apt-get install --simulate "${package[0]}"
expect 0 "" dpkg-deb --extract "${package[0]}" "$scratch/root"
use "$scratch/root/usr"

echo "== From a git URL"
expect 0 "" git clone --depth 1 "file://$checkout" "$scratch/clone"
cd "$scratch/clone"
# With BUILD's name and flags, and paths that are relative to the clone, ccache has every object already.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
folder=$(basename "$build")
expect 0 "" cmake -S . -B "$folder" -G Ninja -DMPI_C_COMPILER=mpicc.openmpi -DMPITRACE_WERROR=ON \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
expect 0 "" cmake --build "$folder" --parallel "$(nproc)"
expect 0 "" cmake --install "$folder" --prefix "$scratch/prefix"
cd "$scratch"
rm -rf clone
mv prefix moved
use "$scratch/moved"
echo "Both installations work."
