/*
 * A port whose CPU and clocks are variables, so that a test decides when and where things happen.
 */
#ifndef TB_PORT_H
#define TB_PORT_H

#include <tbuf/history.h>

#define FAKE_MAX_CPUS 256
#define TB_STRING_INDEX_SLOTS 64 /* few, so that tests fill it */

struct fake_machine {
	unsigned int cpu;
	uint64_t tsc;
	uint32_t kclock;
	uintptr_t context[FAKE_MAX_CPUS];
	uint32_t irq_depth[FAKE_MAX_CPUS];
	uint16_t masked_depth[FAKE_MAX_CPUS];
	struct tb_history_plan_ history;
};

extern struct fake_machine fake;

TB_INLINE unsigned int tb_port_cpu(void)
{
	return fake.cpu;
}

TB_INLINE uint64_t tb_port_tsc(void)
{
	return fake.tsc;
}

TB_INLINE uint32_t tb_port_kclock(void)
{
	return fake.kclock;
}

TB_INLINE uintptr_t tb_port_context(void)
{
	return fake.context[fake.cpu];
}

TB_INLINE void tb_port_set_context(uintptr_t thread)
{
	fake.context[fake.cpu] = thread;
}

TB_INLINE uint32_t tb_port_irq_depth(void)
{
	return fake.irq_depth[fake.cpu];
}

TB_INLINE void tb_port_set_irq_depth(uint32_t depth)
{
	fake.irq_depth[fake.cpu] = depth;
}

#define TB_PORT_MOST_CPUS FAKE_MAX_CPUS
#define tb_port_masked_depth() (&fake.masked_depth[fake.cpu])
#define tb_port_end_nesting() ((void)(fake.irq_depth[fake.cpu] = fake.masked_depth[fake.cpu] = 0))

#define TB_PORT_HISTORY (fake.history)
#define TB_PORT_PACKERS FAKE_MAX_CPUS
#define TB_PORT_HOLD_MASKS 0
#define tb_port_hold() ((uintptr_t)0)
#define tb_port_release(held) ((void)(held))

#define tb_port_stale(tsc) false
#define tb_port_refresh() ((void)0)
#define tb_port_publish(start, bytes) ((void)0)

#endif
