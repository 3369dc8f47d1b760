# Run as a script: writes OUTPUT, a C file that holds a digest of the FILES, for the keys of the code cache.
foreach(file IN LISTS FILES)
  file(SHA256 "${file}" digest)
  string(APPEND digests "${digest}")
endforeach()
string(SHA256 digest "${digests}")
file(WRITE "${OUTPUT}" "const char BUILD_DIGEST[] = \"${digest}\";\n")
