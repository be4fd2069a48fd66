module parallel
  use mpi
  implicit none
contains
  subroutine xmpi_comm_group(group)
    integer :: group, error
    call MPI_Comm_group(MPI_COMM_WORLD, group, error)
  end subroutine
end module

program bands
  use parallel
  implicit none
  integer :: group, error
  call MPI_Init(error)
  call xmpi_comm_group(group)  ! expect: group-leak
  call MPI_Finalize(error)
end program
