/* The Cortex-M cycle count: the DWT's where it runs, and else one pieced together from SysTick. */
#include <tbuf/baremetal.h>

#include "tb_port.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

#define DWT_CTRL REGISTER(0xe0001000u)
#define DWT_CYCCNTENA (1u << 0)
#define DWT_NOCYCCNT (1u << 25)
#define DWT_LAR REGISTER(0xe0001fb0u)
#define DWT_UNLOCK 0xc5acce55u
#define DEMCR REGISTER(0xe000edfcu)
#define DEMCR_TRCENA (1u << 24)

#define SYST_RVR REGISTER(0xe000e014u)
#define SYST_CVR REGISTER(0xe000e018u)
#define ICSR REGISTER(0xe000ed04u)
#define ICSR_PENDSTSET (1u << 26)

static volatile struct {
	uint32_t base;	 /* cycles in the SysTick periods that tb_systick() has counted */
	uint32_t latest; /* the last answer */
	bool dwt;
} cycle_source;

TB_UNTRACED bool tb_arch_start_dwt(void)
{
#if __ARM_ARCH_ISA_THUMB < 2
	/* The baseline cores have no cycle counter, and may fault at its address. */
	return false;
#else
	uint32_t before;

	DEMCR |= DEMCR_TRCENA;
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
	cycle_source.dwt = tb_arch_start_dwt();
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

TB_UNTRACED uint32_t tb_arch_cycles(void)
{
	return cycle_source.dwt ? TB_DWT_CYCCNT : systick_cycles();
}

TB_UNTRACED void tb_systick(void)
{
	cycle_source.base += SYST_RVR + 1;
	cycle_source.latest = cycle_source.base;
}
