! What the module uses of <ikra/ikra.h>, as it is declared there.
module ikra_c_api
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: c_context_options
    integer(c_size_t) :: size = 0
    type(c_ptr) :: device = c_null_ptr
    type(c_ptr) :: arch = c_null_ptr
    type(c_ptr) :: sizes_file = c_null_ptr
    integer(c_size_t) :: memory_limit = 0
    integer(c_size_t) :: cache_limit = 0
    integer(c_int) :: gpu_load = 0
    integer(c_int) :: threads = 0
    logical(c_bool) :: no_cache = .false.
    type(c_ptr) :: transport = c_null_ptr
  end type

  type, bind(c) :: c_save_options
    integer(c_size_t) :: size = 0
    type(c_ptr) :: colormap = c_null_ptr
    real(c_double) :: low = 0
    real(c_double) :: high = 0
  end type

  type, bind(c) :: c_program_options
    integer(c_size_t) :: size = 0
    integer(c_int) :: math = 0
    logical(c_bool) :: no_fuse = .false.
    integer(c_int64_t) :: passes_per_trip = 0
    logical(c_bool) :: host_loops = .false.
    integer(c_int64_t) :: line_info = 0
    integer(c_int64_t) :: traps = 0
  end type

  integer, parameter :: C_TRAP_NAN = 1

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function

    type(c_ptr) function c_version() bind(c, name="ikra_version")
      import
    end function

    subroutine c_text_free(text) bind(c, name="ikra_text_free")
      import
      type(c_ptr), value :: text
    end subroutine

    type(c_ptr) function c_error_message(error) bind(c, name="ikra_error_message")
      import
      type(c_ptr), value :: error
    end function

    type(c_ptr) function c_error_report(error) bind(c, name="ikra_error_report")
      import
      type(c_ptr), value :: error
    end function

    integer(c_int) function c_error_line(error) bind(c, name="ikra_error_line")
      import
      type(c_ptr), value :: error
    end function

    integer(c_int) function c_error_column(error) bind(c, name="ikra_error_column")
      import
      type(c_ptr), value :: error
    end function

    subroutine c_error_free(error) bind(c, name="ikra_error_free")
      import
      type(c_ptr), value :: error
    end subroutine

    integer(c_int) function c_context_new(options, context, error) bind(c, name="ikra_context_new")
      import
      type(c_context_options), intent(in) :: options
      type(c_ptr), intent(inout) :: context, error
    end function

    subroutine c_context_free(context) bind(c, name="ikra_context_free")
      import
      type(c_ptr), value :: context
    end subroutine

    logical(c_bool) function c_context_is_gpu(context) bind(c, name="ikra_context_is_gpu")
      import
      type(c_ptr), value :: context
    end function

    type(c_ptr) function c_context_device_name(context) bind(c, name="ikra_context_device_name")
      import
      type(c_ptr), value :: context
    end function

    type(c_ptr) function c_context_warning(context, index) bind(c, name="ikra_context_warning")
      import
      type(c_ptr), value :: context
      integer(c_int), value :: index
    end function

    subroutine c_context_release_memory(context) bind(c, name="ikra_context_release_memory")
      import
      type(c_ptr), value :: context
    end subroutine

    integer(c_int) function c_array_copy(type, rank, shape, data, array, error) bind(c, name="ikra_array_copy")
      import
      integer(c_int), value :: type, rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_ptr), value :: data
      type(c_ptr), intent(inout) :: array, error
    end function

    integer(c_int) function c_array_borrow(context, type, rank, shape, data, release, owner, array, error) &
        bind(c, name="ikra_array_borrow")
      import
      type(c_ptr), value :: context, data, owner
      integer(c_int), value :: type, rank
      integer(c_int64_t), intent(in) :: shape(*)
      type(c_funptr), value :: release
      type(c_ptr), intent(inout) :: array, error
    end function

    integer(c_int) function c_array_borrow_strided(context, type, rank, shape, strides, data, release, owner, array, &
        error) &
        bind(c, name="ikra_array_borrow_strided")
      import
      type(c_ptr), value :: context, data, owner
      integer(c_int), value :: type, rank
      integer(c_int64_t), intent(in) :: shape(*), strides(*)
      type(c_funptr), value :: release
      type(c_ptr), intent(inout) :: array, error
    end function

    integer(c_int) function c_array_zip(fields, count, array, error) bind(c, name="ikra_array_zip")
      import
      type(c_ptr), intent(in) :: fields(*)
      integer(c_int), value :: count
      type(c_ptr), intent(inout) :: array, error
    end function

    integer(c_int) function c_array_record(name, names, fields, count, array, error) bind(c, name="ikra_array_record")
      import
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(in) :: names(*), fields(*)
      integer(c_int), value :: count
      type(c_ptr), intent(inout) :: array, error
    end function

    integer(c_int) function c_array_to_device(array, context, moved, error) bind(c, name="ikra_array_to_device")
      import
      type(c_ptr), value :: array, context
      type(c_ptr), intent(inout) :: moved, error
    end function

    integer(c_int) function c_array_to_host(array, moved, error) bind(c, name="ikra_array_to_host")
      import
      type(c_ptr), value :: array
      type(c_ptr), intent(inout) :: moved, error
    end function

    integer(c_int) function c_array_read(array, data, bytes, error) bind(c, name="ikra_array_read")
      import
      type(c_ptr), value :: array, data
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_array_load(path, array, error) bind(c, name="ikra_array_load")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(inout) :: array, error
    end function

    integer(c_int) function c_array_save(array, path, options, error) bind(c, name="ikra_array_save")
      import
      type(c_ptr), value :: array
      character(kind=c_char), intent(in) :: path(*)
      type(c_save_options), intent(in) :: options
      type(c_ptr), intent(inout) :: error
    end function

    subroutine c_array_free(array) bind(c, name="ikra_array_free")
      import
      type(c_ptr), value :: array
    end subroutine

    integer(c_int) function c_array_type(array) bind(c, name="ikra_array_type")
      import
      type(c_ptr), value :: array
    end function

    integer(c_int) function c_array_rank(array) bind(c, name="ikra_array_rank")
      import
      type(c_ptr), value :: array
    end function

    type(c_ptr) function c_array_shape(array) bind(c, name="ikra_array_shape")
      import
      type(c_ptr), value :: array
    end function

    type(c_ptr) function c_array_data(array) bind(c, name="ikra_array_data")
      import
      type(c_ptr), value :: array
    end function

    logical(c_bool) function c_array_on_device(array) bind(c, name="ikra_array_on_device")
      import
      type(c_ptr), value :: array
    end function

    type(c_ptr) function c_array_field(array, index) bind(c, name="ikra_array_field")
      import
      type(c_ptr), value :: array
      integer(c_int), value :: index
    end function

    type(c_ptr) function c_array_field_named(array, name) bind(c, name="ikra_array_field_named")
      import
      type(c_ptr), value :: array
      character(kind=c_char), intent(in) :: name(*)
    end function

    integer(c_int) function c_builder_load(path, builder, error) bind(c, name="ikra_builder_load")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(c_ptr), intent(inout) :: builder, error
    end function

    integer(c_int) function c_builder_parse(name, text, builder, error) bind(c, name="ikra_builder_parse")
      import
      character(kind=c_char), intent(in) :: name(*), text(*)
      type(c_ptr), intent(inout) :: builder, error
    end function

    subroutine c_builder_free(builder) bind(c, name="ikra_builder_free")
      import
      type(c_ptr), value :: builder
    end subroutine

    integer(c_int) function c_builder_set(builder, name, value, error) bind(c, name="ikra_builder_set")
      import
      type(c_ptr), value :: builder
      character(kind=c_char), intent(in) :: name(*), value(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_builder_input_like(builder, input, model, error) bind(c, name="ikra_builder_input_like")
      import
      type(c_ptr), value :: builder, model
      character(kind=c_char), intent(in) :: input(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_builder_input_file(builder, input, path, error) bind(c, name="ikra_builder_input_file")
      import
      type(c_ptr), value :: builder
      character(kind=c_char), intent(in) :: input(*), path(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_builder_output(builder, name, error) bind(c, name="ikra_builder_output")
      import
      type(c_ptr), value :: builder
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_builder_output_file(builder, output, path, error) &
        bind(c, name="ikra_builder_output_file")
      import
      type(c_ptr), value :: builder
      character(kind=c_char), intent(in) :: output(*), path(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_program_compile(context, builder, options, program, error) &
        bind(c, name="ikra_program_compile")
      import
      type(c_ptr), value :: context, builder
      type(c_program_options), intent(in) :: options
      type(c_ptr), intent(inout) :: program, error
    end function

    subroutine c_program_free(program) bind(c, name="ikra_program_free")
      import
      type(c_ptr), value :: program
    end subroutine

    type(c_ptr) function c_program_warning(program, index) bind(c, name="ikra_program_warning")
      import
      type(c_ptr), value :: program
      integer(c_int), value :: index
    end function

    integer(c_int) function c_program_describe(program, what, text, error) bind(c, name="ikra_program_describe")
      import
      type(c_ptr), value :: program
      integer(c_int), value :: what
      type(c_ptr), intent(inout) :: text, error
    end function

    integer(c_int) function c_run_new(program, run, error) bind(c, name="ikra_run_new")
      import
      type(c_ptr), value :: program
      type(c_ptr), intent(inout) :: run, error
    end function

    subroutine c_run_free(run) bind(c, name="ikra_run_free")
      import
      type(c_ptr), value :: run
    end subroutine

    integer(c_int) function c_run_bind(run, input, array, error) bind(c, name="ikra_run_bind")
      import
      type(c_ptr), value :: run, array
      character(kind=c_char), intent(in) :: input(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_bind_part(run, input, rows, error) bind(c, name="ikra_run_bind_part")
      import
      type(c_ptr), value :: run, rows
      character(kind=c_char), intent(in) :: input(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_bind_output(run, output, array, error) bind(c, name="ikra_run_bind_output")
      import
      type(c_ptr), value :: run, array
      character(kind=c_char), intent(in) :: output(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_output_shape(run, output, shape, error) bind(c, name="ikra_run_output_shape")
      import
      type(c_ptr), value :: run
      character(kind=c_char), intent(in) :: output(*)
      integer(c_int64_t), intent(inout) :: shape(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_set_int(run, name, value, error) bind(c, name="ikra_run_set_int")
      import
      type(c_ptr), value :: run
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int64_t), value :: value
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_set_float(run, name, value, error) bind(c, name="ikra_run_set_float")
      import
      type(c_ptr), value :: run
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: value
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_set_complex(run, name, real, imaginary, error) bind(c, name="ikra_run_set_complex")
      import
      type(c_ptr), value :: run
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), value :: real, imaginary
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_unset(run, name, error) bind(c, name="ikra_run_unset")
      import
      type(c_ptr), value :: run
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_reset(run, error) bind(c, name="ikra_run_reset")
      import
      type(c_ptr), value :: run
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_start(run, stream, error) bind(c, name="ikra_run_start")
      import
      type(c_ptr), value :: run, stream
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_wait(run, error) bind(c, name="ikra_run_wait")
      import
      type(c_ptr), value :: run
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_execute(run, error) bind(c, name="ikra_run_execute")
      import
      type(c_ptr), value :: run
      type(c_ptr), intent(inout) :: error
    end function

    logical(c_bool) function c_run_cancel(run) bind(c, name="ikra_run_cancel")
      import
      type(c_ptr), value :: run
    end function

    logical(c_bool) function c_run_progress(run, passes, most_passes) bind(c, name="ikra_run_progress")
      import
      type(c_ptr), value :: run
      integer(c_int64_t), intent(inout) :: passes, most_passes
    end function

    integer(c_int) function c_run_result(run, name, array, error) bind(c, name="ikra_run_result")
      import
      type(c_ptr), value :: run
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: array, error
    end function

    integer(c_int) function c_run_result_part(run, name, rows, first_row, error) bind(c, name="ikra_run_result_part")
      import
      type(c_ptr), value :: run
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(inout) :: rows, error
      integer(c_int64_t), intent(inout) :: first_row
    end function

    integer(c_int) function c_run_on_print(run, callback, context, error) bind(c, name="ikra_run_on_print")
      import
      type(c_ptr), value :: run, context
      type(c_funptr), value :: callback
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_resume(run, resumes, error) bind(c, name="ikra_run_resume")
      import
      type(c_ptr), value :: run
      logical(c_bool), value :: resumes
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_save(run, error) bind(c, name="ikra_run_save")
      import
      type(c_ptr), value :: run
      type(c_ptr), intent(inout) :: error
    end function

    integer(c_int) function c_run_feed_back(run, error) bind(c, name="ikra_run_feed_back")
      import
      type(c_ptr), value :: run
      type(c_ptr), intent(inout) :: error
    end function
  end interface
end module
