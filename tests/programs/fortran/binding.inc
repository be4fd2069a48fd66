! Lets one source serve as include 'mpif.h', as use mpi and as use mpi_f08. It opens a module.
#if defined(FORM_f08)
  use mpi_f08
  implicit none
#define HANDLE(kind) type(kind)
#define VALUE_OF(handle) handle%MPI_VAL
#define STATUS(name) type(MPI_Status) :: name
#define FIELD(status, name) status%name
#define IERROR
#else
#if defined(FORM_mpi)
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
#define HANDLE(kind) integer
#define VALUE_OF(handle) handle
#define STATUS(name) integer :: name(MPI_STATUS_SIZE)
#define FIELD(status, name) status(name)
#define IERROR , ierror
#endif
  integer :: ierror
