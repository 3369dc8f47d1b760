! Runs, but for what takes elements.
module ikra_runs
  use ikra_arrays
  use ikra_calls
  implicit none
  private
  public :: ikra_run_new, ikra_run_free, ikra_run_bind, ikra_run_bind_part, ikra_run_bind_output, ikra_run_output_shape
  public :: ikra_run_set, ikra_run_unset, ikra_run_reset, ikra_run_start, ikra_run_wait, ikra_run_execute
  public :: ikra_run_cancel, ikra_run_progress, ikra_run_result, ikra_run_result_part, ikra_run_print_to
  public :: ikra_run_resume, ikra_run_save, ikra_run_feed_back

  interface ikra_run_bind
    module procedure bind_array, bind_in_place
  end interface

  interface ikra_run_bind_output
    module procedure bind_output_array, bind_output_in_place
  end interface

  interface ikra_run_set
    module procedure set_logical, set_i32, set_i64, set_f32, set_f64, set_c64, set_c128
  end interface

contains

  subroutine ikra_run_new(program, run, error)
    type(ikra_program), intent(in) :: program
    type(ikra_run), intent(out) :: run
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_new(program%handle, run%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_run_free(run)
    type(ikra_run), intent(inout) :: run
    call c_run_free(run%handle)
    run%handle = c_null_ptr
  end subroutine

  ! --- Bindings

  subroutine bind_array(run, input, array, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: input
    type(ikra_array), intent(in) :: array
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_bind(run%handle, to_c(input), array%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine bind_in_place(run, input, array, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: input
    type(ikra_memory), intent(in) :: array
    type(ikra_error), intent(out), optional :: error
    type(ikra_array) :: borrowed
    call ikra_array_borrow(array, borrowed, error)
    if (.not. has_failed(error)) call bind_array(run, input, borrowed, error)
    call ikra_array_free(borrowed)
  end subroutine

  ! The spec's rows lie along Fortran's last axis.
  subroutine ikra_run_bind_part(run, input, rows, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: input
    type(ikra_array), intent(in) :: rows
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_bind_part(run%handle, to_c(input), rows%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  ! An ikra_array() ends the binding.
  subroutine bind_output_array(run, output, array, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: output
    type(ikra_array), intent(in) :: array
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_bind_output(run%handle, to_c(output), array%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine bind_output_in_place(run, output, array, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: output
    type(ikra_memory), intent(in) :: array
    type(ikra_error), intent(out), optional :: error
    type(ikra_array) :: borrowed
    call ikra_array_borrow(array, borrowed, error)
    if (.not. has_failed(error)) call bind_output_array(run, output, borrowed, error)
    call ikra_array_free(borrowed)
  end subroutine

  subroutine ikra_run_output_shape(run, output, shape, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: output
    integer(c_int64_t), allocatable, intent(out) :: shape(:)
    type(ikra_error), intent(out), optional :: error
    integer(c_int64_t), parameter :: UNUSED_AXIS = -2 ! no size is below -1
    integer(c_int64_t) :: sizes(IKRA_MAX_RANK)
    type(c_ptr) :: failure
    integer(c_int) :: status
    sizes = UNUSED_AXIS
    status = c_run_output_shape(run%handle, to_c(output), sizes, failure)
    shape = reversed(pack(sizes, sizes /= UNUSED_AXIS))
    call conclude(status, failure, error)
  end subroutine

  subroutine set_logical(run, name, value, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    logical, intent(in) :: value
    type(ikra_error), intent(out), optional :: error
    call set_i64(run, name, merge(1_c_int64_t, 0_c_int64_t, value), error)
  end subroutine

  subroutine set_i32(run, name, value, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    integer(c_int32_t), intent(in) :: value
    type(ikra_error), intent(out), optional :: error
    call set_i64(run, name, int(value, c_int64_t), error)
  end subroutine

  subroutine set_i64(run, name, value, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: value
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_set_int(run%handle, to_c(name), value, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine set_f32(run, name, value, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    type(ikra_error), intent(out), optional :: error
    call set_f64(run, name, real(value, c_double), error)
  end subroutine

  subroutine set_f64(run, name, value, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_set_float(run%handle, to_c(name), value, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine set_c64(run, name, value, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    complex(c_float_complex), intent(in) :: value
    type(ikra_error), intent(out), optional :: error
    call set_c128(run, name, cmplx(value, kind=c_double_complex), error)
  end subroutine

  subroutine set_c128(run, name, value, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    complex(c_double_complex), intent(in) :: value
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_set_complex(run%handle, to_c(name), real(value), aimag(value), failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_run_unset(run, name, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_unset(run%handle, to_c(name), failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_run_reset(run, error)
    type(ikra_run), intent(in) :: run
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_reset(run%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  ! --- Executions

  subroutine ikra_run_start(run, stream, error)
    type(ikra_run), intent(in) :: run
    type(c_ptr), intent(in), optional :: stream
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: chosen, failure
    integer(c_int) :: status
    chosen = c_null_ptr
    if (present(stream)) chosen = stream
    status = c_run_start(run%handle, chosen, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_run_wait(run, error)
    type(ikra_run), intent(in) :: run
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_wait(run%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_run_execute(run, error)
    type(ikra_run), intent(in) :: run
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_execute(run%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  logical function ikra_run_cancel(run)
    type(ikra_run), intent(in) :: run
    ikra_run_cancel = c_run_cancel(run%handle)
  end function

  logical function ikra_run_progress(run, passes, most_passes)
    type(ikra_run), intent(in) :: run
    integer(c_int64_t), intent(out) :: passes, most_passes
    passes = 0
    most_passes = 0
    ikra_run_progress = c_run_progress(run%handle, passes, most_passes)
  end function

  ! Sends the lines of `print` steps to a unit.
  subroutine ikra_run_print_to(run, unit, error)
    type(ikra_run), intent(in) :: run
    integer, intent(in) :: unit
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: unit_as_pointer, failure
    integer(c_int) :: status
    unit_as_pointer = transfer(int(unit, c_intptr_t), c_null_ptr)
    status = c_run_on_print(run%handle, c_funloc(print_line), unit_as_pointer, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine print_line(unit_as_pointer, line) bind(c, name="")
    type(c_ptr), value :: unit_as_pointer, line
    character(:), allocatable :: text
    call copy_from_c(line, text)
    write(int(transfer(unit_as_pointer, 0_c_intptr_t)), "(a)") text
  end subroutine

  subroutine ikra_run_resume(run, resumes, error)
    type(ikra_run), intent(in) :: run
    logical, intent(in) :: resumes
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_resume(run%handle, logical(resumes, c_bool), failure)
    call conclude(status, failure, error)
  end subroutine

  ! --- Results

  subroutine ikra_run_result(run, name, array, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    type(ikra_array), intent(out) :: array
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_result(run%handle, to_c(name), array%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  ! `first_row` is counted from 1, along Fortran's last axis.
  subroutine ikra_run_result_part(run, name, rows, first_row, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    type(ikra_array), intent(out) :: rows
    integer(c_int64_t), intent(out) :: first_row
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    first_row = 0
    status = c_run_result_part(run%handle, to_c(name), rows%handle, first_row, failure)
    first_row = first_row + 1
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_run_save(run, error)
    type(ikra_run), intent(in) :: run
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_save(run%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_run_feed_back(run, error)
    type(ikra_run), intent(in) :: run
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_run_feed_back(run%handle, failure)
    call conclude(status, failure, error)
  end subroutine
end module
