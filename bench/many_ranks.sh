#!/bin/bash
# Usage: bench/many_ranks.sh BUILD [RANKS]...
# Prints what it costs to finish, check and profile synthetic jobs (default: of 1,000 and 10,000 ranks), with
# 1,024 descriptors. The jobs are written below $TMPDIR, and need about 0.5 MB a rank there.
set -euo pipefail
build=${1:?name a build that was made with -DMPITRACE_TESTS=ON}
shift
(($#)) || set -- 1000 10000
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ulimit -n 1024

# measure STEP STATUS COMMAND...
measure() {
    local status=0
    /usr/bin/time -q -f '%e %U %S %M' -o "$scratch/cost" "${@:3}" >/dev/null || status=$?
    ((status == $2)) || {
        echo "many_ranks.sh: $1 ended with status $status" >&2
        exit 1
    }
    awk -v ranks="$ranks" -v step="$1" \
        '{ printf "%8d %-8s %8.2f %8.2f %8.0f\n", ranks, step, $1, $2 + $3, $4 / 1024 }' "$scratch/cost"
}

printf '%8s %-8s %8s %8s %8s\n' ranks step 'wall s' 'CPU s' MiB
for ranks; do
    job=$("$build/bench/synthetic_job" "$scratch/jobs" ranks="$ranks" skew_us=1000 drift_ppm=50 convert=0)
    measure recover 0 "$build/bin/mpitrace" recover "$job"
    measure check 1 "$build/bin/mpitrace" check "$job"
    measure profile 0 "$build/bin/mpitrace" profile "$job"
    rm -rf "$scratch/jobs"
done
