! From version 4.3, MPICH's Fortran layer makes these handles through functions of its own.
module handlers
  use iso_c_binding
#include "fortran/binding.inc"
contains
  subroutine combine(in, inout, length, datatype)
    type(c_ptr), value :: in, inout
    integer :: length
    HANDLE(MPI_Datatype) :: datatype
  end subroutine

  subroutine on_comm(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
  end subroutine

  subroutine on_win(win, code)
    HANDLE(MPI_Win) :: win
    integer :: code
  end subroutine

  subroutine on_file(file, code)
    HANDLE(MPI_File) :: file
    integer :: code
  end subroutine
end module

program leaky
  use handlers
  HANDLE(MPI_Op) :: op
  HANDLE(MPI_Errhandler) :: handler
  call MPI_Init(ierror)
  call MPI_Op_create(combine, .false., op IERROR)
  call MPI_Op_free(op IERROR)
  call MPI_Op_create(combine, .false., op IERROR)  ! expect: op-leak
  call MPI_Comm_create_errhandler(on_comm, handler IERROR)
  call MPI_Errhandler_free(handler IERROR)
  call MPI_Comm_create_errhandler(on_comm, handler IERROR)  ! expect: errhandler-leak
  call MPI_Win_create_errhandler(on_win, handler IERROR)  ! expect: errhandler-leak
  call MPI_File_create_errhandler(on_file, handler IERROR)  ! expect: errhandler-leak
  call MPI_Finalize(ierror)
end program
