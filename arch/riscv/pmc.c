/*
 * RISC-V counters: cycle, instret, and hpmcounter3 and up as the programmable counters from 0.
 * No register says which exist, so opening one tries it under a trap handler of our own.
 */
#include "../generic/tb_pmc.h"

#define CYCLE 0u
#define INSTRET 2u
#define FIRST_HPM 3u
#define LAST_HPM 31u

/* A register's number is part of the instruction. */
/* clang-format off */
#define EACH_HPM(X) \
	X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) \
	X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
/* clang-format on */

#define CSR_WRITE(name, value) \
	__asm__ __volatile__("csrw " name ", %0" : : "r"((uintptr_t)(value)) : "memory")

const struct tb_counter tb_pmc_cycles = TB_PMC_EVENT("cycles", TB_PMC_CYCLES, 0);
const struct tb_counter tb_pmc_instructions = TB_PMC_EVENT("instructions", TB_PMC_INSTRUCTIONS, 0);

struct trap_state {
	uintptr_t enabled;
	uintptr_t status;
	uintptr_t vector;
	uintptr_t epc;
	uintptr_t cause;
	uintptr_t value;
};

/*
 * Steps over the instruction that trapped, and changes no register. Some cores want it so aligned.
 */
static __attribute__((naked, aligned(256))) TB_UNTRACED void skip_instruction(void)
{
	__asm__("csrrw t0, " TB_RISCV_MODE "epc, t0\n\t"
		"addi t0, t0, 4\n\t"
		"csrrw t0, " TB_RISCV_MODE "epc, t0\n\t" TB_RISCV_MODE "ret");
}

/* Returns false where the trap vector is fixed. In either case end_trial() must follow. */
static TB_UNTRACED bool begin_trial(struct trap_state *saved)
{
	const uintptr_t mode_bits = 3;

	saved->enabled = tb_arch_mask();
	saved->status = TB_CSR_READ(TB_RISCV_MODE "status");
	saved->vector = TB_CSR_READ(TB_RISCV_MODE "tvec");
	saved->epc = TB_CSR_READ(TB_RISCV_MODE "epc");
	saved->cause = TB_CSR_READ(TB_RISCV_MODE "cause");
	saved->value = TB_CSR_READ(TB_RISCV_MODE "tval");

	CSR_WRITE(TB_RISCV_MODE "tvec", skip_instruction);
	return (TB_CSR_READ(TB_RISCV_MODE "tvec") & ~mode_bits) == (uintptr_t)skip_instruction;
}

static TB_UNTRACED void end_trial(const struct trap_state *saved)
{
	CSR_WRITE(TB_RISCV_MODE "tval", saved->value);
	CSR_WRITE(TB_RISCV_MODE "cause", saved->cause);
	CSR_WRITE(TB_RISCV_MODE "epc", saved->epc);
	CSR_WRITE(TB_RISCV_MODE "tvec", saved->vector);
	CSR_WRITE(TB_RISCV_MODE "status", saved->status);
	tb_arch_unmask(saved->enabled);
}

static TB_UNTRACED uint32_t register_of(uintptr_t argument)
{
	if (TB_PMC_INDEX(argument) == TB_PMC_CYCLES)
		return CYCLE;
	if (TB_PMC_INDEX(argument) == TB_PMC_INSTRUCTIONS)
		return INSTRET;
	return FIRST_HPM + TB_PMC_INDEX(argument);
}

#ifdef TB_RISCV_SUPERVISOR

/*
 * Only machine mode can choose an event, so event 0 stands for whichever the kernel asked it for.
 */
static TB_UNTRACED bool counts(uint32_t number, uint32_t event)
{
	(void)number;
	return event == 0;
}

#define program(number, event) ((void)0)

/* Only the low half is tried: the loop that reads both would not end while they are skipped. */
TB_UNTRACED bool tb_arch_cycles_are_readable(void)
{
	struct trap_state saved;
	bool traps = false;

	if (begin_trial(&saved)) {
		CSR_WRITE("sepc", 0);
		(void)TB_CSR_READ("time");
		traps = TB_CSR_READ("sepc") != 0;
	}
	end_trial(&saved);
	return !traps;
}

#else

#define READ_EVENT(n) \
	case n:       \
		return event && TB_CSR_READ("mhpmevent" #n) == event;

#define WRITE_EVENT(n)                            \
	case n:                                   \
		CSR_WRITE("mhpmevent" #n, event); \
		break;

/* A counter that a core leaves out may read as zero, and then its event does too. */
static TB_UNTRACED bool counts(uint32_t number, uint32_t event)
{
	switch (number) {
		EACH_HPM(READ_EVENT)
	default:
		return true;
	}
}

static TB_UNTRACED void program(uint32_t number, uint32_t event)
{
	switch (number) {
		EACH_HPM(WRITE_EVENT)
	default:
		break;
	}

	/* mcountinhibit, by number for older assemblers. A core without it always counts. */
	__asm__ __volatile__("csrc 0x320, %0" : : "r"((uintptr_t)1 << number));
}

#endif

#define READ_COUNTER(n) \
	case n:         \
		return (int64_t)(TB_CSR_READ(TB_RISCV_COUNTER "hpmcounter" #n) & INT64_MAX);

/* RV32 gives the low half alone, as a 32-bit counter: reading both takes a loop with no bound. */
TB_UNTRACED int64_t tb_pmc_read_(uintptr_t argument)
{
	uint32_t number = register_of(argument);

	if (!counts(number, TB_PMC_CODE(argument)))
		return TB_PMC_UNKNOWN;

	switch (number) {
	case CYCLE:
		return (int64_t)(TB_CSR_READ(TB_RISCV_COUNTER "cycle") & INT64_MAX);
	case INSTRET:
		return (int64_t)(TB_CSR_READ(TB_RISCV_COUNTER "instret") & INT64_MAX);
		EACH_HPM(READ_COUNTER)
	default:
		return TB_PMC_UNKNOWN;
	}
}

TB_UNTRACED int tb_pmc_open(uintptr_t argument)
{
	uint32_t number = register_of(argument);
	struct trap_state saved;
	bool works = false;

	if (number > LAST_HPM)
		return TB_ERR_UNSUPPORTED;

	if (begin_trial(&saved)) {
		program(number, TB_PMC_CODE(argument));
		/* A trap leaves its address here. */
		CSR_WRITE(TB_RISCV_MODE "epc", 0);
		works = tb_pmc_read_(argument) >= 0 && !TB_CSR_READ(TB_RISCV_MODE "epc");
	}
	end_trial(&saved);
	return works ? 0 : TB_ERR_UNSUPPORTED;
}

/* Some cores come out of reset with mcycle inhibited. */
TB_UNTRACED void tb_arch_start_cycles(void)
{
#ifndef TB_RISCV_SUPERVISOR
	(void)tb_pmc_open(TB_PMC_CYCLES);
#endif
}
