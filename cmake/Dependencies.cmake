# Defines ikra_llvm and ikra_libraries, which executables link, and ikra_archives, which libikra.so takes in if it is
# self-contained. Finds libdevice.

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

set(other_names yaml png z md)
find_package(Threads REQUIRED)
set(system_libraries Threads::Threads ${CMAKE_DL_LIBS} m)

# Gives all the files, or else the name of one that is missing.
function(find_libraries result missing suffix)
  foreach(name IN LISTS ARGN)
    find_library(IKRA_LIBRARY_${name}${suffix} "lib${name}${suffix}")
    list(APPEND ${result} "${IKRA_LIBRARY_${name}${suffix}}")
    if(NOT IKRA_LIBRARY_${name}${suffix})
      set(${missing} "lib${name}${suffix}" PARENT_SCOPE)
    endif()
  endforeach()
  set(${result} "${${result}}" PARENT_SCOPE)
endfunction()

# A file that the compiler finds by itself.
function(ask_compiler result name)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" -print-file-name=${name} OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(${result} "${path}" PARENT_SCOPE)
endfunction()

execute_process(COMMAND "${IKRA_LLVM_CONFIG}" --link-static --libfiles ${llvm_components} ERROR_QUIET
                OUTPUT_VARIABLE archives RESULT_VARIABLE failed)
separate_arguments(archives UNIX_COMMAND "${archives}")
set(missing_archive)
if(failed)
  set(missing_archive "LLVM's static libraries")
endif()
find_libraries(archives missing_archive .a ${other_names} zstd)
add_library(ikra_archives INTERFACE)
if(NOT missing_archive)
  target_link_libraries(ikra_archives INTERFACE ${archives} -l:libstdc++.a ${system_libraries})
  target_link_options(ikra_archives INTERFACE -static-libgcc LINKER:--gc-sections,--as-needed,--exclude-libs,ALL)
endif()
if(IKRA_SELF_CONTAINED AND missing_archive)
  message(STATUS "Without ${missing_archive}, libikra.so is not self-contained")
endif()
if(missing_archive OR sanitizers)
  set(IKRA_SELF_CONTAINED OFF)
endif()

ask_llvm(llvm_libraries --libfiles ${llvm_components})
set(other_libraries)
set(missing)
find_libraries(other_libraries missing .so ${other_names})
if(IKRA_STATIC AND missing_archive)
  set(missing "${missing_archive}")
endif()
if(missing)
  message(FATAL_ERROR "${missing} was not found. tools/install-packages installs what the build needs.")
endif()

add_library(ikra_llvm INTERFACE)
add_library(ikra_libraries INTERFACE)
target_include_directories(ikra_llvm SYSTEM INTERFACE ${llvm_includes})
if(IKRA_STATIC)
  target_link_libraries(ikra_llvm INTERFACE ikra_archives)
else()
  target_link_libraries(ikra_llvm INTERFACE ${llvm_libraries} ${system_libraries})
  target_link_libraries(ikra_libraries INTERFACE ${other_libraries} stdc++ m)
endif()

set(IKRA_CUDA_ROOTS ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX /usr/local/cuda /opt/cuda /usr/lib/nvidia-cuda-toolkit
                    /usr/lib/cuda)
option(IKRA_EMBED_LIBDEVICE "Take a GPU's math functions from NVIDIA's libdevice, if it is found" OFF)
find_file(IKRA_LIBDEVICE libdevice.10.bc PATHS ${IKRA_CUDA_ROOTS} PATH_SUFFIXES nvvm/libdevice libdevice NO_DEFAULT_PATH)
if(IKRA_LIBDEVICE AND IKRA_EMBED_LIBDEVICE)
  message(STATUS "Embedding ${IKRA_LIBDEVICE}")
elseif(IKRA_EMBED_LIBDEVICE)
  message(STATUS "libdevice was not found, so GPUs use the library's own math functions")
endif()
