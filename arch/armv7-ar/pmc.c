/* The Armv7 PMU's cycle counter and event counters. */
#include "../generic/tb_pmc.h"

#define ID_DFR0 "c0, c1, 2"
#define PMCR "c9, c12, 0"
#define PMCNTENSET "c9, c12, 1"
#define PMCNTENCLR "c9, c12, 2"
#define PMSELR "c9, c12, 5"
#define PMXEVTYPER "c9, c13, 1"
#define PMXEVCNTR "c9, c13, 2"

#define PMU_VERSION(dfr0) ((dfr0) >> 24 & 0xf)
#define PMU_ABSENT 0xfu
#define PMCR_ENABLE 1u
#define PMCR_DIVIDE_BY_64 8u
#define PMCR_COUNTERS(pmcr) ((pmcr) >> 11 & 0x1f)
#define CYCLE_COUNTER 31u
#define EVENT_MASK 0xffu
#define INST_RETIRED 0x08u
#define CPU_CYCLES 0x11u

/* An emulator may count by a clock that is coarser than one reading. */
#define TRIAL_READINGS 1000

#define CP15_WRITE(name, value) \
	__asm__ __volatile__("mcr p15, 0, %0, " name "\n\tisb" : : "r"(value))

const struct tb_counter tb_pmc_cycles = TB_PMC_EVENT("cycles", TB_PMC_CYCLES, 0);
const struct tb_counter tb_pmc_instructions = TB_PMC_EVENT("instructions", 0, INST_RETIRED);

static TB_UNTRACED uint32_t counter_of(uintptr_t argument)
{
	return TB_PMC_INDEX(argument) == TB_PMC_CYCLES ? CYCLE_COUNTER : TB_PMC_INDEX(argument);
}

/* The selection is put back, for the code that was interrupted in its own use of the PMU. */
struct pmu_selection {
	uintptr_t cpsr;
	uint32_t before;
};

TB_INLINE void select_counter(struct pmu_selection *selection, uint32_t counter)
{
	selection->cpsr = tb_arch_mask();
	selection->before = TB_CP15_READ(PMSELR);
	CP15_WRITE(PMSELR, counter);
}

TB_INLINE void end_selection(const struct pmu_selection *selection)
{
	CP15_WRITE(PMSELR, selection->before);
	tb_arch_unmask(selection->cpsr);
}

/* Unknown on a CPU that has not opened it, or has since given it another event. */
TB_UNTRACED int64_t tb_pmc_read_(uintptr_t argument)
{
	uint32_t counter = counter_of(argument);
	int64_t reading = TB_PMC_UNKNOWN;
	struct pmu_selection selection;

	if (counter > CYCLE_COUNTER || !(TB_CP15_READ(PMCNTENSET) >> counter & 1))
		return TB_PMC_UNKNOWN;
	if (counter == CYCLE_COUNTER)
		return tb_arch_cycles();

	select_counter(&selection, counter);
	if ((TB_CP15_READ(PMXEVTYPER) & EVENT_MASK) == TB_PMC_CODE(argument))
		reading = TB_CP15_READ(PMXEVCNTR);
	end_selection(&selection);
	return reading;
}

/*
 * The first PMUs do not list their events, and count nothing for one that they lack, as a Cortex-A9
 * does for INST_RETIRED. So an event that any code causes is tried.
 */
static TB_UNTRACED bool may_count(uintptr_t argument)
{
	uint32_t event = counter_of(argument) == CYCLE_COUNTER ? CPU_CYCLES : TB_PMC_CODE(argument);
	int64_t first = tb_pmc_read_(argument);

	if (event != INST_RETIRED && event != CPU_CYCLES)
		return true;
	for (unsigned int left = TRIAL_READINGS; left; left--)
		if (tb_pmc_read_(argument) != first)
			return true;
	return false;
}

TB_UNTRACED int tb_pmc_open(uintptr_t argument)
{
	uint32_t counter = counter_of(argument);
	struct pmu_selection selection;
	uint32_t pmcr;

	if (PMU_VERSION(TB_CP15_READ(ID_DFR0)) == PMU_ABSENT)
		return TB_ERR_UNSUPPORTED;

	pmcr = TB_CP15_READ(PMCR);
	if (TB_PMC_INDEX(argument) == TB_PMC_CYCLES) {
		pmcr &= ~PMCR_DIVIDE_BY_64;
	} else if (counter < PMCR_COUNTERS(pmcr) && TB_PMC_CODE(argument) <= EVENT_MASK) {
		select_counter(&selection, counter);
		CP15_WRITE(PMXEVTYPER, TB_PMC_CODE(argument));
		end_selection(&selection);
	} else {
		return TB_ERR_UNSUPPORTED;
	}
	CP15_WRITE(PMCNTENSET, 1u << counter);
	CP15_WRITE(PMCR, pmcr | PMCR_ENABLE);

	if (may_count(argument))
		return 0;
	CP15_WRITE(PMCNTENCLR, 1u << counter);
	return TB_ERR_UNSUPPORTED;
}

TB_UNTRACED void tb_arch_start_cycles(void)
{
	(void)tb_pmc_open(TB_PMC_CYCLES);
}
