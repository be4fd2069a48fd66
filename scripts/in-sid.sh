#!/bin/bash
# Usage: scripts/in-sid.sh COMMAND...
# Runs a command in the Debian sid that holds Open MPI 6. It sees the checkout and /tmp. It needs root.
set -euo pipefail
checkout=$(realpath "$(dirname "$0")/..")
root=$("$checkout/scripts/mpi.sh" openmpi6)

# The command was linked here, with a version of fmt that sid may have dropped.
ldconfig -p | awk '$1 ~ /^libfmt\.so\./ { print $NF }' | xargs -r cp --update --target-directory="$root/usr/lib"

# shellcheck disable=SC2016  # The inner shell expands these.
exec unshare --mount bash -euc '
    root=$1 checkout=$2
    shift 2
    for folder in /dev /proc /sys /tmp "$checkout"; do
        mkdir -p "$root$folder"
        mount --rbind "$folder" "$root$folder"
    done
    cp /etc/hosts "$root/etc"
    exec chroot "$root" env --chdir="$PWD" PATH=/usr/sbin:/usr/bin "$@"' in-sid "$root" "$checkout" "$@"
