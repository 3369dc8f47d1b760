# The package `ikra`. A build leaves it in its folder `python`, and pip makes a wheel of the component `wheel`.
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND AND SKBUILD)
  message(FATAL_ERROR "Python's headers were not found. On Debian and Ubuntu they are in python3-dev.")
elseif(NOT Python_FOUND)
  message(STATUS "Without Python's headers, the Python package is not built")
  return()
endif()

set(package "${PROJECT_BINARY_DIR}/python/ikra")
file(GLOB sources CONFIGURE_DEPENDS native/*.c)
add_library(ikra-python MODULE ${sources})
target_include_directories(ikra-python PRIVATE "${PROJECT_SOURCE_DIR}/lib")
target_link_libraries(ikra-python PRIVATE ikra::shared Python::Module)
set_target_properties(ikra-python PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib")

file(GLOB modules CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/ikra" ikra/*.py ikra/*.pyi ikra/py.typed)
foreach(module IN LISTS modules)
  configure_file(ikra/${module} "${package}/${module}" COPYONLY)
endforeach()

if(NOT IKRA_INSTALL)
  return()
endif()

# Inside the package lies a small installation. A wheel cannot hold links, so the library has only the name that is loaded.
set(in_wheel COMPONENT wheel EXCLUDE_FROM_ALL)
list(TRANSFORM modules PREPEND ikra/)
install(FILES ${modules} DESTINATION ikra ${in_wheel})
install(FILES ikra_jit_command.py DESTINATION . ${in_wheel})
install(TARGETS ikra-python LIBRARY DESTINATION ikra ${in_wheel})
install(TARGETS ikra-jit RUNTIME DESTINATION ikra/bin ${in_wheel})
install(PROGRAMS $<TARGET_FILE:ikra_shared> DESTINATION ikra/lib RENAME $<TARGET_SONAME_FILE_NAME:ikra_shared> ${in_wheel})
if(TARGET ikra-hdf5)
  install(TARGETS ikra-hdf5 LIBRARY DESTINATION ikra/lib ${in_wheel})
endif()
install(DIRECTORY "${PROJECT_SOURCE_DIR}/ir-specs" "${PROJECT_SOURCE_DIR}/std" DESTINATION ikra/share/ikra-jit ${in_wheel})
