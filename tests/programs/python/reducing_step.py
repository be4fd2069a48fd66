import ctypes

from mpi4py import MPI

checkpoint = ctypes.CDLL(None).mpitrace_record_checkpoint

checkpoint(b"before")
MPI.COMM_WORLD.allreduce(1)
kept = MPI.COMM_WORLD.Dup()  # the script's own
kept.allreduce(1)
checkpoint(b"after")
kept.Free()
