! Transfers that do not fit their variables, beside Fortran's ways to share storage. One rank.
module fields
  real :: density(6)
end module

subroutine locals(me)
  implicit none
  include 'mpif.h'
  integer :: me, e, few(3), requests(2), statuses(MPI_STATUS_SIZE, 2)
  double precision :: total, later(2)
  ! An optimiser can put this temporary where `later` will be.
  call MPI_Gather(me + 1, 1, MPI_INTEGER, few, 1, MPI_INTEGER, 0, MPI_COMM_SELF, e)
  call MPI_Bcast(later, 2, MPI_DOUBLE_PRECISION, 0, MPI_COMM_SELF, e)
  call MPI_Bcast(few, 4, MPI_INTEGER, 0, MPI_COMM_SELF, e)  ! expect: buffer-too-small
  call MPI_Bcast(total, 1, &
                 MPI_REAL, 0, MPI_COMM_SELF, e)  ! expect: buffer-type
  requests = MPI_REQUEST_NULL
  call MPI_Waitall(2, requests, statuses, e)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
end subroutine

subroutine scalar_status()
  implicit none
  include 'mpif.h'
  integer :: e
  logical :: done
  integer :: status, padding(16)
  common /short/ padding, status
  ! It finds nothing, and so fills no status.
  call MPI_Iprobe(0, 5, MPI_COMM_SELF, done, status, e)  ! expect: buffer-too-small
end subroutine

program variables
  use fields
  implicit none
  include 'mpif.h'
  integer :: e, n, words(4)
  real :: x, y(3), reals(8), work(16)
  common /block/ n, x, y
  equivalence (words(1), reals(1))
  call MPI_Init(e)
  call locals(0)
  call scalar_status()
  call MPI_Bcast(density, 7, MPI_REAL, 0, MPI_COMM_SELF, e)  ! expect: buffer-too-small
  call MPI_Bcast(x, 4, MPI_REAL, 0, MPI_COMM_SELF, e)
  call MPI_Bcast(x, 5, MPI_REAL, 0, MPI_COMM_SELF, e)  ! expect: buffer-too-small
  ! When it optimises, gfortran does not say where the members of a block lie.
  call MPI_Bcast(n, 1, MPI_REAL, 0, MPI_COMM_SELF, e)  ! expect[-O0]: buffer-type
  call MPI_Bcast(words, 8, MPI_REAL, 0, MPI_COMM_SELF, e)
  call MPI_Bcast(work(9), 8, MPI_INTEGER, 0, MPI_COMM_SELF, e)
  call MPI_Finalize(e)
end program
