# Defines ikra_llvm and ikra_libraries, and finds libdevice.

# llvm-config is asked directly, since LLVM's CMake package insists on libraries that nothing here needs.
find_program(IKRA_LLVM_CONFIG NAMES llvm-config-22 llvm-config-21 llvm-config-20 llvm-config-19 llvm-config
             DOC "The llvm-config of the LLVM to build with, 19 or later")
if(NOT IKRA_LLVM_CONFIG)
  message(FATAL_ERROR "LLVM 19 or later was not found. tools/install-packages installs what the build needs.")
endif()

function(ask_llvm result)
  execute_process(COMMAND "${IKRA_LLVM_CONFIG}" ${ARGN} OUTPUT_VARIABLE answer OUTPUT_STRIP_TRAILING_WHITESPACE
                  COMMAND_ERROR_IS_FATAL ANY)
  separate_arguments(answer UNIX_COMMAND "${answer}")
  set(${result} "${answer}" PARENT_SCOPE)
endfunction()

ask_llvm(llvm_version --version)
if(llvm_version VERSION_LESS 19)
  message(FATAL_ERROR "${IKRA_LLVM_CONFIG} is LLVM ${llvm_version}, but 19 or later is needed. "
                      "tools/install-packages installs what the build needs.")
endif()
message(STATUS "LLVM ${llvm_version}")
ask_llvm(llvm_includes --includedir)
set(llvm_components nvptx native passes orcjit linker bitreader)

function(need_library result name)
  set(file "${name}")
  set(variable "IKRA_LIBRARY_${name}")
  if(IKRA_STATIC)
    set(file "lib${name}.a")
    set(variable "IKRA_STATIC_LIBRARY_${name}")
  endif()
  find_library(${variable} "${file}")
  if(NOT ${variable})
    message(FATAL_ERROR "The library ${file} was not found. tools/install-packages installs what the build needs.")
  endif()
  list(APPEND ${result} "${${variable}}")
  set(${result} "${${result}}" PARENT_SCOPE)
endfunction()

add_library(ikra_llvm INTERFACE)
target_include_directories(ikra_llvm SYSTEM INTERFACE ${llvm_includes})
if(IKRA_STATIC)
  ask_llvm(llvm_libraries --link-static --libfiles ${llvm_components})
  need_library(llvm_libraries z)
  need_library(llvm_libraries zstd)
  list(APPEND llvm_libraries -l:libstdc++.a)
  target_link_options(ikra_llvm INTERFACE -static-libgcc LINKER:--gc-sections,--as-needed,--exclude-libs,ALL)
else()
  ask_llvm(llvm_libraries --libfiles ${llvm_components})
endif()
find_package(Threads REQUIRED)
target_link_libraries(ikra_llvm INTERFACE ${llvm_libraries} Threads::Threads ${CMAKE_DL_LIBS} m)

foreach(name IN ITEMS yaml png z md)
  need_library(other_libraries ${name})
endforeach()
add_library(ikra_libraries INTERFACE)
target_link_libraries(ikra_libraries INTERFACE ${other_libraries} m)

set(IKRA_CUDA_ROOTS ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX /usr/local/cuda /opt/cuda /usr/lib/nvidia-cuda-toolkit
                    /usr/lib/cuda)
option(IKRA_EMBED_LIBDEVICE "Embed NVIDIA's libdevice if it is found" ON)
find_file(IKRA_LIBDEVICE libdevice.10.bc PATHS ${IKRA_CUDA_ROOTS} PATH_SUFFIXES nvvm/libdevice libdevice NO_DEFAULT_PATH)
if(IKRA_LIBDEVICE AND IKRA_EMBED_LIBDEVICE)
  message(STATUS "Embedding ${IKRA_LIBDEVICE}")
else()
  message(STATUS "libdevice is not embedded, and will be looked for at run time")
endif()
