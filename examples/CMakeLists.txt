cmake_minimum_required(VERSION 3.20)
project(ikra_examples LANGUAGES C)

# Each example is built if there is a compiler for it. ikra::fortran needs its language before the package is found.
include(CheckLanguage)
foreach(language IN ITEMS CXX Fortran CUDA)
  check_language(${language})
  if(CMAKE_${language}_COMPILER)
    enable_language(${language})
  endif()
endforeach()
find_package(ikra REQUIRED)

foreach(name IN ITEMS pipeline simulation)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE ikra::ikra)
endforeach()

if(CMAKE_CXX_COMPILER)
  add_executable(smoothing smoothing.cpp)
  target_compile_features(smoothing PRIVATE cxx_std_17)
  target_link_libraries(smoothing PRIVATE ikra::ikra)
endif()

if(CMAKE_Fortran_COMPILER)
  add_executable(plate plate.f90)
  target_link_libraries(plate PRIVATE ikra::fortran)
endif()

if(CMAKE_CUDA_COMPILER)
  add_executable(one_stream one_stream.cu)
  target_link_libraries(one_stream PRIVATE ikra::ikra)
endif()
