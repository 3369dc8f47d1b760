file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS *.h)

set(digested ${sources} ${headers})
if(IKRA_LIBDEVICE AND IKRA_EMBED_LIBDEVICE)
  list(APPEND digested "${IKRA_LIBDEVICE}")
  set_source_files_properties(codegen/libdevice.c PROPERTIES OBJECT_DEPENDS "${IKRA_LIBDEVICE}"
                              COMPILE_DEFINITIONS "IKRA_LIBDEVICE_FILE=\"${IKRA_LIBDEVICE}\"")
endif()
add_custom_command(OUTPUT build_digest.c DEPENDS ${digested} VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${digested}" -DOUTPUT=build_digest.c -P "${PROJECT_SOURCE_DIR}/cmake/BuildDigest.cmake")
set_source_files_properties(api/errors.c PROPERTIES COMPILE_DEFINITIONS "IKRA_VERSION=\"${PROJECT_VERSION}\"")

file(GLOB standard CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/std/*.yaml")
add_custom_command(OUTPUT standard_files.c DEPENDS ${standard} "${PROJECT_SOURCE_DIR}/cmake/EmbedStandard.cmake" VERBATIM
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${standard}" -DOUTPUT=standard_files.c -P "${PROJECT_SOURCE_DIR}/cmake/EmbedStandard.cmake")

add_library(ikra_objects OBJECT ${sources} build_digest.c standard_files.c)
target_include_directories(ikra_objects PUBLIC "${PROJECT_SOURCE_DIR}/include" .)
target_link_libraries(ikra_objects PUBLIC ikra_libraries ikra_llvm ikra_sanitizers)

# Linked into one object whose only global names are ikra_*, so that no inner name can meet one of a host program's.
add_custom_command(OUTPUT ikra.o DEPENDS ikra_objects $<TARGET_OBJECTS:ikra_objects> COMMAND_EXPAND_LISTS VERBATIM
  COMMAND "${CMAKE_LINKER}" -r -o ikra.o $<TARGET_OBJECTS:ikra_objects>
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden ikra.o)
add_library(ikra STATIC "${CMAKE_CURRENT_BINARY_DIR}/ikra.o")
add_library(ikra::ikra ALIAS ikra)
add_library(ikra::static ALIAS ikra)
set_target_properties(ikra PROPERTIES LINKER_LANGUAGE C)
set(public_headers "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/bindings/cpp")
target_include_directories(ikra PUBLIC ${public_headers})
target_link_libraries(ikra PRIVATE ikra_libraries ikra_llvm PUBLIC ikra_sanitizers)

add_library(ikra_shared SHARED $<TARGET_OBJECTS:ikra_objects>)
add_library(ikra::shared ALIAS ikra_shared)
set(exports "${PROJECT_SOURCE_DIR}/packaging/exports.map")
set_target_properties(ikra_shared PROPERTIES OUTPUT_NAME ikra VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS "${exports}")
target_include_directories(ikra_shared PUBLIC ${public_headers})
# Never unloaded, since the CUDA driver's threads and LLVM's handlers outlive any context.
target_link_options(ikra_shared PRIVATE "LINKER:--version-script=${exports},-z,nodelete")
if(IKRA_SELF_CONTAINED)
  target_sources(ikra_shared PRIVATE "${PROJECT_SOURCE_DIR}/packaging/local_stderr.c")
  target_link_libraries(ikra_shared PRIVATE ikra_archives)
  target_link_options(ikra_shared PRIVATE LINKER:--wrap=stderr,-z,defs $<$<NOT:$<CONFIG:Debug,RelWithDebInfo>>:-s>)
else()
  target_link_libraries(ikra_shared PRIVATE ikra_libraries ikra_llvm PUBLIC ikra_sanitizers)
endif()
if(NOT IKRA_INSTALL)
  set_target_properties(ikra_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
