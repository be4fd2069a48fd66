from mpi4py import MPI


def test_copy():
    MPI.COMM_WORLD.Dup()  # expect: comm-leak
