! libikra for Fortran 2018. Compile this file with your program, and `use ikra`.
!
! Each procedure has the name and the meaning of a function in <ikra/ikra.h>, but takes Fortran's text and arrays.
! Trailing blanks of text do not count.
!
! Shapes. ikra is row-major and counts from 0, so the same memory has its axes in reverse: a(nx, ny) is an array of the
! shape [ny, nx], and a(i, j) is a[j - 1, i - 1]. Every shape that this module takes or gives is in Fortran's order.
!
! Errors. A call that can fail has an optional last argument, `error`. Without it a failure prints the report and stops
! the program, as an ALLOCATE without STAT does.
!
! Handles are released by their _free procedures, in any order. Assigning one makes no new handle.

#include "types.inc"
#include "c_api.inc"
#include "calls.inc"
#include "arrays.inc"
#include "checks.inc"
#include "programs.inc"
#include "runs.inc"

! What takes elements is written once, and compiled for each of their types. The generic names of these modules merge.

module ikra_of_bool
#define ELEMENT logical(c_bool)
#define ELEMENT_TYPE IKRA_BOOL
#include "elements.inc"
end module

module ikra_of_i8
#define ELEMENT integer(c_int8_t)
#define ELEMENT_TYPE IKRA_I8
#include "elements.inc"
end module

module ikra_of_i16
#define ELEMENT integer(c_int16_t)
#define ELEMENT_TYPE IKRA_I16
#include "elements.inc"
end module

module ikra_of_i32
#define ELEMENT integer(c_int32_t)
#define ELEMENT_TYPE IKRA_I32
#include "elements.inc"
end module

module ikra_of_i64
#define ELEMENT integer(c_int64_t)
#define ELEMENT_TYPE IKRA_I64
#include "elements.inc"
end module

module ikra_of_f32
#define ELEMENT real(c_float)
#define ELEMENT_TYPE IKRA_F32
#include "elements.inc"
end module

module ikra_of_f64
#define ELEMENT real(c_double)
#define ELEMENT_TYPE IKRA_F64
#include "elements.inc"
end module

module ikra_of_c64
#define ELEMENT complex(c_float_complex)
#define ELEMENT_TYPE IKRA_C64
#include "elements.inc"
end module

module ikra_of_c128
#define ELEMENT complex(c_double_complex)
#define ELEMENT_TYPE IKRA_C128
#include "elements.inc"
end module

module ikra
  use ikra_types
  use ikra_arrays
  use ikra_programs
  use ikra_runs
  use ikra_of_bool
  use ikra_of_i8
  use ikra_of_i16
  use ikra_of_i32
  use ikra_of_i64
  use ikra_of_f32
  use ikra_of_f64
  use ikra_of_c64
  use ikra_of_c128
  implicit none
end module
