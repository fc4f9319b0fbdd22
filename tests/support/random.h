/* Seeded random numbers, the same on every host. */
#ifndef RANDOM_H
#define RANDOM_H

#include <stdint.h>

static inline uint64_t random_next(uint64_t *seed)
{
	uint64_t mixed;

	*seed = *seed * 6364136223846793005ull + 1442695040888963407ull;
	mixed = (*seed ^ *seed >> 32) * 0xd6e8feb86659fd93ull;
	return mixed ^ mixed >> 32;
}

static inline uint64_t random_below(uint64_t *seed, uint64_t limit)
{
	return random_next(seed) % limit;
}

#endif
