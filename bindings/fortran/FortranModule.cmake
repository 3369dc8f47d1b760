# Defines ikra::fortran, from the source that lies beside this file, if the project has enabled Fortran. Each compiler
# has its own format for modules, so the user's has to make it.
get_property(_ikra_languages GLOBAL PROPERTY ENABLED_LANGUAGES)
if(_ikra_languages MATCHES Fortran AND NOT TARGET ikra::fortran)
  add_library(ikra_fortran STATIC EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/ikra.F90")
  add_library(ikra::fortran ALIAS ikra_fortran)
  set_target_properties(ikra_fortran PROPERTIES POSITION_INDEPENDENT_CODE ON COMPILE_OPTIONS ""
                        Fortran_MODULE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/ikra_fortran")
  target_include_directories(ikra_fortran PRIVATE "${CMAKE_CURRENT_LIST_DIR}"
                             INTERFACE "${CMAKE_CURRENT_BINARY_DIR}/ikra_fortran")
  target_link_libraries(ikra_fortran PUBLIC ikra::ikra)
endif()
unset(_ikra_languages)
