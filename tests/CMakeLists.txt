find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(CHECK QUIET check)
endif()
find_path(IKRA_DLPACK_HEADERS dlpack/dlpack.h)
if(NOT CHECK_FOUND OR NOT IKRA_DLPACK_HEADERS)
  message(STATUS "Check or DLPack was not found, so the tests are not built")
  return()
endif()

set(lib "${PROJECT_SOURCE_DIR}/lib")
file(GLOB test_sources CONFIGURE_DEPENDS main.c common/*.c properties/*.c */*_test.c)
add_executable(ikra-tests ${test_sources})
target_include_directories(ikra-tests PRIVATE .)
if(IKRA_STATIC)
  list(TRANSFORM CHECK_STATIC_LIBRARIES REPLACE "^(check_pic|check|subunit)$" "-l:lib\\1.a" OUTPUT_VARIABLE CHECK_LIBRARIES)
endif()
target_link_libraries(ikra-tests PRIVATE ikra_objects ${CHECK_LIBRARIES})

# A static LLVM's allocations would be wrapped too, and it cannot survive a failure.
if(NOT IKRA_STATIC)
  set_source_files_properties(api/allocations_test.c PROPERTIES COMPILE_DEFINITIONS ALLOCATIONS_ARE_WRAPPED)
  target_link_options(ikra-tests PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=posix_memalign)
endif()
target_compile_definitions(ikra-tests PRIVATE IS_SANITIZED=$<OR:$<BOOL:${IKRA_SANITIZE}>,$<BOOL:${IKRA_SANITIZE_THREADS}>>)

find_path(IKRA_CUDA_HEADERS cuda.h PATHS ${IKRA_CUDA_ROOTS} PATH_SUFFIXES include)
find_program(IKRA_PTXAS ptxas PATHS ${IKRA_CUDA_ROOTS} PATH_SUFFIXES bin)
if(IKRA_CUDA_HEADERS)
  target_include_directories(ikra-tests SYSTEM PRIVATE "${IKRA_CUDA_HEADERS}")
endif()

set(cpu IKRA_TEST_DEVICE=cpu)
set(gpu IKRA_TEST_DEVICE=cuda)
set(host IKRA_TEST_DEVICE=cpu)
if(IKRA_PTXAS)
  list(APPEND host "IKRA_TEST_PTXAS=${IKRA_PTXAS}")
endif()

# A test exits with 77 where it cannot run, as those for a real GPU do without one.
function(add_ikra_test name environment)
  add_test(NAME ${name} COMMAND ${ARGN} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 900)
endfunction()

function(add_suites device)
  foreach(suite IN LISTS ARGN)
    add_ikra_test(${device}.${suite} "${${device}}" ikra-tests ${suite})
  endforeach()
endfunction()

set(on_every_device effects cases folds orders courses stencils trips simulations sections operations divisions onto contractions ffts runtime loops api procedures records buffers strides complex threads allocations cache
                    streaming ranks host mapping)
add_suites(cpu ${on_every_device} endurance saving)
add_suites(gpu ${on_every_device} driver_occupancy large endurance streams)
add_suites(host assembly occupancy declarations verifiers)
add_ikra_test(streamed.cases "${cpu};IKRA_TEST_SLABS=5" ikra-tests cases)

# Open MPI leaks, and refuses root and more ranks than cores unless told otherwise.
set(open_mpi ASAN_OPTIONS=detect_leaks=0 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
             OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe)
if(TARGET ikra-mpi AND MPIEXEC_EXECUTABLE)
  add_ikra_test(mpi.cases "${cpu};${open_mpi};IKRA_TEST_MPI=$<TARGET_FILE:ikra-mpi>"
                "${MPIEXEC_EXECUTABLE}" -n 3 $<TARGET_FILE:ikra-tests> cases)
  set_tests_properties(mpi.cases PROPERTIES PROCESSORS 2)
else()
  add_ikra_test(mpi.cases "" sh -c "echo 'skipped: MPI is not installed' && exit 77")
endif()

