/* For fairness: barectf stores each field by memcpy, which -ffreestanding would make a call. */
#include <string.h>

#define memcpy __builtin_memcpy
