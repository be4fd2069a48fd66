"""Rank 1 waits for rank 0, which waits too, or has left for MPI_Finalize."""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mpi4py import MPI

world = MPI.COMM_WORLD
pool = ThreadPoolExecutor(1)
assert pool.submit(abs, -1).result() == 1  # Its thread stays, and is idle.
Path(f"ready.{world.rank}").touch()
if sys.argv[1] == "receives":
    world.recv(source=1 - world.rank)
elif world.rank == 0:
    raise ValueError("only here")
world.Barrier()
