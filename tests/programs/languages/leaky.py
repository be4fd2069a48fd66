"""The same scenario as leaky.c and leaky.F90."""

from mpi4py import MPI

world = MPI.COMM_WORLD
other = 1 - world.rank
out, into = bytearray(4), bytearray(4)


def exchange():
    for _ in range(3):
        awaited = world.Irecv(into, other, 0)
        world.Isend(out, other, 0)  # expect: request-leak x6
        awaited.Wait()


exchange()
world.Send_init(out, other, 1)  # expect: persistent-request-leak x2
generalized = MPI.Grequest.Start(None, None, None)  # expect: request-leak x2
generalized.Complete()
world.Get_group()  # expect: group-leak x2
MPI.COMM_SELF.Get_group().Free()
MPI.Op.Create(lambda a, b, datatype: b, True)  # expect: op-leak x2
comm = world.Dup()  # expect: comm-leak x2
comm.allreduce(0)  # mpi4py makes a private duplicate for this, which is not the script's leak.
MPI.INT.Create_contiguous(2)  # expect: datatype-leak x2
MPI.Info.Create()  # expect: info-leak x2
MPI.Comm.Create_keyval()  # expect: keyval-leak x2
