"""Frees all that it makes, and uses what makes mpi4py keep handles of its own.

With an argument, MPI is finalized behind mpi4py's back, as PETSc does.
"""

import ctypes
import sys
import threading
from array import array

from mpi4py import MPI
from mpi4py.util import pkl5

world = MPI.COMM_WORLD
other = 1 - world.rank


def reduce_objects():
    assert world.allreduce([world.rank]) == [0, 1]
    assert MPI.COMM_SELF.scan(5) == 5
    inter = MPI.COMM_SELF.Create_intercomm(0, world, other)
    assert inter.allreduce(world.rank) == other
    inter.Free()
    assert pkl5.Intracomm(world).bcast("text") == "text"


def requests():
    MPI.Request.waitall([world.isend({"a": 1}, other), world.irecv(source=other)])
    pair = [world.Recv_init(bytearray(8), other), world.Send_init(bytearray(8), other)]
    MPI.Prequest.Startall(pair)
    MPI.Request.Waitall(pair)
    for request in pair:
        request.Free()


def callbacks():
    def add(source, target, datatype):
        world.Get_group().Free()  # in the op
        memoryview(target).cast("i")[0] += memoryview(source).cast("i")[0]

    op, total = MPI.Op.Create(add, True), array("i", [2])
    op.Reduce_local(array("i", [3]), total)
    assert total[0] == 5
    op.Free()
    group = world.Get_group()
    request = MPI.Grequest.Start(None, group.Free, None)
    threading.Thread(target=request.Complete).start()
    request.Wait()


def exchange(comm):
    for step in range(100):
        assert comm.sendrecv(step, other) == step
    comm.allreduce(1)
    comm.Free()


reduce_objects()
requests()
callbacks()
comms = [world.Dup() for _ in range(3)]
# mpi4py duplicates a communicator at its first reduction, under one lock: threads could deadlock there.
for comm in comms:
    comm.allreduce(1)
threads = [threading.Thread(target=exchange, args=[comm]) for comm in comms]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
if len(sys.argv) > 1:
    ctypes.CDLL(MPI.__file__).MPI_Finalize()
