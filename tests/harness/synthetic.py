"""Jobs from bench/synthetic_job, whose true times are known, and the times that an archive gives them."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

from .build import output_of
from .process import TIME_LIMIT

MESSAGE = re.compile(r"^MPI_I?(SEND|RECV) +(\d+) +(\d+) +\w+: \S+ \(.*?<(\d+)>\), .*?Tag: (\d+)", re.M)
ENTER = re.compile(r"^ENTER +(\d+) +(\d+) ", re.M)


def synthetic_job(mpi, **settings):
    """Returns the job's folder."""
    words = [f"{name}={value}" for name, value in settings.items()]
    return Path(output_of(mpi.build.folder / "bench/synthetic_job", mpi.new_folder(), *words).strip())


def print_events(folder):
    return subprocess.run(["otf2-print", "-Werror", folder / "traces.otf2"], capture_output=True, text=True,
                          timeout=TIME_LIMIT, check=True).stdout


def call_times(folder):
    """The corrected time of each call, rank after rank."""
    return sorted((int(rank), int(time)) for rank, time in ENTER.findall(print_events(folder)))


def transit_times(folder):
    """Corrected ticks from each message's send to its receive, in a job with one communicator."""
    times = {"SEND": defaultdict(list), "RECV": defaultdict(list)}
    for side, here, time, there, tag in MESSAGE.findall(print_events(folder)):
        times[side][(here, there, tag) if side == "SEND" else (there, here, tag)].append(int(time))
    return [received - sent for channel, sends in times["SEND"].items()
            for sent, received in zip(sends, times["RECV"][channel], strict=True)]
