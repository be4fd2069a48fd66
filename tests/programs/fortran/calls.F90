! Each MPI call in this file is made once on each of two ranks.
module scenario
  use iso_c_binding
#include "fortran/binding.inc"
  integer :: rank, other, handled = 0
  HANDLE(MPI_Group) :: kept_for_attribute, kept_for_request
  integer(MPI_ADDRESS_KIND) :: zero = 0, two = 2

  interface
    subroutine free_in_c(group, request) bind(c)
      import
      integer(c_int) :: group, request
    end subroutine
    subroutine make_in_c(comm, datatype) bind(c)
      import
      integer(c_int) :: comm, datatype
    end subroutine
  end interface
contains
  subroutine require(condition)
    logical :: condition
    if (.not. condition) call abort()
  end subroutine

  subroutine messages()
    HANDLE(MPI_Request) :: requests(3)
    HANDLE(MPI_Message) :: message
    STATUS(status)
    integer, asynchronous :: out(8), in(8)
    integer :: which, done, indices(3)
    logical :: flag
    out = rank
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(in, 8, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(3) IERROR)
    call MPI_Send(out, 3, MPI_INTEGER, other, 1, MPI_COMM_WORLD IERROR)
    call MPI_Waitany(3, requests, which, status IERROR)
    call require(FIELD(status, MPI_SOURCE) == other .and. in(1) == other)
    call MPI_Get_count(status, MPI_INTEGER, done IERROR)
    print *, "waitany", which, done

    call MPI_Isend(out, 2, MPI_INTEGER, other, 2, MPI_COMM_WORLD, requests(2) IERROR)
    call MPI_Recv(in, 8, MPI_INTEGER, other, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE IERROR)
    call MPI_Waitsome(3, requests, done, indices, MPI_STATUSES_IGNORE IERROR)
    print *, "waitsome", done, indices(1)

    call MPI_Recv_init(in, 8, MPI_INTEGER, other, 3, MPI_COMM_WORLD, requests(1) IERROR)
    call MPI_Send_init(out, 4, MPI_INTEGER, other, 3, MPI_COMM_WORLD, requests(2) IERROR)
    call MPI_Startall(2, requests IERROR)
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE IERROR)
    call MPI_Request_free(requests(1) IERROR)
    call MPI_Request_free(requests(2) IERROR)
    call MPI_Waitall(0, requests, MPI_STATUSES_IGNORE IERROR)

    call MPI_Isend(out, 5, MPI_INTEGER, other, 4, MPI_COMM_WORLD, requests(1) IERROR)
    call MPI_Mprobe(other, 4, MPI_COMM_WORLD, message, MPI_STATUS_IGNORE IERROR)
    call MPI_Mrecv(in, 8, MPI_INTEGER, message, MPI_STATUS_IGNORE IERROR)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)

    call MPI_Irecv(in, 1, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, requests(1) IERROR)
    call MPI_Test(requests(1), flag, status IERROR)
    call require(flag)
  end subroutine

  subroutine array_sections()
    integer :: out(8), in(8)
    out = [1, 2, 3, 4, 5, 6, 7, 8]
    in = 0
    call MPI_Sendrecv(out(1:8:2), 4, MPI_INTEGER, other, 5, in(2:8:2), 4, MPI_INTEGER, other, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE IERROR)
    call require(all(in == [0, 1, 0, 3, 0, 5, 0, 7]))
  end subroutine

  subroutine sentinels()
    integer, volatile :: values(4)
    integer(MPI_ADDRESS_KIND) :: address(1)
    HANDLE(MPI_Datatype) :: absolute, types(2)
    HANDLE(MPI_Comm) :: graph
    values = rank
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values, 2, MPI_INTEGER, MPI_COMM_WORLD IERROR)
    call require(all(values == [0, 0, 1, 1]))
    call MPI_Get_address(values, address(1) IERROR)
    call MPI_Type_create_hindexed(1, [3], address, MPI_INTEGER, absolute IERROR)
    call MPI_Type_commit(absolute IERROR)
    values = rank + 7
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 0, MPI_COMM_WORLD IERROR)
    call require(values(3) == 7)
    call MPI_Type_free(absolute IERROR)
    types = MPI_INTEGER
    call MPI_Alltoallw([1, 2], [1, 1], [0, 4], types, values, [1, 1], [0, 4], types, MPI_COMM_WORLD IERROR)
    call MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, [other], MPI_UNWEIGHTED, 1, [other], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph IERROR)
    call MPI_Comm_free(graph IERROR)
  end subroutine

  subroutine strings()
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Info) :: info
    HANDLE(MPI_File) :: file
    character(MPI_MAX_OBJECT_NAME) :: text
    integer :: length
    logical :: found
    call MPI_Comm_dup(MPI_COMM_WORLD, comm IERROR)
    call MPI_Comm_set_name(comm, "solver   " IERROR)
    call MPI_Comm_get_name(comm, text, length IERROR)
    call require(text == "solver" .and. length == 6)
    call MPI_Info_create(info IERROR)
    call MPI_Info_set(info, "colour", "green" IERROR)
    call MPI_Info_get(info, "colour", 20, text, found IERROR)
    call require(found .and. text(1:5) == "green")
    call MPI_File_open(comm, "values.bin  ", MPI_MODE_CREATE + MPI_MODE_WRONLY, info, file IERROR)
    call MPI_File_write_at(file, int(8 * rank, MPI_OFFSET_KIND), [1, 2], 2, MPI_INTEGER, MPI_STATUS_IGNORE IERROR)
    call MPI_File_close(file IERROR)
    call MPI_Info_free(info IERROR)
    call MPI_Comm_free(comm IERROR)
  end subroutine

  subroutine datatypes_and_windows()
    HANDLE(MPI_Datatype) :: pair, pairs, parts(1), matched
    HANDLE(MPI_Win) :: window
    integer :: integers(1)
    integer(MPI_ADDRESS_KIND) :: addresses(1)
