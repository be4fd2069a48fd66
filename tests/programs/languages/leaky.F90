! The same scenario as leaky.c and leaky.py.
module scenario
  use iso_c_binding
#include "fortran/binding.inc"
contains
  subroutine combine(in, inout, length, datatype)
    type(c_ptr), value :: in, inout
    integer :: length
    HANDLE(MPI_Datatype) :: datatype
  end subroutine

  subroutine query(state, status, error)
    integer(MPI_ADDRESS_KIND) :: state
    STATUS(status)
    integer :: error
    error = MPI_SUCCESS
  end subroutine

  subroutine release(state, error)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: error
    error = MPI_SUCCESS
  end subroutine

  subroutine cancel(state, complete, error)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: error
    error = MPI_SUCCESS
  end subroutine

  subroutine exchange(other)
    integer :: other, step
    integer, save :: out, in
    HANDLE(MPI_Request) :: dropped, awaited
    do step = 1, 3
      call MPI_Irecv(in, 1, MPI_INTEGER, other, 0, MPI_COMM_WORLD, awaited IERROR)
      call MPI_Isend(out, 1, MPI_INTEGER, other, 0, MPI_COMM_WORLD, dropped IERROR)  ! expect: request-leak x6
      call MPI_Wait(awaited, MPI_STATUS_IGNORE IERROR)
    end do
  end subroutine
end module

program leaky
  use scenario
  integer :: rank, value = 0, keyval
  integer(MPI_ADDRESS_KIND) :: state = 0
  HANDLE(MPI_Request) :: persistent, generalized
  HANDLE(MPI_Group) :: group, freed
  HANDLE(MPI_Op) :: op
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Datatype) :: datatype
  HANDLE(MPI_Info) :: info
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  call exchange(1 - rank)
  call MPI_Send_init(value, 1, MPI_INTEGER, 1 - rank, 1, MPI_COMM_WORLD, persistent IERROR)  ! expect: persistent-request-leak x2
  call MPI_Grequest_start(query, release, cancel, state, generalized IERROR)  ! expect: request-leak x2
  call MPI_Grequest_complete(generalized IERROR)
  call MPI_Comm_group(MPI_COMM_WORLD, group IERROR)  ! expect: group-leak x2
  call MPI_Comm_group(MPI_COMM_SELF, freed IERROR)
  call MPI_Group_free(freed IERROR)
  call MPI_Op_create(combine, .true., op IERROR)  ! expect: op-leak x2
  call MPI_Comm_dup(MPI_COMM_WORLD, comm IERROR)  ! expect: comm-leak x2
  call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_SUM, comm IERROR)
  call MPI_Type_contiguous(2, MPI_INTEGER, datatype IERROR)  ! expect: datatype-leak x2
  call MPI_Info_create(info IERROR)  ! expect: info-leak x2
  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, 0_MPI_ADDRESS_KIND IERROR)  ! expect: keyval-leak x2
  call MPI_Finalize(ierror)
end program
