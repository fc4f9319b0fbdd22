/* The AArch64 PMU's cycle counter and event counters, from EL1 or EL2. */
#include "../generic/tb_pmc.h"

#define PMU_VERSION(dfr0) ((dfr0) >> 8 & 0xf)
#define PMU_NOT_STANDARD 0xfu
#define PMCR_ENABLE 1u
#define PMCR_DIVIDE_BY_64 8u
#define PMCR_COUNTERS(pmcr) ((pmcr) >> 11 & 0x1f)
#define CYCLE_COUNTER 31u
#define COUNT_IN_EL2 (1u << 27)
#define EVENT_MASK 0xffffu
#define COMMON_EVENTS 64u
#define INST_RETIRED 0x08u

/* A register's number is part of the instruction; going through PMSELR is not interrupt-safe. */
/* clang-format off */
#define EACH_COUNTER(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
	X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30)
/* clang-format on */

#define SYSREG_WRITE(name, value) \
	__asm__ __volatile__("msr " name ", %0\n\tisb" : : "r"((uint64_t)(value)))

const struct tb_counter tb_pmc_cycles = TB_PMC_EVENT("cycles", TB_PMC_CYCLES, 0);
const struct tb_counter tb_pmc_instructions = TB_PMC_EVENT("instructions", 0, INST_RETIRED);

static TB_UNTRACED uint32_t counter_of(uintptr_t argument)
{
	return TB_PMC_INDEX(argument) == TB_PMC_CYCLES ? CYCLE_COUNTER : TB_PMC_INDEX(argument);
}

/* The PMU lists the common events that it has. Of a vendor's own it says nothing. */
static TB_UNTRACED bool has_event(uint32_t event)
{
	uint64_t listed = (uint32_t)TB_SYSREG_READ("pmceid0_el0") | TB_SYSREG_READ("pmceid1_el0")
									    << 32;

	return event < COMMON_EVENTS ? listed >> event & 1 : event <= EVENT_MASK;
}

#define WRITE_TYPE(n)                                                      \
	case n:                                                            \
		SYSREG_WRITE("pmevtyper" #n "_el0", event | COUNT_IN_EL2); \
		break;

TB_UNTRACED int tb_pmc_open(uintptr_t argument)
{
	uint64_t version = PMU_VERSION(TB_SYSREG_READ("id_aa64dfr0_el1"));
	uint32_t event = TB_PMC_CODE(argument);
	uint64_t pmcr;

	if (!version || version == PMU_NOT_STANDARD)
		return TB_ERR_UNSUPPORTED;
	pmcr = TB_SYSREG_READ("pmcr_el0");
	if (TB_PMC_INDEX(argument) != TB_PMC_CYCLES &&
	    (TB_PMC_INDEX(argument) >= PMCR_COUNTERS(pmcr) || !has_event(event)))
		return TB_ERR_UNSUPPORTED;

	switch (counter_of(argument)) {
		EACH_COUNTER(WRITE_TYPE)
	default:
		SYSREG_WRITE("pmccfiltr_el0", COUNT_IN_EL2);
		pmcr &= ~(uint64_t)PMCR_DIVIDE_BY_64;
	}
	SYSREG_WRITE("pmcntenset_el0", 1ull << counter_of(argument));
	SYSREG_WRITE("pmcr_el0", pmcr | PMCR_ENABLE);
	return 0;
}

#define READ_COUNTER(n)                                                                            \
	case n:                                                                                    \
		if ((TB_SYSREG_READ("pmevtyper" #n "_el0") & EVENT_MASK) != TB_PMC_CODE(argument)) \
			return TB_PMC_UNKNOWN;                                                     \
		return (int64_t)(TB_SYSREG_READ("pmevcntr" #n "_el0") & INT64_MAX);

/* Unknown on a CPU that has not opened it, or has since given it another event. */
TB_UNTRACED int64_t tb_pmc_read_(uintptr_t argument)
{
	uint32_t counter = counter_of(argument);

	if (counter > CYCLE_COUNTER || !(TB_SYSREG_READ("pmcntenset_el0") >> counter & 1))
		return TB_PMC_UNKNOWN;

	switch (counter) {
		EACH_COUNTER(READ_COUNTER)
	default:
		return (int64_t)(TB_SYSREG_READ("pmccntr_el0") & INT64_MAX);
	}
}
