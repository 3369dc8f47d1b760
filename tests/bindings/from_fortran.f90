! Uses the Fortran module. With an argument, it fails without asking for the error.
program from_fortran
  use, intrinsic :: iso_c_binding
  use ikra
  implicit none

  type(ikra_context) :: context
  type(ikra_run) :: run
  type(ikra_error) :: error
  integer :: failures = 0

  call ikra_context_new(context, device="cpu   ", threads=2)
  if (command_argument_count() > 0) call start("{steps: [{map: nothing, into: y}], outputs: [y]}")
  call test_axes_are_reversed()
  call test_sections()
  call test_borrowing()
  call test_elements()
  call test_reading_is_checked()
  call test_results_are_allocated()
  call test_params()
  call test_records()
  call test_errors()
  call test_options()
  call test_files_and_lines()
  call ikra_run_free(run)
  call ikra_context_free(context)
  call ikra_context_free(context)
  print "(i0, ' failures')", failures

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print "(a)", what
    failures = failures + 1
  end subroutine

  subroutine expect_refused(words)
    character(*), intent(in) :: words
    call expect(error%status /= IKRA_OK .and. index(error%report, words) > 0, words // ", but got: " // error%report)
  end subroutine

  subroutine start(spec)
    character(*), intent(in) :: spec
    type(ikra_builder) :: builder
    type(ikra_program) :: program
    call ikra_run_free(run)
    call ikra_builder_parse("test", spec, builder)
    call ikra_program_compile(context, builder, program)
    call ikra_run_new(program, run)
    call ikra_program_free(program)
    call ikra_builder_free(builder)
  end subroutine

  subroutine start_doubling()
    call start("{inputs: {x: {type: i32, shape: [b, a]}}, steps: [{map: 2 * x, into: y}], outputs: [y]}")
  end subroutine

  subroutine test_axes_are_reversed()
    integer(c_int64_t) :: y(4, 3, 2)
    integer(c_int64_t), allocatable :: sizes(:)
    integer :: i, j, k
    call start("{steps: [{map: 100 * k + 10 * j + i, shape: [2, 3, 4], index: [k, j, i], into: y}], outputs: [y]}")
    call ikra_run_output_shape(run, "y", sizes)
    call expect(size(sizes) == 3 .and. all(sizes == [4, 3, 2]), "the output's shape")
    call ikra_run_execute(run)
    call ikra_run_read(run, "y", y)
    call expect(all([(((y(i + 1, j + 1, k + 1) == 100 * k + 10 * j + i, i = 0, 3), j = 0, 2), k = 0, 1)]), "the axes")
  end subroutine

  subroutine test_sections()
    integer :: x(5, 4), y(6, 3), i
    integer, allocatable :: turned(:, :)
    x = reshape([(i, i = 1, 20)], shape(x))
    y = -1
    call start_doubling()
    call ikra_run_bind(run, "x", x(5:1:-2, 2:3))
    call ikra_run_execute(run)
    call ikra_run_read(run, "y", y(1:5:2, 1:3:2))
    call expect(all(y(1:5:2, 1:3:2) == 2 * x(5:1:-2, 2:3)) .and. count(y == -1) == 12, "sections")
    call ikra_run_bind(run, "x", transpose(x(:3, :) + 1))
    call ikra_run_execute(run)
    call ikra_run_read(run, "y", y(:4, :))
    call expect(all(y(:4, :) == 2 * transpose(x(:3, :) + 1)), "an expression")
    call ikra_run_bind(run, "x", transpose(x(:3, :)))
    call ikra_run_execute(run)
    call ikra_run_read(run, "y", y(:4, :))
    call expect(all(y(:4, :) == 2 * transpose(x(:3, :))), "a transposed section")
    call ikra_run_bind(run, "x", transpose(y))
    call ikra_run_execute(run)
    call ikra_run_read_allocated(run, "y", turned)
    call expect(all(turned == 2 * transpose(y)), "a transposed array")
  end subroutine

  subroutine test_borrowing()
    integer, target :: x(-2:2, 0:3), y(3, 2), one(1, 1), scalar
    integer, allocatable, target :: whole(:, :)
    type(ikra_array) :: array
    integer :: i
    call start_doubling()
    call ikra_run_bind(run, "x", ikra_in_place(x(2:-2:-2, 0:3:3)))
    call ikra_run_bind_output(run, "y", ikra_in_place(y))
    x = reshape([(i, i = 1, 20)], shape(x))
    call ikra_run_start(run)
    call ikra_run_wait(run)
    call expect(all(y == 2 * x(2:-2:-2, 0:3:3)), "a borrowed section")

    call ikra_run_bind(run, "x", ikra_in_place(whole), error)
    call expect_refused("allocated")
    allocate(whole(0:4, -1:2))
    call ikra_array_borrow(ikra_in_place(x), array)
    call expect(c_associated(ikra_array_data(array), c_loc(x)), "a whole array is not copied")
    call ikra_run_bind(run, "x", array)
    call ikra_array_free(array)
    call ikra_run_bind_output(run, "y", ikra_in_place(whole))
    call ikra_run_execute(run)
    call expect(all(whole == 2 * x), "arrays that do not start at 1")

    call ikra_run_bind_output(run, "y", ikra_in_place(whole(::2, :)), error)
    call expect_refused("contiguous")
    call ikra_run_bind_output(run, "y", ikra_array())

    call ikra_array_borrow(ikra_in_place(x(1:1, 2:2)), array)
    call ikra_array_read(array, one)
    call ikra_array_free(array)
    call expect(one(1, 1) == x(1, 2), "one element")
    scalar = 7
    call ikra_array_borrow(ikra_in_place(scalar), array)
    call ikra_array_read(array, i)
    call ikra_array_free(array)
    call expect(i == 7, "a scalar")
    call ikra_array_borrow(ikra_in_place(x(1:0, :)), array)
    call expect(all(ikra_array_shape(array) == [0, 4]), "no elements")
    call ikra_array_free(array)
  end subroutine

  subroutine test_elements()
    type(ikra_array) :: arrays(9)
    logical(c_bool) :: flags(2)
    complex(c_double_complex) :: z(1, 1, 1, 1, 1, 1, 1, 2)
    integer :: i
    call ikra_array_copy(logical([.true., .false.], c_bool), arrays(1))
    call ikra_array_copy([1_c_int8_t], arrays(2))
    call ikra_array_copy([1_c_int16_t], arrays(3))
    call ikra_array_copy([1], arrays(4))
    call ikra_array_copy([1_c_int64_t], arrays(5))
    call ikra_array_copy(1.0, arrays(6))
    call ikra_array_copy(1d0, arrays(7))
    call ikra_array_copy((1.0, 2.0), arrays(8))
    call ikra_array_copy(reshape([(1d0, 2d0), (3d0, 4d0)], shape(z)), arrays(9))
    call expect(all([(ikra_array_type(arrays(i)), i = 1, 9)] == &
                    [IKRA_BOOL, IKRA_I8, IKRA_I16, IKRA_I32, IKRA_I64, IKRA_F32, IKRA_F64, IKRA_C64, IKRA_C128]), &
                "types")
    call ikra_array_read(arrays(1), flags)
    call ikra_array_read(arrays(9), z)
    call expect(logical(flags(1) .and. .not. flags(2)) .and. abs(sum(z) - (4, 6)) < 1d-15, "elements")
    call ikra_array_free(arrays)
    call ikra_array_copy(reshape([1], [(1, i = 1, 9)]), arrays(1), error)
    call expect_refused("rank")
  end subroutine

  subroutine test_reading_is_checked()
    type(ikra_array) :: array
    integer :: turned(2, 3), flat(6)
    real :: floats(3, 2)
    call ikra_array_copy(reshape([1, 2, 3, 4, 5, 6], [3, 2]), array)
    call ikra_array_read(array, turned, error)
    call expect_refused("the shape (3, 2) cannot be read into one of (2, 3)")
    call ikra_array_read(array, flat, error)
    call expect_refused("into one of rank 1")
    call ikra_array_read(array, floats, error)
    call expect_refused("an array of i32 cannot be read into one of f32")
    call ikra_array_free(array)
    call ikra_array_read(array, flat, error)
    call expect_refused("no array")
  end subroutine

  subroutine test_results_are_allocated()
    integer, allocatable :: odd(:), grid(:, :)
    call start("{inputs: {x: {type: i32, shape: [n]}}, outputs: [odd, grid], steps: [" // &
               "{select: x, where: x % 2 == 1, into: odd}, {map: 'x[i]', shape: [2, n], index: [j, i], into: grid}]}")
    call ikra_run_bind(run, "x", [1, 2, 3])
    call ikra_run_execute(run)
    call ikra_run_read_allocated(run, "odd", odd)
    call expect(size(odd) == 2 .and. lbound(odd, 1) == 1 .and. all(odd == [1, 3]), "a select")
    call ikra_run_read_allocated(run, "grid", grid, error)
    call expect(error%status == IKRA_OK .and. error%report == "", "no error")
    call expect(all(shape(grid) == [3, 2]) .and. all(grid(:, 2) == [1, 2, 3]), "rank 2")
    call ikra_run_bind(run, "x", [2])
    call ikra_run_execute(run)
    call ikra_run_read_allocated(run, "odd", odd)
    call expect(size(odd) == 0, "an empty select")
    call ikra_run_read_allocated(run, "grid", odd, error)
    call expect_refused("rank 1")
  end subroutine

  subroutine test_params()
    complex(c_double_complex) :: y
    call start("{float: f64, params: {on: false, k: 1, h: 0.5, z: {type: c128, value: 0}}, outputs: [y], " // &
               "steps: [{map: '(on ? k : 0) + h * z', into: y}]}")
    call ikra_run_set(run, "on", .true.)
    call ikra_run_set(run, "k", -3)
    call ikra_run_set(run, "h", 0.25)
    call ikra_run_set(run, "z", (4.0, 8.0))
    call ikra_run_execute(run)
    call ikra_run_read(run, "y", y)
    call expect(abs(y - (-2, 2)) < 1d-15, "params")
    call ikra_run_unset(run, "k")
    call ikra_run_execute(run)
    call ikra_run_read(run, "y", y)
    call expect(abs(y - (2, 2)) < 1d-15, "a param that is unset")
  end subroutine

  subroutine test_records()
    type :: vehicle
      integer :: street, speed
    end type
    type :: wave
      integer(c_int64_t) :: number
      complex :: amplitude
    end type
    type(wave), target :: waves(2, 2)
    complex :: amplitudes(2, 2)
    type(vehicle), target :: cars(2)
    integer, pointer :: streets(:)
    type(ikra_array) :: fields(2), records, pairs
    integer :: speeds(2), i
    cars = [vehicle(1, 10), vehicle(2, 20)]
    streets => cars%street
    call ikra_array_copy(streets, fields(1))
    call ikra_array_copy(cars%speed, fields(2))
    call ikra_array_record("Car", ["street", "speed "], fields, records)
    call ikra_array_zip(fields, pairs)
    call ikra_array_free(fields)
    call ikra_array_read(ikra_array_field_named(records, "speed"), speeds)
    call expect(all(speeds == [10, 20]), "a record's field")
    call ikra_array_read(ikra_array_field(pairs, 1), cars(2:1:-1)%speed)
    call expect(all(cars%speed == [2, 1]) .and. all(cars%street == [1, 2]), "a tuple's field")
    call ikra_array_free(records)

    call ikra_array_borrow(ikra_in_place(cars%speed), records)
    cars%speed = [30, 40]
    call ikra_array_read(records, speeds)
    call expect(all(speeds == [30, 40]), "a borrowed component")
    call ikra_array_read(records, streets)
    call expect(all(cars%street == [30, 40]) .and. all(cars%speed == [30, 40]), "a pointer to a component")
    call ikra_array_free(records)
    call ikra_array_free(pairs)

    waves = reshape([(wave(i, cmplx(i, -i)), i = 1, 4)], [2, 2])
    call ikra_array_borrow(ikra_in_place(waves%amplitude), pairs)
    call ikra_array_read(pairs, amplitudes)
    call expect(all(abs(amplitudes - waves%amplitude) < 1e-6), "a component of rank 2")
    call ikra_array_free(pairs)
  end subroutine

  subroutine test_errors()
    type(ikra_builder) :: builder
    type(ikra_program) :: program
    call ikra_builder_parse("lines", [character(40) :: "steps:", "  - {map: nothing, into: y}", "outputs: [y]"], &
                            builder)
    call ikra_program_compile(context, builder, program, error=error)
    call ikra_builder_free(builder)
    call expect_refused("lines:2:11: error:")
    call expect(error%status == IKRA_ERROR_INVALID .and. error%line == 2 .and. error%column == 11, "the place")
    call expect(index(error%message, "'nothing'") > 0, "the message")
  end subroutine

  subroutine test_options()
    type(ikra_context) :: other
    type(ikra_builder) :: builder
    type(ikra_program) :: program
    character(:), allocatable :: text
    call expect(ikra_context_device_name(context) == "cpu", "the device's name")
    call expect(.not. ikra_context_is_gpu(context), "the device")
    call ikra_context_new(other, device="abacus", error=error)
    call expect_refused("abacus")

    call ikra_builder_parse("roots", "{params: {top: 5.0}, outputs: [y], steps: " // &
                            "[{map: sqrt(top - i), shape: 3, index: i, into: y}]}", builder)
    call ikra_builder_set(builder, "top", "1.0")
    call ikra_program_compile(context, builder, program, math=IKRA_MATH_STRICT, trap_nan=.true.)
    call ikra_program_describe(program, IKRA_DESCRIBE_SIGNATURE, text)
    call expect(index(text, "f32") > 0, text)
    call expect(len(ikra_program_warning(program, 1)) == 0, "no warning")
    call ikra_run_free(run)
    call ikra_run_new(program, run)
    call ikra_run_execute(run, error)
    call expect_refused("NaN")
    call ikra_program_free(program)
    call ikra_builder_free(builder)
  end subroutine

  subroutine test_files_and_lines()
    type(ikra_array) :: array
    character(20) :: line
    integer :: unit, y(2)
    call start("{steps: [{map: 5 + i, shape: 2, index: i, type: i32, into: y}, {print: 'a line'}], " // &
               "outputs: {y: {file: y.npy}}}")
    open(newunit=unit, status="scratch")
    call ikra_run_print_to(run, unit)
    call ikra_run_execute(run)
    rewind(unit)
    read(unit, "(a)") line
    close(unit)
    call expect(line == "a line", line)

    call ikra_run_save(run)
    call ikra_array_load("y.npy", array)
    call ikra_array_read(array, y)
    call expect(all(y == [5, 6]), "a file")
    call ikra_array_save(array, "y.png", colormap="mauve", error=error)
    call expect_refused("mauve")
    call ikra_array_free(array)
  end subroutine
end program