# The simulator loads code with the shared LLVM, which a static build does not have. It is never sanitized, since
# its fibers switch stacks behind the sanitizers' backs.
if(NOT IKRA_STATIC)
  add_library(simulated_cuda MODULE simulator/driver.c simulator/estimates.c simulator/machine.c simulator/matrices.c
              simulator/streams.c "${lib}/device/cpu/objects.c" "${lib}/llvm_setup/llvm_setup.c" "${lib}/support/error.c")
  target_include_directories(simulated_cuda PRIVATE "${lib}")
  target_link_libraries(simulated_cuda PRIVATE ikra_llvm m)
  set(simulated IKRA_TEST_DEVICE=cuda "IKRA_CUDA_DRIVER=$<TARGET_FILE:simulated_cuda>")
  add_suites(simulated ${on_every_device} traffic failures sizer driver streams)
endif()

if(EXISTS "${IKRA_CUDA_HEADERS}/nvtx3/nvToolsExt.h" AND NOT IKRA_STATIC)
  add_library(simulated_profiler MODULE simulator/profiler.c)
  target_include_directories(simulated_profiler SYSTEM PRIVATE "${IKRA_CUDA_HEADERS}")
endif()

# Debian's NumPy and Pillow belong to the system's Python.
find_program(IKRA_PYTHON python3 HINTS /usr/bin)
set(tool "IKRA_TEST_TOOL=$<TARGET_FILE:ikra-jit>" PYTHONDONTWRITEBYTECODE=1)
if(IKRA_PTXAS)
  list(APPEND tool "IKRA_TEST_PTXAS=${IKRA_PTXAS}")
endif()
if(TARGET simulated_cuda)
  list(APPEND tool "IKRA_TEST_SIMULATOR=$<TARGET_FILE:simulated_cuda>")
endif()
# Python can load a sanitized module only if the sanitizer's library came first, and it leaks.
set(python_package "PYTHONPATH=${PROJECT_BINARY_DIR}/python" PYTHONDONTWRITEBYTECODE=1)
if(IKRA_SANITIZE)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=libasan.so OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND python_package "LD_PRELOAD=${asan}" ASAN_OPTIONS=detect_leaks=0:malloc_context_size=2)
  list(APPEND tool "IKRA_TEST_PRELOAD=${asan}")
endif()
if(TARGET ikra-python)
  foreach(device cpu gpu simulated)
    if(${device})
      add_ikra_test(${device}.python "${${device}};${python_package}" "${IKRA_PYTHON}" tests/python)
    endif()
  endforeach()
endif()

execute_process(COMMAND "${IKRA_PYTHON}" -c "import numpy, PIL, yaml, jsonschema, pandas, h5py, netCDF4" RESULT_VARIABLE python_lacks ERROR_QUIET)
file(GLOB tool_tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/tool" tool/test_*.py)
list(TRANSFORM tool_tests REPLACE "^test_(.*)\\.py$" "\\1" OUTPUT_VARIABLE tool_suites)
foreach(suite IN LISTS tool_suites)
  add_ikra_test(tool.${suite} "${tool}" "${IKRA_PYTHON}" -m unittest discover -s tests/tool -p test_${suite}.py)
  if(python_lacks)
    set_tests_properties(tool.${suite} PROPERTIES DISABLED ON)
  endif()
endforeach()

# Fused or not, streamed or on ranks, the cases need much of the same code, and compiling it is most of their time.
foreach(suite IN ITEMS cpu.cases simulated.cases streamed.cases mpi.cases)
  if(TEST ${suite})
    set_property(TEST ${suite} APPEND PROPERTY ENVIRONMENT IKRA_TEST_CACHE=1 "IKRA_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
  endif()
endforeach()
set_tests_properties(mpi.cases PROPERTIES DEPENDS streamed.cases)

# The longest start first, so that none is left to run alone.
set_tests_properties(host.assembly streamed.cases tool.agreement PROPERTIES COST 100)

# These compile the same programs as other suites do, so the sanitizers would add only time.
if(IKRA_SANITIZE)
  set_tests_properties(mpi.cases streamed.cases host.assembly tool.structure PROPERTIES DISABLED ON)
  set_property(TEST tool.agreement APPEND PROPERTY ENVIRONMENT IKRA_TEST_ROUNDS=20)
endif()

if(IKRA_INSTALL AND IKRA_SELF_CONTAINED)
  add_ikra_test(package "IKRA_TEST_BUILD=${PROJECT_BINARY_DIR};PYTHONDONTWRITEBYTECODE=1" "${IKRA_PYTHON}" -m unittest discover -s tests/package)
endif()
