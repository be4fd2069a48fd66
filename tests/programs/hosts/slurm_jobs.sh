#!/bin/bash
# Usage: slurm_jobs.sh PMI LIBRARY PROGRAM
# Starts the program in each way that Slurm can start it twice, with MPITRACE_LABEL saying which.
set -euo pipefail
export STEP="srun --mpi=$1 --ntasks=2 --overlap env LD_PRELOAD=$2 $3 1"
# shellcheck disable=SC2016
{
    MPITRACE_LABEL=steps sbatch --ntasks=2 --wrap '$STEP & $STEP; wait'
    MPITRACE_LABEL=array sbatch --ntasks=2 --array=0-1 --wrap '$STEP'
    # The first run never ends, so its folder is still unfinished when the second looks for one.
    job=$(MPITRACE_LABEL=requeue sbatch --parsable --ntasks=2 --requeue --output=requeue.out \
        --wrap 'if [ -z "$SLURM_RESTART_COUNT" ]; then $STEP hang; else $STEP; fi')
}
until [[ $(grep -cs waiting requeue.out) == 2 ]]; do sleep 0.2; done
scontrol requeue "$job"
until [[ $(squeue --noheader --jobs="$job" --format=%T) == PENDING ]]; do sleep 0.2; done
# Slurm would hold it back for two minutes, and refuses a start in the second of the requeue.
scontrol update JobId="$job" StartTime=now+3
while [[ $(squeue --noheader) ]]; do sleep 0.2; done
