! The functions of mpitrace.h for Fortran. Compile this file with the program: see docs/phases.md.
module mpitrace
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: mpitrace_region_begin, mpitrace_region_end, mpitrace_checkpoint

  interface
    type(c_funptr) function dlsym(handle, symbol) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: symbol(*)
    end function
  end interface

  abstract interface
    subroutine with_name(name) bind(c)
      import
      character(kind=c_char), intent(in) :: name(*)
    end subroutine
    subroutine without_name() bind(c)
    end subroutine
  end interface

contains

  subroutine mpitrace_region_begin(name)
    character(*), intent(in) :: name
    call record_name("mpitrace_record_region_begin" // c_null_char, name)
  end subroutine

  subroutine mpitrace_checkpoint(name)
    character(*), intent(in) :: name
    call record_name("mpitrace_record_checkpoint" // c_null_char, name)
  end subroutine

  subroutine mpitrace_region_end()
    type(c_funptr) :: found
    procedure(without_name), pointer :: record
    found = dlsym(c_null_ptr, "mpitrace_record_region_end" // c_null_char)
    if (.not. c_associated(found)) return
    call c_f_procpointer(found, record)
    call record()
  end subroutine

  ! Looked up each time: Fortran has no portable way for threads to share what was found.
  subroutine record_name(symbol, name)
    character(*), intent(in) :: symbol, name
    type(c_funptr) :: found
    procedure(with_name), pointer :: record
    found = dlsym(c_null_ptr, symbol)
    if (.not. c_associated(found)) return
    call c_f_procpointer(found, record)
    call record(trim(name) // c_null_char)
  end subroutine

end module
