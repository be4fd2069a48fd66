! traps ierror: a call whose last argument is no place for an error code. traps section: a receive into a copy.
program traps
  implicit none
  include 'mpif.h'
  integer :: e, total, request
  double precision, allocatable :: grid(:, :), edge(:)
  character(8) :: which
  call get_command_argument(1, which)
  call MPI_Init(e)
  if (which == 'ierror') then
    ! What a register holds for a missing argument is chance, so this stands for it.
    call MPI_Bcast(total, 1, MPI_INTEGER, 0, MPI_COMM_SELF, %val(64_8))  ! expect[ierror]: invalid-argument
  else
    allocate(grid(200, 200), edge(200))
    call MPI_Irecv(grid(1, :), 200, MPI_DOUBLE_PRECISION, 0, 0, MPI_COMM_SELF, request, e)  ! expect[section]: buffer-out-of-scope
    call MPI_Cancel(request, e)
    call MPI_Wait(request, MPI_STATUS_IGNORE, e)
  end if
  call MPI_Finalize(e)
end program
