/* From microseconds to cycles of the TSC. */
#ifndef TB_SHARED_CYCLES_IN_H
#define TB_SHARED_CYCLES_IN_H

#include <tbuf/format.h>

#define TB_US_PER_S 1000000u

/* By long division, since a small core would call a library for the product and the quotient. */
static inline TB_UNTRACED uint64_t tb_cycles_in(uint32_t us, uint64_t hz)
{
	uint64_t product = 0;
	uint32_t rest = 0;

	for (; us; us >>= 1, hz += hz)
		product += us & 1 ? hz : 0;
	for (unsigned int bit = 0; bit < 64; bit++) {
		rest = rest << 1 | (uint32_t)(product >> 63);
		product += product;
		if (rest >= TB_US_PER_S) {
			rest -= TB_US_PER_S;
			product++;
		}
	}
	return product;
}

#endif
