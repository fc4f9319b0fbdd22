/* A CPU that we know nothing of has no counter that we could read. */
#include "tb_pmc.h"

const struct tb_counter tb_pmc_cycles = TB_PMC_EVENT("cycles", TB_PMC_CYCLES, 0);
const struct tb_counter tb_pmc_instructions = TB_PMC_EVENT("instructions", TB_PMC_INSTRUCTIONS, 0);

TB_UNTRACED int tb_pmc_open(uintptr_t argument)
{
	(void)argument;
	return TB_ERR_UNSUPPORTED;
}

TB_UNTRACED int64_t tb_pmc_read_(uintptr_t argument)
{
	(void)argument;
	return TB_PMC_UNKNOWN;
}
