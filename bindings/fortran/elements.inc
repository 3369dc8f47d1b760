! The body of a module: the procedures that take Fortran's own arrays, of any rank up to IKRA_MAX_RANK, for one type
! of element. The includer defines ELEMENT, the type, and ELEMENT_TYPE, its constant.
!
! No argument is CONTIGUOUS, since gfortran 12 then passes an expression with a TRANSPOSE in it wrongly.
  use ikra_arrays
  use ikra_calls
  use ikra_checks
  use ikra_runs, only: bind_array => ikra_run_bind, ikra_run_result
  implicit none
  private
  public :: ikra_array_copy, ikra_array_read, ikra_in_place, ikra_run_bind, ikra_run_read, ikra_run_read_allocated

  interface ikra_array_copy
    module procedure array_copy
  end interface

  interface ikra_in_place
    module procedure in_place
  end interface

  interface ikra_array_read
    module procedure array_read
  end interface

  interface ikra_run_bind
    module procedure run_bind
  end interface

  interface ikra_run_read
    module procedure run_read
  end interface

  interface ikra_run_read_allocated
    module procedure run_read_allocated
  end interface

contains

  subroutine array_copy(x, array, error)
    ELEMENT, intent(in), target :: x(..)
    type(ikra_array), intent(out) :: array
    type(ikra_error), intent(out), optional :: error
    ELEMENT, allocatable, target :: flat(:)
    type(c_ptr) :: first, failure
    integer(c_int) :: status
    if (size(x, kind=c_int64_t) == 0 .or. rank(x) > IKRA_MAX_RANK) then
      first = c_null_ptr
    else if (is_contiguous(x)) then
      first = c_loc(x)
    else
      call gather(x, flat)
      first = c_loc(flat)
    end if
    status = c_array_copy(ELEMENT_TYPE, int(rank(x), c_int), reversed(shape(x, c_int64_t)), first, array%handle, &
                          failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine gather(x, flat)
    ELEMENT, intent(in) :: x(..)
    ELEMENT, allocatable, intent(out) :: flat(:)
    select rank (x)
    rank (1); flat = pack(x, .true.)
    rank (2); flat = pack(x, .true.)
    rank (3); flat = pack(x, .true.)
    rank (4); flat = pack(x, .true.)
    rank (5); flat = pack(x, .true.)
    rank (6); flat = pack(x, .true.)
    rank (7); flat = pack(x, .true.)
    rank (8); flat = pack(x, .true.)
    end select
  end subroutine

  subroutine scatter(flat, x)
    ELEMENT, intent(in) :: flat(:)
    ELEMENT, intent(inout) :: x(..)
    select rank (x)
    rank (1); x = reshape(flat, shape(x, c_int64_t))
    rank (2); x = reshape(flat, shape(x, c_int64_t))
    rank (3); x = reshape(flat, shape(x, c_int64_t))
    rank (4); x = reshape(flat, shape(x, c_int64_t))
    rank (5); x = reshape(flat, shape(x, c_int64_t))
    rank (6); x = reshape(flat, shape(x, c_int64_t))
    rank (7); x = reshape(flat, shape(x, c_int64_t))
    rank (8); x = reshape(flat, shape(x, c_int64_t))
    end select
  end subroutine

  ! Where an array or a section lies. As a pointer, `x` takes only what is a TARGET, and never a temporary. Without
  ! BIND(C), gfortran 12 would lose the offset and the stride of a component, as in cars%speed.
  type(ikra_memory) function in_place(x) result(memory) bind(c, name="")
    ELEMENT, intent(in), pointer :: x(..)
    integer(c_int64_t) :: step(rank(x))
    integer :: axis
    memory = ikra_memory()
    if (.not. associated(x) .or. rank(x) > IKRA_MAX_RANK) return
    memory%type = ELEMENT_TYPE
    memory%rank = rank(x)
    memory%sizes(:rank(x)) = shape(x, c_int64_t)
    if (size(x, kind=c_int64_t) == 0) return
    step = 0
    memory%first = address(x, step)

    ! Fortran tells the strides only through addresses.
    do axis = 1, rank(x)
      if (memory%sizes(axis) == 1) cycle
      step = 0
      step(axis) = 1
      memory%strides(axis) = transfer(address(x, step), 0_c_intptr_t) - transfer(memory%first, 0_c_intptr_t)
    end do
  end function

  ! Of the element that lies `step` after the first.
  type(c_ptr) function address(x, step)
    ELEMENT, intent(in), pointer :: x(..)
    integer(c_int64_t), intent(in) :: step(:)
    integer(c_int64_t) :: i(size(step))
    i = lbound(x, kind=c_int64_t) + step
    address = c_null_ptr
    select rank (x)
    rank (0); address = c_loc(x)
    rank (1); address = c_loc(x(i(1)))
    rank (2); address = c_loc(x(i(1), i(2)))
    rank (3); address = c_loc(x(i(1), i(2), i(3)))
    rank (4); address = c_loc(x(i(1), i(2), i(3), i(4)))
    rank (5); address = c_loc(x(i(1), i(2), i(3), i(4), i(5)))
    rank (6); address = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6)))
    rank (7); address = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7)))
    rank (8); address = c_loc(x(i(1), i(2), i(3), i(4), i(5), i(6), i(7), i(8)))
    end select
  end function

  ! `x` has to have the array's type and shape.
  subroutine array_read(array, x, error)
    type(ikra_array), intent(in) :: array
    ELEMENT, intent(inout), target :: x(..)
    type(ikra_error), intent(out), optional :: error
    ELEMENT, allocatable, target :: flat(:)
    integer(c_size_t) :: count
    call expect_shape(array, ELEMENT_TYPE, shape(x, c_int64_t), error)
    count = size(x, kind=c_size_t)
    if (has_failed(error) .or. count == 0) return
    if (is_contiguous(x)) then
      call read_elements(array, c_loc(x), count, error)
    else
      allocate(flat(count))
      call read_elements(array, c_loc(flat), count, error)
      if (.not. has_failed(error)) call scatter(flat, x)
    end if
  end subroutine

  subroutine read_elements(array, first, count, error)
    type(ikra_array), intent(in) :: array
    type(c_ptr), intent(in) :: first
    integer(c_size_t), intent(in) :: count
    type(ikra_error), intent(out), optional :: error
    ELEMENT :: model
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_array_read(array%handle, first, count * c_sizeof(model), failure)
    call conclude(status, failure, error)
  end subroutine

  ! Binds a copy.
  subroutine run_bind(run, input, x, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: input
    ELEMENT, intent(in) :: x(..)
    type(ikra_error), intent(out), optional :: error
    type(ikra_array) :: array
    call array_copy(x, array, error)
    if (.not. has_failed(error)) call bind_array(run, input, array, error)
    call ikra_array_free(array)
  end subroutine

  subroutine run_read(run, name, x, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    ELEMENT, intent(inout) :: x(..)
    type(ikra_error), intent(out), optional :: error
    type(ikra_array) :: array
    call ikra_run_result(run, name, array, error)
    if (.not. has_failed(error)) call array_read(array, x, error)
    call ikra_array_free(array)
  end subroutine

  ! Likewise, but allocates `x` with the result's shape.
  subroutine run_read_allocated(run, name, x, error)
    type(ikra_run), intent(in) :: run
    character(*), intent(in) :: name
    ELEMENT, intent(out), allocatable :: x(..)
    type(ikra_error), intent(out), optional :: error
    type(ikra_array) :: array
    call ikra_run_result(run, name, array, error)
    if (.not. has_failed(error)) call allocate_for(array, x, error)
    if (.not. has_failed(error)) call array_read(array, x, error)
    call ikra_array_free(array)
  end subroutine

  subroutine allocate_for(array, x, error)
    type(ikra_array), intent(in) :: array
    ELEMENT, intent(inout), allocatable :: x(..)
    type(ikra_error), intent(out), optional :: error
    integer(c_int64_t) :: n(rank(x))
    integer :: status
    call expect_rank(array, ELEMENT_TYPE, int(rank(x)), error)
    if (has_failed(error)) return
    n = ikra_array_shape(array)
    status = 0
    select rank (x)
    rank (0); allocate(x, stat=status)
    rank (1); allocate(x(n(1)), stat=status)
    rank (2); allocate(x(n(1), n(2)), stat=status)
    rank (3); allocate(x(n(1), n(2), n(3)), stat=status)
    rank (4); allocate(x(n(1), n(2), n(3), n(4)), stat=status)
    rank (5); allocate(x(n(1), n(2), n(3), n(4), n(5)), stat=status)
    rank (6); allocate(x(n(1), n(2), n(3), n(4), n(5), n(6)), stat=status)
    rank (7); allocate(x(n(1), n(2), n(3), n(4), n(5), n(6), n(7)), stat=status)
    rank (8); allocate(x(n(1), n(2), n(3), n(4), n(5), n(6), n(7), n(8)), stat=status)
    end select
    if (status /= 0) call refuse("there is no memory for the result", error, IKRA_ERROR_MEMORY)
  end subroutine

#undef ELEMENT
#undef ELEMENT_TYPE
