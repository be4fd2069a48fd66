import h5py
from mpi4py import MPI

world = MPI.COMM_WORLD
with h5py.File("ranks.h5", "w", driver="mpio", comm=world) as file:
    rows = file.create_dataset("rows", (world.size, 4), dtype="i")
    with rows.collective:
        rows[world.rank] = world.rank + 1
if world.rank == 0:
    with h5py.File("ranks.h5") as file:
        print(file["rows"][:].sum())
