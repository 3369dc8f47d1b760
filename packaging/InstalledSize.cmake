# Run by CPack on what it has built: corrects the Installed-Size of each .deb, in which it counts a library again for
# every link to it. By Debian's policy each file takes its size rounded up to KiB, and anything else 1 KiB.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(folder "${CPACK_TOPLEVEL_DIRECTORY}/control")
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${folder}" OUTPUT_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
  set(printed "${printed}" PARENT_SCOPE)
endfunction()

foreach(package IN LISTS CPACK_PACKAGE_FILES)
  file(REMOVE_RECURSE "${folder}")
  file(MAKE_DIRECTORY "${folder}")

  run(dpkg-deb --contents "${package}")
  string(REGEX MATCHALL "[^\n]+" entries "${printed}")
  set(kibibytes 0)
  foreach(entry IN LISTS entries)
    if(entry MATCHES "^-[^ ]+ [^ ]+ +([0-9]+) ")
      math(EXPR kibibytes "${kibibytes} + (${CMAKE_MATCH_1} + 1023) / 1024")
    else()
      math(EXPR kibibytes "${kibibytes} + 1")
    endif()
  endforeach()

  run(dpkg-deb --control "${package}" files)
  file(READ "${folder}/files/control" control)
  string(REGEX REPLACE "Installed-Size: [0-9]+" "Installed-Size: ${kibibytes}" control "${control}")
  file(WRITE "${folder}/files/control" "${control}")
  run(tar --create --gzip --owner=root:0 --group=root:0 --file control.tar.gz --directory files .)
  run(ar r "${package}" control.tar.gz)
endforeach()
