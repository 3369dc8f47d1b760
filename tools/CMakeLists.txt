file(GLOB tool_sources CONFIGURE_DEPENDS ikra-jit/*.c)
add_executable(ikra-jit ${tool_sources})
target_link_libraries(ikra-jit PRIVATE ikra::ikra Threads::Threads)

add_executable(ikra-overheads bench/overheads.c)
target_link_libraries(ikra-overheads PRIVATE ikra::ikra ${CMAKE_DL_LIBS})
