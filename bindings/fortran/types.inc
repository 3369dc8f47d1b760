! The constants and the handles.
module ikra_types
  use, intrinsic :: iso_c_binding, only: c_int, c_int64_t, c_null_ptr, c_ptr
  implicit none
  private :: c_int, c_int64_t, c_null_ptr, c_ptr

  integer, parameter :: IKRA_MAX_RANK = 8

  enum, bind(c)
    enumerator :: IKRA_OK, IKRA_ERROR_INVALID, IKRA_ERROR_FAULT, IKRA_ERROR_USAGE, IKRA_ERROR_DEVICE
    enumerator :: IKRA_ERROR_MEMORY, IKRA_ERROR_FILE, IKRA_ERROR_CANCELLED
  end enum

  enum, bind(c)
    enumerator :: IKRA_NIL = -4, IKRA_UNION, IKRA_RECORD, IKRA_TUPLE, IKRA_BOOL
    enumerator :: IKRA_I8, IKRA_I16, IKRA_I32, IKRA_I64, IKRA_U8, IKRA_U16, IKRA_U32, IKRA_U64
    enumerator :: IKRA_F32, IKRA_F64, IKRA_F16, IKRA_BF16, IKRA_C64, IKRA_C128
  end enum

  enum, bind(c)
    enumerator :: IKRA_MATH_STANDARD, IKRA_MATH_STRICT, IKRA_MATH_FAST
  end enum

  enum, bind(c)
    enumerator :: IKRA_DESCRIBE_SIGNATURE, IKRA_DESCRIBE_PLAN, IKRA_DESCRIBE_PLAN_JSON, IKRA_DESCRIBE_PLAN_DOT
    enumerator :: IKRA_DESCRIBE_SCALAR_FORM, IKRA_DESCRIBE_LLVM, IKRA_DESCRIBE_OPTIMIZED_LLVM, IKRA_DESCRIBE_PTX
    enumerator :: IKRA_DESCRIBE_GRAPH, IKRA_DESCRIBE_PLAN_LISTING
  end enum

  ! It needs no freeing. After a success its status is IKRA_OK, and its text is empty.
  type :: ikra_error
    integer :: status = IKRA_OK
    character(:), allocatable :: message ! the cause, in one line
    character(:), allocatable :: report  ! with the spec's line and a caret
    integer :: line = 0
    integer :: column = 0
  end type

  ! What ikra_in_place gives. It needs no freeing.
  type, bind(c) :: ikra_memory
    type(c_ptr) :: first = c_null_ptr
    integer(c_int) :: type = IKRA_NIL ! if there is no array
    integer(c_int) :: rank = 0
    integer(c_int64_t) :: sizes(IKRA_MAX_RANK) = 0
    integer(c_int64_t) :: strides(IKRA_MAX_RANK) = 0 ! in bytes
  end type

  ! Each `handle` is the C API's, and may be passed to and from C.

  type :: ikra_context
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ikra_array
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ikra_builder
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ikra_program
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: ikra_run
    type(c_ptr) :: handle = c_null_ptr
  end type
end module
