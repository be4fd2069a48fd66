#!/bin/sh
# Usage, in new network and UTS namespaces: network.sh COMMAND...
# Runs the command on the host "login", in a network that leads nowhere. MPI does not use loopback between hosts.
set -e
hostname login
ip link set lo up
ip link add cluster type veth peer name unused
ip address add 192.0.2.1/24 dev cluster
ip link set unused up
ip link set cluster up
exec "$@"
