program phases
  use mpi
  use mpitrace
  implicit none
  character(20) :: padded = "step"
  integer :: error
  call MPI_Init(error)
  call mpitrace_checkpoint("before")
  call mpitrace_region_begin(padded)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  call mpitrace_region_end()
  call mpitrace_checkpoint("after")
  call MPI_Finalize(error)
end program
