! Heat drifts and spreads over a plate, which stays on the device from step to step.
! The array is u(nx, ny) here, so the spec has it as [ny, nx], and u(i - 1, j) is u[0, -1].
program plate
  use, intrinsic :: iso_fortran_env, only: real64
  use ikra
  implicit none

  integer, parameter :: nx = 48, ny = 32
  character(*), parameter :: spec(*) = [character(100) :: &
    "params: {drift: 0.0}", &
    "inputs: {u: {type: f64, shape: [ny, nx]}}", &
    "steps:", &
    "  - stencil: (u[0, -1] + u[0, 1] + u[-1, 0] + u[1, 0]) / 8 + u / 2 + drift * (u[0, -1] - u)", &
    "    over: u", &
    "    border: wrap", &
    "    into: u", &
    "  - {reduce: u, op: max, into: hottest}", &
    "outputs: [u, hottest]"]

  type(ikra_context) :: context
  type(ikra_builder) :: builder
  type(ikra_program) :: program
  type(ikra_run) :: run
  real(real64) :: u(nx, ny), hottest
  integer :: step

  ! With no `error` argument, a failure prints its report and stops.
  call ikra_context_new(context)
  call ikra_builder_parse("plate", spec, builder)
  call ikra_program_compile(context, builder, program)
  call ikra_run_new(program, run)

  u = 0
  u(10, 20) = 1000
  call ikra_run_bind(run, "u", u)
  call ikra_run_set(run, "drift", 0.25_real64)
  do step = 1, 40
    if (step > 1) call ikra_run_feed_back(run)
    call ikra_run_execute(run)
  end do
  call ikra_run_read(run, "u", u)
  call ikra_run_read(run, "hottest", hottest)
  print "('hottest: ', f0.6, ' at ', i0, ' ', i0)", hottest, maxloc(u)

  call ikra_run_free(run)
  call ikra_program_free(program)
  call ikra_builder_free(builder)
  call ikra_context_free(context)
end program
