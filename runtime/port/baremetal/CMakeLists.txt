# For the folders of `make dist-runtime`. An interface library, so that tbuf.c is compiled with the
# firmware's own flags, and finds the firmware's tbuf_config.h.
add_library(tbuf INTERFACE)
target_sources(tbuf INTERFACE ${CMAKE_CURRENT_LIST_DIR}/tbuf.c)
target_include_directories(tbuf INTERFACE ${CMAKE_CURRENT_LIST_DIR})
