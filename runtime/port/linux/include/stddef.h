/* The kernel's stand-in for <stddef.h>. */
#include <linux/stddef.h>
#include <linux/types.h>

/* sparse lacks this. It then takes each argument of an event for an integer, harmlessly. */
#if defined(__CHECKER__) && !defined(__builtin_classify_type)
#define __builtin_classify_type(value) 1
#endif
