/*
 * A clock of 64 bits from Zephyr's system timer.
 *
 * Zephyr counts SysTick's periods in its handler, and misses those that pass while it cannot run.
 * That is just when something is slow. A counter of the same rate shows that time, and it is added.
 * The counter alone would not do, since the CPU's stops in sleep.
 */
#include "port.h"

#ifdef TB_ZEPHYR_WIDENS_CLOCK_
/* Each interrupt reads it too, so that no wrap passes unseen. */
TB_INLINE uint64_t system_cycles(void)
{
	static struct k_spinlock lock;
	static uint64_t last;
	k_spinlock_key_t key = k_spin_lock(&lock);
	uint64_t now = last + (uint32_t)(k_cycle_get_32() - (uint32_t)last);

	last = now;
	k_spin_unlock(&lock, key);
	return now;
}
#else
#define system_cycles() k_cycle_get_64()
#endif

#ifdef CONFIG_TBUF_COUNTER_ADDRESS

static struct {
	const volatile uint32_t *counter; /* or NULL */
	uint32_t counted;		  /* its value just after the last reading */
	uint64_t cycles;		  /* that reading */
	uint64_t missed;
} mending;

TB_UNTRACED void tb_zephyr_start_clock(void)
{
	mending.counter = (const volatile uint32_t *)(uintptr_t)(CONFIG_TBUF_COUNTER_ADDRESS);
#ifdef TB_DWT_CYCCNT
	if (!mending.counter && tb_arch_start_dwt())
		mending.counter = &TB_DWT_CYCCNT;
#endif
	if (mending.counter)
		mending.counted = UINT32_MAX;
	else
		(void)tb_describe("clock=SysTick");
}

/*
 * The count is taken between two readings, so it is never more than the time between them. It is
 * left out if the counter went back, since a program that times itself may have reset it.
 */
TB_UNTRACED uint64_t tb_zephyr_cycles_(void)
{
	unsigned int key;
	uint32_t count;
	uint64_t step;
	uint64_t now;

	if (!mending.counter)
		return system_cycles();

	key = arch_irq_lock();
	count = *mending.counter;
	now = system_cycles();
	step = now - mending.cycles;
	if (count > mending.counted && count - mending.counted > step)
		mending.missed += count - mending.counted - step;
	mending.counted = *mending.counter;
	mending.cycles = now;
	now += mending.missed;
	arch_irq_unlock(key);
	return now;
}

#else

TB_UNTRACED void tb_zephyr_start_clock(void)
{
}

#ifdef TB_ZEPHYR_WIDENS_CLOCK_
TB_UNTRACED uint64_t tb_zephyr_cycles_(void)
{
	return system_cycles();
}
#endif

#endif