#ifdef FORM_mpif
    integer(MPI_ADDRESS_KIND) :: memory
#else
    type(c_ptr) :: memory
#endif
    call MPI_Type_contiguous(2, MPI_INTEGER, pair IERROR)
    call MPI_Type_contiguous(2, pair, pairs IERROR)
    call MPI_Type_get_contents(pairs, 1, 0, 1, integers, addresses, parts IERROR)
    call MPI_Type_free(parts(1) IERROR)
    call MPI_Type_free(pairs IERROR)
    call MPI_Type_free(pair IERROR)
    call MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 4, matched IERROR)
    call MPI_Win_allocate(zero + 16, 4, MPI_INFO_NULL, MPI_COMM_WORLD, memory, window IERROR)
    call MPI_Win_fence(0, window IERROR)
    call MPI_Put(integers, 1, matched, other, zero, 1, matched, window IERROR)
    call MPI_Win_fence(0, window IERROR)
    call MPI_Win_free(window IERROR)
  end subroutine

#ifdef FORM_f08
  subroutine add(from, to, length, datatype)
    type(c_ptr), value :: from, to
    integer :: length
    type(MPI_Datatype) :: datatype
    integer, pointer :: in(:), inout(:)
    call c_f_pointer(from, in, [length])
    call c_f_pointer(to, inout, [length])
#else
  subroutine add(in, inout, length, datatype)
    integer :: length, in(length), inout(length), datatype
