from mpi4py import MPI

comm = MPI.COMM_WORLD.Dup()
del comm
MPI.COMM_WORLD.Dup().Free()
