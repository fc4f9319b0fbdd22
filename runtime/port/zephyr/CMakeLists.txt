# Builds the runtime and the Zephyr port, and hooks the kernel with no change to its source.
if(NOT CONFIG_TBUF)
  return()
endif()

if(NOT CONFIG_TRACING_NONE)
  message(FATAL_ERROR "tbuf: CONFIG_TBUF takes Zephyr's tracing hooks, so switch off the other "
                      "tracing format, such as CONFIG_TRACING_CTF or CONFIG_SEGGER_SYSTEMVIEW")
endif()

set(tbuf ${ZEPHYR_CURRENT_MODULE_DIR})
if(CONFIG_CPU_CORTEX_M)
  set(arch cortex-m)
elseif(CONFIG_RISCV)
  set(arch riscv)
else()
  set(arch generic)
endif()

file(GLOB sources ${tbuf}/runtime/*.c ${tbuf}/runtime/stream/*.c ${tbuf}/arch/${arch}/*.c
     ${tbuf}/runtime/port/baremetal/*.c ${tbuf}/runtime/port/rtos/*.c)
list(APPEND sources clock.c memory.c objects.c scheduler.c sections.c start.c)
if(NOT CONFIG_TBUF_STREAM_NONE)
  list(APPEND sources stream.c)
endif()
zephyr_library_named(tbuf)
zephyr_library_sources(${sources})
zephyr_library_include_directories(${tbuf}/arch/${arch} ${tbuf}/runtime/port/baremetal)

# Unoptimised, a tracing call takes kilobytes of a thread's stack.
if(CONFIG_NO_OPTIMIZATIONS OR CONFIG_DEBUG_OPTIMIZATIONS)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -Os)
endif()

# In front, so that the port's <zephyr/kernel.h> and <zephyr/tracing/tracing.h> wrap Zephyr's.
target_include_directories(zephyr_interface BEFORE INTERFACE include)
zephyr_include_directories(${tbuf}/include)

file(READ ${tbuf}/include/tbuf/format.h format)
set(classes 0xfff)
foreach(class IRQ LOCK IPC SPAN MEMORY LOG)
  string(REGEX MATCH "define TB_CLASS_${class} (0x[0-9a-f]+)" bit "${format}")
  if(NOT CONFIG_TBUF_CLASS_${class})
    math(EXPR classes "${classes} & ~${CMAKE_MATCH_1}" OUTPUT_FORMAT HEXADECIMAL)
  endif()
endforeach()
zephyr_compile_definitions(TB_CLASSES=${classes}u)

# Kconfig cannot add to a value, so <zephyr/kernel.h> redefines each thread's stack size. The stacks of
# interrupts and exceptions are left alone, since assembly code has their sizes too.
get_cmake_property(options VARIABLES)
list(FILTER options INCLUDE REGEX "^CONFIG_.*_STACK_SIZE$")
list(FILTER options EXCLUDE REGEX "_(ISR|IRQ|ARMV7|EXCEPTION|PRIVILEGED|SHADOW|EXTRA)_")
list(REMOVE_DUPLICATES options)
set(stacks "")
foreach(option ${options})
  if(${option} GREATER 0)
    math(EXPR bytes "${${option}} + ${CONFIG_TBUF_EXTRA_STACK}")
    string(APPEND stacks "#undef ${option}\n#define ${option} ${bytes}\n")
  endif()
endforeach()

# Every source gets Zephyr's autoconf.h by -imacros. To include it again would undo the above.
foreach(header autoconf.h zephyr/autoconf.h)
  file(CONFIGURE OUTPUT generated/${header} CONTENT "${stacks}")
endforeach()
target_include_directories(zephyr_interface BEFORE INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# After a tail call, a hook's return address would name the line of the caller's caller.
target_compile_options(app PRIVATE -fno-optimize-sibling-calls)
if(CONFIG_TBUF_CLASS_IRQ)
  target_compile_definitions(app PRIVATE TB_ZEPHYR_MASKS_)
endif()

# Where Zephyr has no hook, include/zephyr/kernel.h redirects a call in that one source.
function(tbuf_mark_sources)
  foreach(source fatal timer work)
    string(TOUPPER ${source} name)
    set_property(SOURCE ${ZEPHYR_BASE}/kernel/${source}.c TARGET_DIRECTORY kernel
                 APPEND PROPERTY COMPILE_DEFINITIONS TB_ZEPHYR_IN_${name}_)
  endforeach()
  if(CONFIG_COMMON_LIBC_MALLOC)
    set_property(SOURCE ${ZEPHYR_BASE}/lib/libc/common/source/stdlib/malloc.c
                 DIRECTORY ${ZEPHYR_BASE}/lib/libc/common
                 APPEND PROPERTY COMPILE_DEFINITIONS TB_ZEPHYR_IN_MALLOC_)
  endif()
endfunction()

# The kernel's target is defined after the modules.
cmake_language(DEFER DIRECTORY ${ZEPHYR_BASE} CALL tbuf_mark_sources)
