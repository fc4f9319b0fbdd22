/* The counters that tbuf_config.h chooses, which are compiled into the write path. */
#ifndef TB_FIXED_COUNTERS_H
#define TB_FIXED_COUNTERS_H

#include "shared/counter_jump.h"

/* By its size, so that a signed 32-bit counter is not extended. */
#define TB_FIXED_IS_WIDE(reading) (sizeof(reading) > sizeof(uint32_t))
#define TB_FIXED_VALUE(reading) \
	__builtin_choose_expr(TB_FIXED_IS_WIDE(reading), (uint64_t)(reading), (uint32_t)(reading))

/* The same counters as readers, which take over once tb_set_counter() has been called. */
extern const struct tb_counter tb_fixed_counters[2];

#define TB_PORT_COUNTER(index) (tb_fixed_counters[index].read ? &tb_fixed_counters[index] : NULL)

/* Only a wide counter can gain so much that its low half hides it. */
TB_INLINE uint32_t tb_fixed_reading(unsigned int index, uint64_t value, bool wide,
				    struct tb_ring *ring, uint32_t head, uint32_t pmc[2])
{
	pmc[index] = (uint32_t)value;
	if (wide && !tb_counter_follows(&ring->last_reading_[index], 0, head, value))
		return 0;
	return TB_ENTRY_PMC(index);
}

TB_INLINE uint32_t tb_fixed_readings(struct tb_ring *ring, uint32_t head, uint32_t pmc[2])
{
	uint32_t flags = 0;

	pmc[0] = 0;
	pmc[1] = 0;
#ifdef TB_COUNTER_0
	flags |= tb_fixed_reading(0, TB_FIXED_VALUE(TB_COUNTER_0()),
				  TB_FIXED_IS_WIDE(TB_COUNTER_0()), ring, head, pmc);
#endif
#ifdef TB_COUNTER_1
	flags |= tb_fixed_reading(1, TB_FIXED_VALUE(TB_COUNTER_1()),
				  TB_FIXED_IS_WIDE(TB_COUNTER_1()), ring, head, pmc);
#endif
	return flags;
}

/* `header` is zeroed. Volatile, or the compiler would call memcpy. */
TB_INLINE void tb_name_fixed_counters(volatile struct tb_header *header)
{
	for (unsigned int index = 0; index < 2; index++) {
		const char *name = tb_fixed_counters[index].name;

		for (unsigned int i = 0; name && i < TB_NAME_BYTES && name[i]; i++)
			header->counter_name[index][i] = name[i];
	}
}

#define tb_port_counters tb_fixed_readings
#define tb_port_name_counters tb_name_fixed_counters

#endif
