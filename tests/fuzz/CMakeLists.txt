file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzzer.c)

# Without libFuzzer they are still compiled, so that they keep up with the library and the linter finds them.
if(NOT IKRA_FUZZ)
  add_library(ikra_fuzzers OBJECT ${fuzzers})
  target_link_libraries(ikra_fuzzers PRIVATE ikra_objects)
  return()
endif()

foreach(source IN LISTS fuzzers)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE ikra_objects)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
endforeach()
