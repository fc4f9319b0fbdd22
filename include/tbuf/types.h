/*
 * The standard types that tbuf's headers use. This whole file is internal.
 *
 * With TB_NO_STD_HEADERS it includes nothing and defines no macro. The types are then spelt as
 * kernels spell them, so the kernel may declare them again, before or after. A kernel's <stdint.h>
 * that came first is known by its UINT32_MAX. Any other type of the kernel's is kept by a macro of
 * its name, as in "#define bool bool".
 */
#ifndef TBUF_TYPES_H
#define TBUF_TYPES_H

#ifndef TB_NO_STD_HEADERS

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#else

/* Before C11 a repeated typedef draws a warning, unless one of the two is in a system header. */
#pragma GCC system_header

#ifndef UINT32_MAX
#ifndef int8_t
typedef signed char int8_t;
#endif
#ifndef int16_t
typedef short int16_t;
#endif
#ifndef int32_t
typedef int int32_t;
#endif
#ifndef int64_t
typedef long long int64_t;
#endif
#ifndef uint8_t
typedef unsigned char uint8_t;
#endif
#ifndef uint16_t
typedef unsigned short uint16_t;
#endif
#ifndef uint32_t
typedef unsigned int uint32_t;
#endif
#ifndef uint64_t
typedef unsigned long long uint64_t;
#endif
#endif

/* Not by UINTPTR_MAX, which seL4 has without the type. */
#ifndef INTPTR_MIN
#ifndef intptr_t
typedef long intptr_t;
#endif
#ifndef uintptr_t
typedef unsigned long uintptr_t;
#endif
#endif

#ifndef size_t
typedef __SIZE_TYPE__ size_t;
#endif
#if !defined(bool) && !defined(__cplusplus) && __STDC_VERSION__ < 202311L
typedef _Bool bool;
#endif

#endif

#endif
