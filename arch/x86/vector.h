/* The reader's vector instructions on x86. Where VECTOR_BYTES is 0 it takes its portable paths. */
#ifndef ARCH_X86_VECTOR_H
#define ARCH_X86_VECTOR_H

#ifdef __SSE2__

#include <emmintrin.h>
#include <stdint.h>

#define VECTOR_BYTES 16

/* Copies a vector. Returns a bit for each byte that is not printable ASCII, or is `a` or `b`. */
static inline __attribute__((always_inline)) uint32_t vector_copy_odd(char *at, const char *text,
								      char a, char b)
{
	__m128i bytes = _mm_loadu_si128((const void *)text);
	/* One more makes DEL negative, like all that is not ASCII but 0xff, which becomes 0. */
	__m128i odd = _mm_cmplt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(1)), _mm_set1_epi8(' ' + 1));

	_mm_storeu_si128((void *)at, bytes);
	if (a)
		odd = _mm_or_si128(odd, _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)),
						     _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b))));
	return (uint32_t)_mm_movemask_epi8(odd);
}

#else
#define VECTOR_BYTES 0
#endif

#endif
