/* Cortex-M counters. Only the DWT's cycle counter will do: its others wrap after 256 counts. */
#include "../generic/tb_pmc.h"

const struct tb_counter tb_pmc_cycles = TB_PMC_EVENT("cycles", TB_PMC_CYCLES, 0);
const struct tb_counter tb_pmc_instructions = TB_PMC_EVENT("instructions", TB_PMC_INSTRUCTIONS, 0);

TB_UNTRACED int tb_pmc_open(uintptr_t argument)
{
	return argument == TB_PMC_CYCLES && tb_arch_start_dwt() ? 0 : TB_ERR_UNSUPPORTED;
}

TB_UNTRACED int64_t tb_pmc_read_(uintptr_t argument)
{
	if (argument != TB_PMC_CYCLES)
		return TB_PMC_UNKNOWN;
	if (TB_DEMCR & TB_DEMCR_TRCENA)
		return TB_DWT_CYCCNT;

	/* A debug probe has switched it off, so it has missed cycles. */
	tb_arch_start_dwt();
	return TB_PMC_UNKNOWN;
}
