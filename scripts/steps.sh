# shellcheck shell=bash
# For scripts that run every step, and fail at the end if any did.

summary=()
failed=0

step() {
    local start=$SECONDS result=passed
    printf '\n==== %s\n' "$*"
    "$@" || result=FAILED failed=1
    summary+=("$(printf '%-7s %4d s  %s' "$result" $((SECONDS - start)) "$*")")
}

# Usage: step_with_mpi NAME [PYTEST-ARGUMENT...]. It is skipped if this machine lacks that MPI's installer.
step_with_mpi() {
    local status=0
    scripts/mpi.sh "$1" >/dev/null || status=$?
    if ((status == 3)); then
        summary+=("SKIPPED         $1 cannot be installed here")
    else
        step scripts/test.sh "$@"
    fi
}

conclude() {
    printf '\n'
    printf '%s\n' "${summary[@]}"
    exit "$failed"
}
