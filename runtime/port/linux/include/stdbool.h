/* The kernel's stand-in for <stdbool.h>. */
#include <linux/stddef.h>
#include <linux/types.h>
