# Run as a script: writes OUTPUT, a static library of OBJECT and all that it needs from ARCHIVES. Its only global names
# are those of OBJECT, so a host program may have another LLVM or C++ library.
function(run)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
  set(printed "${printed}" PARENT_SCOPE)
endfunction()

run("${NM}" --extern-only --defined-only "${OBJECT}")
string(REGEX MATCHALL "ikra_[a-z0-9_]+" roots "${printed}")
list(TRANSFORM roots PREPEND --undefined=)

# Groups of sections are dissolved. Otherwise the host's linker would drop ours for its own of the same name, which
# our local names cannot reach.
get_filename_component(folder "${OUTPUT}" DIRECTORY)
set(whole "${folder}/ikra.o")
run("${LINKER}" -r --force-group-allocation --gc-sections --strip-debug ${roots} -o "${whole}"
    --script "${CMAKE_CURRENT_LIST_DIR}/whole_archive.ld" "${OBJECT}" ${ARCHIVES})

# The "unique" names of C++ can be made local only once they are weak.
run("${OBJCOPY}" --wildcard --weaken-symbol=_Z* "${whole}")
run("${OBJCOPY}" --wildcard --keep-global-symbol=ikra_* "${whole}")
run("${OBJCOPY}" --strip-unneeded "${whole}")

file(REMOVE "${OUTPUT}")
run("${AR}" qcsD "${OUTPUT}" "${whole}")
file(REMOVE "${whole}")
