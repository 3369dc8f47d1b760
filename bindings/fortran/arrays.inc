! Arrays, whatever their elements.
module ikra_arrays
  use ikra_calls
  implicit none
  private
  public :: ikra_array_borrow, ikra_array_borrow_device
  public :: ikra_array_zip, ikra_array_record, ikra_array_field, ikra_array_field_named
  public :: ikra_array_to_device, ikra_array_to_host, ikra_array_load, ikra_array_save, ikra_array_free
  public :: ikra_array_type, ikra_array_shape, ikra_array_data, ikra_array_on_device

  interface ikra_array_borrow_device
    module procedure borrow_device, borrow_device_of_long_sizes
  end interface

contains

  subroutine ikra_array_borrow(memory, array, error)
    type(ikra_memory), intent(in) :: memory
    type(ikra_array), intent(out) :: array
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    if (memory%type == IKRA_NIL) then
      call refuse("ikra_in_place needs an array that is allocated, of rank 8 at most", error)
      return
    end if
    status = c_array_borrow_strided(c_null_ptr, memory%type, memory%rank, reversed(memory%sizes(:memory%rank)), &
                                    reversed(memory%strides(:memory%rank)), memory%first, c_null_funptr, c_null_ptr, &
                                    array%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  ! Contiguous memory of the context's device, as OpenACC's `host_data` or OpenMP's `use_device_addr` gives it.
  subroutine borrow_device_of_long_sizes(context, type, shape, address, array, error)
    type(ikra_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: shape(:)
    type(c_ptr), intent(in) :: address
    type(ikra_array), intent(out) :: array
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    if (.not. c_associated(context%handle)) then
      call refuse("ikra_array_borrow_device needs a context", error)
      return
    end if
    status = c_array_borrow(context%handle, type, size(shape, kind=c_int), reversed(shape), address, c_null_funptr, &
                            c_null_ptr, array%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine borrow_device(context, type, shape, address, array, error)
    type(ikra_context), intent(in) :: context
    integer(c_int), intent(in) :: type
    integer(c_int32_t), intent(in) :: shape(:)
    type(c_ptr), intent(in) :: address
    type(ikra_array), intent(out) :: array
    type(ikra_error), intent(out), optional :: error
    call borrow_device_of_long_sizes(context, type, int(shape, c_int64_t), address, array, error)
  end subroutine

  subroutine ikra_array_zip(fields, array, error)
    type(ikra_array), intent(in) :: fields(:)
    type(ikra_array), intent(out) :: array
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: handles(size(fields)), failure
    integer(c_int) :: status
    handles = fields%handle
    status = c_array_zip(handles, size(fields, kind=c_int), array%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_array_record(name, names, fields, array, error)
    character(*), intent(in) :: name, names(:)
    type(ikra_array), intent(in) :: fields(:)
    type(ikra_array), intent(out) :: array
    type(ikra_error), intent(out), optional :: error
    character(len(names) + 1, c_char), target :: copies(size(names))
    type(c_ptr) :: addresses(size(names)), handles(size(fields)), failure
    integer(c_int) :: status
    integer :: i
    if (size(names) /= size(fields)) then
      call refuse("ikra_array_record needs one name for each field", error)
      return
    end if
    do i = 1, size(names)
      copies(i) = to_c(names(i))
      addresses(i) = c_loc(copies(i))
    end do
    handles = fields%handle
    status = c_array_record(to_c(name), addresses, handles, size(fields, kind=c_int), array%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  ! Counted from 1. As in C, these two lend the field, which is not to be freed.
  type(ikra_array) function ikra_array_field(array, index) result(field)
    type(ikra_array), intent(in) :: array
    integer, intent(in) :: index
    field%handle = c_array_field(array%handle, int(index - 1, c_int))
  end function

  type(ikra_array) function ikra_array_field_named(array, name) result(field)
    type(ikra_array), intent(in) :: array
    character(*), intent(in) :: name
    field%handle = c_array_field_named(array%handle, to_c(name))
  end function

  subroutine ikra_array_to_device(array, context, moved, error)
    type(ikra_array), intent(in) :: array
    type(ikra_context), intent(in) :: context
    type(ikra_array), intent(out) :: moved
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_array_to_device(array%handle, context%handle, moved%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_array_to_host(array, moved, error)
    type(ikra_array), intent(in) :: array
    type(ikra_array), intent(out) :: moved
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_array_to_host(array%handle, moved%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_array_load(path, array, error)
    character(*), intent(in) :: path
    type(ikra_array), intent(out) :: array
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_array_load(to_c(path), array%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_array_save(array, path, colormap, range, error)
    type(ikra_array), intent(in) :: array
    character(*), intent(in) :: path
    character(*), intent(in), optional :: colormap
    real(c_double), intent(in), optional :: range(2)
    type(ikra_error), intent(out), optional :: error
    character(:, c_char), allocatable, target :: colormap_copy
    type(c_save_options) :: options
    type(c_ptr) :: failure
    integer(c_int) :: status
    options%size = c_sizeof(options)
    call point_to(colormap, colormap_copy, options%colormap)
    if (present(range)) options%low = range(1)
    if (present(range)) options%high = range(2)
    status = c_array_save(array%handle, to_c(path), options, failure)
    call conclude(status, failure, error)
  end subroutine

  impure elemental subroutine ikra_array_free(array)
    type(ikra_array), intent(inout) :: array
    call c_array_free(array%handle)
    array%handle = c_null_ptr
  end subroutine

  integer(c_int) function ikra_array_type(array)
    type(ikra_array), intent(in) :: array
    ikra_array_type = c_array_type(array%handle)
  end function

  ! As many sizes as the array has axes.
  function ikra_array_shape(array) result(sizes)
    type(ikra_array), intent(in) :: array
    integer(c_int64_t), allocatable :: sizes(:)
    integer(c_int64_t), pointer :: in_c(:)
    allocate(sizes(c_array_rank(array%handle)))
    if (size(sizes) == 0) return
    call c_f_pointer(c_array_shape(array%handle), in_c, [size(sizes)])
    sizes(:) = reversed(in_c)
  end function

  type(c_ptr) function ikra_array_data(array)
    type(ikra_array), intent(in) :: array
    ikra_array_data = c_array_data(array%handle)
  end function

  logical function ikra_array_on_device(array)
    type(ikra_array), intent(in) :: array
    ikra_array_on_device = c_array_on_device(array%handle)
  end function
end module
