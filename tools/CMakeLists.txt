file(GLOB tool_sources CONFIGURE_DEPENDS ikra-jit/*.c)
add_executable(ikra-jit ${tool_sources})
if(IKRA_SELF_CONTAINED AND IKRA_INSTALL AND NOT IKRA_STATIC)
  target_link_libraries(ikra-jit PRIVATE ikra::shared Threads::Threads ${CMAKE_DL_LIBS})
else()
  target_link_libraries(ikra-jit PRIVATE ikra::ikra Threads::Threads ${CMAKE_DL_LIBS})
endif()

# The tool's help names an example, which it looks for where an installation has them.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/ikra-jit")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/ir-specs" "${PROJECT_BINARY_DIR}/share/ikra-jit/ir-specs" RESULT unused SYMBOLIC)

# The one part that needs MPI. The tool loads it only for --distributed.
if(IKRA_MPI)
  find_package(MPI COMPONENTS C QUIET)
endif()
if(IKRA_MPI AND MPI_C_FOUND)
  add_library(ikra-mpi MODULE mpi/module.c)
  target_include_directories(ikra-mpi PRIVATE "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(ikra-mpi PRIVATE MPI::MPI_C)
  add_dependencies(ikra-jit ikra-mpi)
else()
  message(STATUS "Without MPI, the tool has no --distributed")
endif()

if(is_top_level)
  add_executable(ikra-overheads bench/overheads.c)
  target_link_libraries(ikra-overheads PRIVATE ikra::ikra ${CMAKE_DL_LIBS})
  # bench/cpu.py builds these itself, with OpenMP. Here they only get the warnings and the linter.
  add_library(ikra-cpu-peers OBJECT bench/cpu_peers.c)
  target_compile_options(ikra-cpu-peers PRIVATE -Wno-unknown-pragmas)
endif()
