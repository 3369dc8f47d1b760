! Whether an array fits the variable that it is read into. C compares only their bytes.
module ikra_checks
  use ikra_arrays
  use ikra_calls
  implicit none
  private
  public :: expect_shape, expect_rank

contains

  subroutine expect_shape(array, type, sizes, error)
    type(ikra_array), intent(in) :: array
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: sizes(:)
    type(ikra_error), intent(out), optional :: error
    call expect_rank(array, type, size(sizes), error)
    if (has_failed(error)) return
    if (all(ikra_array_shape(array) == sizes)) return
    call refuse("an array of the shape " // trim(shape_text(ikra_array_shape(array))) // &
                " cannot be read into one of " // trim(shape_text(sizes)), error)
  end subroutine

  subroutine expect_rank(array, type, rank, error)
    type(ikra_array), intent(in) :: array
    integer(c_int), intent(in) :: type
    integer, intent(in) :: rank
    type(ikra_error), intent(out), optional :: error
    character(2) :: digits
    if (.not. c_associated(array%handle)) then
      call refuse("there is no array to read", error)
    else if (ikra_array_type(array) /= type) then
      call refuse("an array of " // trim(type_name(ikra_array_type(array))) // " cannot be read into one of " // &
                  trim(type_name(type)), error)
    else if (c_array_rank(array%handle) /= rank) then
      write(digits, "(i0)") rank
      call refuse("an array of the shape " // trim(shape_text(ikra_array_shape(array))) // &
                  " cannot be read into one of rank " // trim(digits), error)
    else
      call succeed(error)
    end if
  end subroutine

  pure character(12) function type_name(type)
    integer(c_int), intent(in) :: type
    character(7), parameter :: NAMES(IKRA_NIL:IKRA_C128) = [character(7) :: "nil", "unions", "records", "tuples", &
      "bool", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "f32", "f64", "f16", "bf16", "c64", "c128"]
    type_name = "a newer type"
    if (type <= IKRA_C128) type_name = NAMES(type)
  end function

  ! As in "(3, 4)".
  pure character(200) function shape_text(sizes)
    integer(c_int64_t), intent(in) :: sizes(:)
    write(shape_text, "('(', *(i0, :, ', '))") sizes
    shape_text(len_trim(shape_text) + 1:) = ")"
  end function
end module
