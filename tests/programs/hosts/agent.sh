#!/bin/sh
# Usage, as of ssh: agent.sh [OPTION]... nodeN COMMAND...
# Runs the command on a host made of namespaces, with that name and with clocks that are wrong by N steps.
while [ "${1#-}" != "$1" ]; do shift; done
host=$1
number=${host#node}
shift
export WRONG_CLOCK_SKEW=$((number * 7 - 10)) WRONG_CLOCK_PPM=$((number * 300))
exec unshare --uts --time --monotonic=$((number * 5000)) --fork sh -c "hostname $host && $*"
