! Contexts, builders and programs.
module ikra_programs
  use ikra_calls
  implicit none
  private
  public :: ikra_version, ikra_context_new, ikra_context_free, ikra_context_is_gpu, ikra_context_device_name
  public :: ikra_context_warning, ikra_context_release_memory
  public :: ikra_builder_load, ikra_builder_parse, ikra_builder_free, ikra_builder_set, ikra_builder_input_like
  public :: ikra_builder_input_file, ikra_builder_output, ikra_builder_output_file
  public :: ikra_program_compile, ikra_program_free, ikra_program_warning, ikra_program_describe

  interface ikra_builder_parse
    module procedure parse_text, parse_lines
  end interface

contains

  function ikra_version() result(text)
    character(:), allocatable :: text
    call copy_from_c(c_version(), text)
  end function

  ! --- Contexts

  subroutine ikra_context_new(context, device, arch, sizes_file, memory_limit, cache_limit, gpu_load, threads, &
                              no_cache, transport, error)
    type(ikra_context), intent(out) :: context
    character(*), intent(in), optional :: device, arch, sizes_file
    integer(c_int64_t), intent(in), optional :: memory_limit, cache_limit
    integer, intent(in), optional :: gpu_load, threads
    logical, intent(in), optional :: no_cache
    type(c_ptr), intent(in), optional :: transport
    type(ikra_error), intent(out), optional :: error
    character(:, c_char), allocatable, target :: device_copy, arch_copy, sizes_file_copy
    type(c_context_options) :: options
    type(c_ptr) :: failure
    integer(c_int) :: status
    options%size = c_sizeof(options)
    call point_to(device, device_copy, options%device)
    call point_to(arch, arch_copy, options%arch)
    call point_to(sizes_file, sizes_file_copy, options%sizes_file)
    if (present(memory_limit)) options%memory_limit = int(memory_limit, c_size_t)
    if (present(cache_limit)) options%cache_limit = int(cache_limit, c_size_t)
    if (present(gpu_load)) options%gpu_load = int(gpu_load, c_int)
    if (present(threads)) options%threads = int(threads, c_int)
    if (present(no_cache)) options%no_cache = logical(no_cache, c_bool)
    if (present(transport)) options%transport = transport
    status = c_context_new(options, context%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_context_free(context)
    type(ikra_context), intent(inout) :: context
    call c_context_free(context%handle)
    context%handle = c_null_ptr
  end subroutine

  logical function ikra_context_is_gpu(context)
    type(ikra_context), intent(in) :: context
    ikra_context_is_gpu = c_context_is_gpu(context%handle)
  end function

  function ikra_context_device_name(context) result(text)
    type(ikra_context), intent(in) :: context
    character(:), allocatable :: text
    call copy_from_c(c_context_device_name(context%handle), text)
  end function

  ! Counted from 1; empty past the last.
  function ikra_context_warning(context, index) result(text)
    type(ikra_context), intent(in) :: context
    integer, intent(in) :: index
    character(:), allocatable :: text
    call copy_from_c(c_context_warning(context%handle, int(index - 1, c_int)), text)
  end function

  subroutine ikra_context_release_memory(context)
    type(ikra_context), intent(in) :: context
    call c_context_release_memory(context%handle)
  end subroutine

  ! --- Builders

  subroutine ikra_builder_load(path, builder, error)
    character(*), intent(in) :: path
    type(ikra_builder), intent(out) :: builder
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_builder_load(to_c(path), builder%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine parse_text(name, text, builder, error)
    character(*), intent(in) :: name, text
    type(ikra_builder), intent(out) :: builder
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_builder_parse(to_c(name), to_c(text), builder%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine parse_lines(name, text, builder, error)
    character(*), intent(in) :: name, text(:)
    type(ikra_builder), intent(out) :: builder
    type(ikra_error), intent(out), optional :: error
    character(:), allocatable :: joined
    integer :: line
    joined = ""
    do line = 1, size(text)
      joined = joined // trim(text(line)) // c_new_line
    end do
    call parse_text(name, joined, builder, error)
  end subroutine

  subroutine ikra_builder_free(builder)
    type(ikra_builder), intent(inout) :: builder
    call c_builder_free(builder%handle)
    builder%handle = c_null_ptr
  end subroutine

  subroutine ikra_builder_set(builder, name, value, error)
    type(ikra_builder), intent(in) :: builder
    character(*), intent(in) :: name, value
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_builder_set(builder%handle, to_c(name), to_c(value), failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_builder_input_like(builder, input, model, error)
    type(ikra_builder), intent(in) :: builder
    character(*), intent(in) :: input
    type(ikra_array), intent(in) :: model
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_builder_input_like(builder%handle, to_c(input), model%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_builder_input_file(builder, input, path, error)
    type(ikra_builder), intent(in) :: builder
    character(*), intent(in) :: input, path
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_builder_input_file(builder%handle, to_c(input), to_c(path), failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_builder_output(builder, name, error)
    type(ikra_builder), intent(in) :: builder
    character(*), intent(in) :: name
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_builder_output(builder%handle, to_c(name), failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_builder_output_file(builder, output, path, error)
    type(ikra_builder), intent(in) :: builder
    character(*), intent(in) :: output, path
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: failure
    integer(c_int) :: status
    status = c_builder_output_file(builder%handle, to_c(output), to_c(path), failure)
    call conclude(status, failure, error)
  end subroutine

  ! --- Programs

  subroutine ikra_program_compile(context, builder, program, math, no_fuse, passes_per_trip, host_loops, line_info, &
                                  trap_nan, error)
    type(ikra_context), intent(in) :: context
    type(ikra_builder), intent(in) :: builder
    type(ikra_program), intent(out) :: program
    integer(c_int), intent(in), optional :: math
    integer, intent(in), optional :: passes_per_trip
    logical, intent(in), optional :: no_fuse, host_loops, line_info, trap_nan
    type(ikra_error), intent(out), optional :: error
    type(c_program_options) :: options
    type(c_ptr) :: failure
    integer(c_int) :: status
    options%size = c_sizeof(options)
    if (present(math)) options%math = math
    if (present(no_fuse)) options%no_fuse = logical(no_fuse, c_bool)
    if (present(passes_per_trip)) options%passes_per_trip = passes_per_trip
    if (present(host_loops)) options%host_loops = logical(host_loops, c_bool)
    if (present(line_info)) options%line_info = merge(1, 0, line_info)
    if (present(trap_nan)) options%traps = merge(C_TRAP_NAN, 0, trap_nan)
    status = c_program_compile(context%handle, builder%handle, options, program%handle, failure)
    call conclude(status, failure, error)
  end subroutine

  subroutine ikra_program_free(program)
    type(ikra_program), intent(inout) :: program
    call c_program_free(program%handle)
    program%handle = c_null_ptr
  end subroutine

  ! Counted from 1; empty past the last.
  function ikra_program_warning(program, index) result(text)
    type(ikra_program), intent(in) :: program
    integer, intent(in) :: index
    character(:), allocatable :: text
    call copy_from_c(c_program_warning(program%handle, int(index - 1, c_int)), text)
  end function

  subroutine ikra_program_describe(program, what, text, error)
    type(ikra_program), intent(in) :: program
    integer(c_int), intent(in) :: what
    character(:), allocatable, intent(out) :: text
    type(ikra_error), intent(out), optional :: error
    type(c_ptr) :: given, failure
    integer(c_int) :: status
    given = c_null_ptr
    status = c_program_describe(program%handle, what, given, failure)
    call copy_from_c(given, text)
    call c_text_free(given)
    call conclude(status, failure, error)
  end subroutine
end module
