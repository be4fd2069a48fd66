"""The workload `self` of callcost.c, with the same arguments and output."""

import sys

from mpi4py import MPI


def below(depth: int, iterations: int) -> None:
    if depth > 0:
        return below(depth - 1, iterations)
    world = MPI.COMM_WORLD
    rank = world.Get_rank()
    incoming, outgoing = [bytearray(8), MPI.DOUBLE], [bytearray(8), MPI.DOUBLE]
    for _ in range(iterations):
        MPI.Request.Waitall([world.Irecv(incoming, rank), world.Isend(outgoing, rank)])


calls = 3 * int(sys.argv[2])
below(7, 1000)
MPI.COMM_WORLD.Barrier()
start = MPI.Wtime()
below(7, calls // 3)
if MPI.COMM_WORLD.Get_rank() == 0:
    print(f"self {calls} {(MPI.Wtime() - start) * 1e9 / calls:.1f}")
