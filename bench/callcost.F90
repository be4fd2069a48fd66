! The workload `self` of callcost.c, with the same arguments and output.
! FORM is 1 for mpif.h, 2 for the module mpi, and 3 for mpi_f08.
program callcost
#if FORM == 2
  use mpi
#elif FORM == 3
  use mpi_f08
#endif
  implicit none
#if FORM == 1
  include "mpif.h"
#endif
  integer :: rank, error, iterations, depths = 0
  character(32) :: argument
  double precision :: start

  call get_command_argument(2, argument)
  read (argument, *) iterations
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call below(7, 1000)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  start = MPI_Wtime()
  call below(7, iterations)
  if (rank == 0) print "(a, i0, 1x, f0.1)", "self ", 3 * iterations, (MPI_Wtime() - start) * 1d9 / (3 * iterations)
  call MPI_Finalize(error)

contains
  recursive subroutine below(depth, n)
    integer, intent(in) :: depth, n
    double precision, asynchronous, save :: incoming(1), outgoing(1)
    integer :: i
#if FORM == 3
    type(MPI_Request) :: requests(2)
#else
    integer :: requests(2)
#endif
    if (depth > 0) call below(depth - 1, n)
    do i = 1, merge(n, 0, depth == 0)
      call MPI_Irecv(incoming, 1, MPI_DOUBLE_PRECISION, rank, 0, MPI_COMM_WORLD, requests(1), error)
      call MPI_Isend(outgoing, 1, MPI_DOUBLE_PRECISION, rank, 0, MPI_COMM_WORLD, requests(2), error)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    end do
    depths = depths + 1
  end subroutine
end program
