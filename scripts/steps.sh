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

# Usage: step_with_mpi SCRIPT MPI [ARGUMENT...]. It is skipped if this machine lacks that MPI's installer.
step_with_mpi() {
    local status=0
    scripts/mpi.sh "$2" >/dev/null || status=$?
    if ((status == 3)); then
        summary+=("SKIPPED         $2 cannot be installed here")
    else
        step "$@"
    fi
}

conclude() {
    printf '\n'
    printf '%s\n' "${summary[@]}"
    exit "$failed"
}
