# The portable build's settings, for `cmake -C`. The toolchain is the conda environment that this CMake belongs to.
get_filename_component(toolchain "${CMAKE_COMMAND}/../.." ABSOLUTE)
get_filename_component(source "${CMAKE_CURRENT_LIST_DIR}/../.." ABSOLUTE)

function(choose name value)
  set(${name} "${value}" CACHE STRING "" FORCE)
endfunction()

choose(CMAKE_BUILD_TYPE Release)
choose(CMAKE_C_COMPILER "${toolchain}/bin/x86_64-conda-linux-gnu-gcc")
choose(CMAKE_C_FLAGS "-ffile-prefix-map=${source}/=")
# check.py holds the notices against these maps.
choose(CMAKE_SHARED_LINKER_FLAGS -Wl,-Map=%.link-map)
choose(CMAKE_MODULE_LINKER_FLAGS -Wl,-Map=%.link-map)

# Nothing may come from the machine that builds.
choose(CMAKE_FIND_ROOT_PATH "${toolchain}")
choose(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
choose(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
choose(IKRA_LLVM_CONFIG "${toolchain}/bin/llvm-config")

choose(IKRA_EMBED_LIBDEVICE OFF)
choose(IKRA_HDF5_SELF_CONTAINED ON)
