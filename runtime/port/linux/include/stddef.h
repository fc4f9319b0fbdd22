/* The kernel's stand-in for <stddef.h>. */
#include <linux/stddef.h>
#include <linux/types.h>

/* sparse lacks these two. To it every argument of an event is an integer, which is all one here. */
#if defined(__CHECKER__) && !defined(__builtin_classify_type)
#define __builtin_classify_type(value) 1
#define __builtin_dwarf_cfa() __builtin_frame_address(0)
#endif
