/* The Cortex-M cycle count: the DWT's where it runs, and else one pieced together from SysTick. */
#include <tbuf/baremetal.h>

#include "../../runtime/ring.h"

#define DWT_CTRL TB_ARCH_REGISTER(0xe0001000u)
#define DWT_CYCCNTENA (1u << 0)
#define DWT_NOCYCCNT (1u << 25)
#define DWT_LAR TB_ARCH_REGISTER(0xe0001fb0u)
#define DWT_UNLOCK 0xc5acce55u

#define SYST_RVR TB_ARCH_REGISTER(0xe000e014u)
#define SYST_CVR TB_ARCH_REGISTER(0xe000e018u)
#define ICSR TB_ARCH_REGISTER(0xe000ed04u)
#define ICSR_PENDSTSET (1u << 26)

static volatile struct {
	uint32_t base;	 /* cycles in the SysTick periods that tb_systick() has counted */
	uint32_t latest; /* the last answer */
	bool paused;
} cycle_source;

uint32_t tb_arch_dwt_enable;

TB_UNTRACED bool tb_arch_start_dwt(void)
{
#if __ARM_ARCH_ISA_THUMB < 2
	/* The baseline cores have no cycle counter, and may fault at its address. */
	return false;
#else
	uint32_t before;

	TB_DEMCR |= TB_DEMCR_TRCENA;
	if (DWT_CTRL & DWT_NOCYCCNT)
		return false;

	DWT_LAR = DWT_UNLOCK;
	DWT_CTRL |= DWT_CYCCNTENA;
	before = TB_DWT_CYCCNT;
	__asm__ __volatile__("dsb\n\tisb");
	return TB_DWT_CYCCNT != before;
#endif
}

TB_UNTRACED void tb_arch_start_cycles(void)
{
	tb_arch_dwt_enable = tb_arch_start_dwt() ? TB_DEMCR_TRCENA : 0;
}

/* It never reads the control register, which would clear a COUNTFLAG that the kernel may need. */
static TB_UNTRACED uint32_t systick_cycles(void)
{
	uint32_t period = SYST_RVR + 1;
	uint32_t latest = cycle_source.latest;
	uint32_t pending;
	uint32_t base;
	uint32_t left;
	uint32_t now;

	if (cycle_source.paused)
		return latest;

	do {
		base = cycle_source.base;
		pending = ICSR & ICSR_PENDSTSET;
		left = SYST_CVR;
	} while (pending != (ICSR & ICSR_PENDSTSET) || base != cycle_source.base);
	now = base + (pending ? period : 0) + (left ? period - left : 0);

	/* Between the handler's entry and tb_systick(), a period is neither pending nor counted. */
	if (latest - now - 1 < period)
		now += period;
	cycle_source.latest = now;
	return now;
}

/*
 * pyOCD and probe-rs clear DEMCR when they disconnect, which stops the DWT. The entry tells the
 * reader that time was lost. To the write that is under way it is like an interrupt's.
 */
TB_UNTRACED uint32_t tb_arch_slow_cycles(void)
{
	if (__ARM_ARCH_ISA_THUMB < 2 || !tb_arch_dwt_enable)
		return systick_cycles();

	tb_arch_start_dwt();
	if (TB_DEMCR & TB_DEMCR_TRCENA)
		tb_ring_write_two(TB_KIND(TB_EV_CLOCK_CHANGE, TB_CLOCK_RESTARTED), 0,
				  tb_state.header->tsc_hz, TB_CALLER());
	return TB_DWT_CYCCNT;
}

/*
 * While the tick is pending, nothing tells how many periods have passed. Such a clock then gains
 * less than three, or steps back. A TB_CLOCK() may be made from SysTick too, unless it gains more.
 */
TB_UNTRACED bool tb_arch_systick_may_lag(uint64_t cycles)
{
	uint32_t period = SYST_RVR + 1;

	return !tb_arch_dwt_enable && (ICSR & ICSR_PENDSTSET) && !(cycles >> 32) &&
	       (uint32_t)cycles + 2 * period < 5 * period;
}

TB_UNTRACED void tb_arch_pause_systick(bool paused)
{
	uint32_t primask = tb_arch_mask();
	uint32_t now = systick_cycles();

	/* From a base of 0 the clock reads the present period's part, which is then taken off. */
	if (!paused && cycle_source.paused) {
		cycle_source.paused = false;
		cycle_source.base = 0;
		cycle_source.latest = 0;
		cycle_source.base = now - systick_cycles();
		cycle_source.latest = now;
	}
	cycle_source.paused = paused;
	tb_arch_unmask(primask);
}

TB_UNTRACED void tb_systick(void)
{
	if (cycle_source.paused)
		return;

	cycle_source.base += SYST_RVR + 1;
	cycle_source.latest = cycle_source.base;
}
