! What the procedures share: text, shapes and errors, to and from C.
module ikra_calls
  use, intrinsic :: iso_fortran_env, only: error_unit
  use ikra_c_api
  use ikra_types
  implicit none

contains

  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: to_c
    to_c = trim(text) // c_null_char
  end function

  ! For a struct: null if there is no text, and otherwise a pointer into `copy`.
  subroutine point_to(text, copy, address)
    character(*), intent(in), optional :: text
    character(:, c_char), allocatable, target, intent(out) :: copy
    type(c_ptr), intent(out) :: address
    address = c_null_ptr
    if (.not. present(text)) return
    copy = to_c(text)
    address = c_loc(copy)
  end subroutine

  ! Null is empty. It is no function, since gfortran keeps the length of such a result where threads would share it.
  subroutine copy_from_c(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    if (.not. c_associated(address)) then
      text = ""
      return
    end if
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate(character(size(letters)) :: text)
    text = transfer(letters, text)
  end subroutine

  ! The same axes in the other language's order.
  pure function reversed(sizes)
    integer(c_int64_t), intent(in) :: sizes(:)
    integer(c_int64_t) :: reversed(size(sizes))
    reversed = sizes(size(sizes):1:-1)
  end function

  ! Ends a call that gave `status`, and perhaps the C error `failure`, which it frees.
  subroutine conclude(status, failure, error)
    integer(c_int), intent(in) :: status
    type(c_ptr), intent(in) :: failure
    type(ikra_error), intent(out), optional :: error
    type(ikra_error) :: outcome
    if (status == IKRA_OK) then
      call succeed(error)
      return
    end if
    outcome%status = status
    call copy_from_c(c_error_message(failure), outcome%message)
    call copy_from_c(c_error_report(failure), outcome%report)
    outcome%line = c_error_line(failure)
    outcome%column = c_error_column(failure)
    call c_error_free(failure)
    call raise(outcome, error)
  end subroutine

  subroutine succeed(error)
    type(ikra_error), intent(out), optional :: error
    if (.not. present(error)) return
    error%message = ""
    error%report = ""
  end subroutine

  ! For a mistake that this module finds itself.
  subroutine refuse(message, error, status)
    character(*), intent(in) :: message
    type(ikra_error), intent(out), optional :: error
    integer(c_int), intent(in), optional :: status
    type(ikra_error) :: outcome
    outcome%status = IKRA_ERROR_USAGE
    if (present(status)) outcome%status = status
    outcome%message = message
    outcome%report = "error: " // message
    call raise(outcome, error)
  end subroutine

  subroutine raise(outcome, error)
    type(ikra_error), intent(in) :: outcome
    type(ikra_error), intent(out), optional :: error
    if (present(error)) then
      error = outcome
    else
      write(error_unit, "(a)") outcome%report
      flush(error_unit)
      error stop 1, quiet=.true.
    end if
  end subroutine

  ! Without `error`, a failure would not have returned.
  pure logical function has_failed(error)
    type(ikra_error), intent(in), optional :: error
    has_failed = .false.
    if (present(error)) has_failed = error%status /= IKRA_OK
  end function
end module
