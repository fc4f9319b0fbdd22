# For the folders of `make dist-runtime`. An interface library, so that tbuf.c is compiled with the
# firmware's own flags, and finds the firmware's tbuf_config.h.
add_library(tbuf INTERFACE)
target_sources(tbuf INTERFACE ${CMAKE_CURRENT_LIST_DIR}/tbuf.c)
target_include_directories(tbuf INTERFACE ${CMAKE_CURRENT_LIST_DIR})

# Each RTOS port, such as tbuf_freertos.c, is a library of that name, which brings tbuf with it.
file(GLOB ports ${CMAKE_CURRENT_LIST_DIR}/tbuf_*.c)
foreach(source ${ports})
  get_filename_component(port ${source} NAME_WE)
  add_library(${port} INTERFACE)
  target_sources(${port} INTERFACE ${source})
  target_link_libraries(${port} INTERFACE tbuf)
endforeach()
