/*
 * A ring counts its dropped slots in 32 bits. So that the count cannot wrap unseen, it stops once
 * 2^31 have been dropped since the ring last noted them, and is then an "at least".
 */
#ifndef TB_SHARED_DROP_LIMIT_H
#define TB_SHARED_DROP_LIMIT_H

#include <tbuf/format.h>

/* `dropped` may be stale, and so a little behind `reported`. The next drop then still counts. */
TB_INLINE bool tb_counts_drops(uint32_t dropped, uint32_t reported)
{
	return (dropped - reported) >> 30 != 2;
}

#endif
