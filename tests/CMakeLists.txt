set(lib "${PROJECT_SOURCE_DIR}/lib")

# Never sanitized: its fibers switch stacks behind the sanitizers' backs.
if(NOT IKRA_STATIC)
  add_library(simulated_cuda MODULE simulator/driver.c simulator/machine.c
              "${lib}/device/cpu/objects.c" "${lib}/llvm_setup/llvm_setup.c" "${lib}/support/error.c")
  target_include_directories(simulated_cuda PRIVATE "${lib}")
  target_link_libraries(simulated_cuda PRIVATE ikra_llvm)
endif()
