import ctypes

from mpi4py import MPI

process = ctypes.CDLL(None)
begin, end, checkpoint = (getattr(process, "mpitrace_record_" + name, lambda *_: None)
                          for name in ("region_begin", "region_end", "checkpoint"))

checkpoint(b"before")
begin(b"step")
MPI.COMM_WORLD.Barrier()
end()
checkpoint(b"after")