#endif
    call require(datatype == MPI_INTEGER)
    inout = in + inout
  end subroutine

  subroutine copy_attribute(comm, keyval, extra, in, out, flag, error)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, error
    integer(MPI_ADDRESS_KIND) :: extra, in, out
    logical :: flag
    call MPI_Comm_group(comm, kept_for_attribute IERROR)
    out = in + extra
    flag = .true.
    error = MPI_SUCCESS
  end subroutine

  subroutine delete_attribute(comm, keyval, value, extra, error)
    HANDLE(MPI_Comm) :: comm
    integer :: keyval, error
    integer(MPI_ADDRESS_KIND) :: value, extra
    if (value == 42) call MPI_Group_free(kept_for_attribute IERROR)
    error = MPI_SUCCESS
  end subroutine

  subroutine query_request(extra, status, error)
    integer(MPI_ADDRESS_KIND) :: extra
    STATUS(status)
    integer :: error
    error = MPI_SUCCESS
  end subroutine

  subroutine free_request(extra, error)
    integer(MPI_ADDRESS_KIND) :: extra
    integer :: error
    call MPI_Group_free(kept_for_request IERROR)
    error = MPI_SUCCESS
  end subroutine

  subroutine cancel_request(extra, complete, error)
    integer(MPI_ADDRESS_KIND) :: extra
    logical :: complete
    integer :: error
    error = MPI_SUCCESS
  end subroutine

  subroutine handle_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
    call MPI_Error_class(code, handled IERROR)
  end subroutine

  subroutine callbacks()
    HANDLE(MPI_Op) :: op
    HANDLE(MPI_Comm) :: comm, copy
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Errhandler) :: handler
    integer :: keyval, plain_keyval, total(1)
    integer(MPI_ADDRESS_KIND) :: value
    logical :: found
    call MPI_Op_create(add, .true., op IERROR)
    total = 2
    call MPI_Reduce_local([3], total, 1, MPI_INTEGER, op IERROR)
    call require(total(1) == 5)
    call MPI_Op_free(op IERROR)

    call MPI_Comm_split(MPI_COMM_WORLD, 0, rank, comm IERROR)
    call MPI_Comm_create_keyval(copy_attribute, delete_attribute, keyval, two IERROR)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, plain_keyval, zero IERROR)
    call MPI_Comm_set_attr(comm, keyval, zero + 40 IERROR)
    call MPI_Comm_set_attr(comm, plain_keyval, zero + 9 IERROR)
    call MPI_Comm_dup(comm, copy IERROR)
    call MPI_Comm_get_attr(copy, keyval, value, found IERROR)
    print *, "attribute", found, value
    call MPI_Comm_free(copy IERROR)
    call MPI_Comm_free_keyval(keyval IERROR)
    call MPI_Comm_free_keyval(plain_keyval IERROR)

    call MPI_Comm_group(comm, kept_for_request IERROR)
    call MPI_Grequest_start(query_request, free_request, cancel_request, zero, request IERROR)
    call MPI_Grequest_complete(request IERROR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)

    call MPI_Comm_create_errhandler(handle_error, handler IERROR)
    call MPI_Comm_set_errhandler(comm, handler IERROR)
    call MPI_Errhandler_free(handler IERROR)
    call MPI_Ssend(total, 1, MPI_INTEGER, 99, 0, comm, ierror)
    call require(handled == MPI_ERR_RANK)
    print *, "failed", ierror /= MPI_SUCCESS  ! From version 4.3, MPICH returns success after a Fortran handler.
    call MPI_Comm_free(comm IERROR)
  end subroutine

  subroutine across_languages()
    HANDLE(MPI_Group) :: group
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Comm) :: comm
    HANDLE(MPI_Datatype) :: datatype
    call MPI_Comm_group(MPI_COMM_WORLD, group IERROR)
    call MPI_Ibarrier(MPI_COMM_WORLD, request IERROR)
    call free_in_c(VALUE_OF(group), VALUE_OF(request))
    call make_in_c(VALUE_OF(comm), VALUE_OF(datatype))
    call MPI_Comm_free(comm IERROR)
    call MPI_Type_free(datatype IERROR)
  end subroutine
end module

program calls
  use scenario
  integer :: provided
  call MPI_Init_thread(MPI_THREAD_SINGLE, provided IERROR)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  other = 1 - rank
  call messages()
  call array_sections()
  call sentinels()
  call strings()
  call datatypes_and_windows()
  call callbacks()
  call across_languages()
  call MPI_Finalize(ierror)
end program
