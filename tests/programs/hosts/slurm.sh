#!/bin/bash
# Usage, as root and below network.sh: slurm.sh COMMAND...
# Runs the command beside a Slurm of one node, whose files are in the current folder.
set -euo pipefail
mkdir slurm
export SLURM_CONF=$PWD/slurm/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=login(192.0.2.1)
AuthType=auth/none
CredType=cred/none
SlurmUser=root
StateSaveLocation=$PWD/slurm
SlurmdSpoolDir=$PWD/slurm
SlurmctldPidFile=$PWD/slurm/slurmctld.pid
SlurmdPidFile=$PWD/slurm/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=login NodeAddr=192.0.2.1 CPUs=16
PartitionName=all Nodes=login Default=yes
END
slurmctld -D >slurm/slurmctld.log 2>&1 &
daemons=($!)
slurmd -D >slurm/slurmd.log 2>&1 &
daemons+=($!)
trap 'kill "${daemons[@]}"' EXIT
until [[ $(sinfo --noheader --format=%T) == idle ]]; do
    kill -0 "${daemons[0]}"
    kill -0 "${daemons[1]}"
    sleep 0.2
done
"$@"
