/* The kernel builds without the compiler's headers. This gives tbuf's what they take from one. */
#ifndef TB_LINUX_STDINT_H
#define TB_LINUX_STDINT_H

#include <linux/limits.h>
#include <linux/types.h>

/* Older kernels lack it, and newer ones declare it alike. */
typedef long intptr_t;

#define UINT16_MAX U16_MAX
#define UINT32_MAX U32_MAX
#define UINT64_MAX U64_MAX

#endif
