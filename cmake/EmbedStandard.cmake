# Run as a script: writes OUTPUT, a C file that holds the FILES of std/, as lib/spec/standard.h declares them.
foreach(file IN LISTS FILES)
  get_filename_component(name "${file}" NAME_WE)
  file(READ "${file}" digits HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${digits}")
  string(APPEND texts "static const char text_of_${name}[] = {${bytes} 0};\n")
  string(APPEND entries "{\"std/${name}\", text_of_${name}, sizeof text_of_${name} - 1, .is_built_in = true},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"spec/standard.h\"\n${texts}const Source STANDARD_FILES[] = {\n${entries}{0}};\n")
