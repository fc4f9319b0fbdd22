/*
 * The minikernel's lock and context switch on RISC-V. The board's trap handler keeps its state on
 * the thread's stack, so a switch inside it need only exchange what a C function preserves.
 */
#include <tbuf/tbuf.h>

#include "board.h"
#include "machine.h"

#define STACK_BYTES 4096
#define INTERRUPTS_ON 8u

#if __riscv_xlen == 32
#define STORE "sw"
#define LOAD "lw"
#define WORD "4"
#else
#define STORE "sd"
#define LOAD "ld"
#define WORD "8"
#endif

#define EACH_SAVED(operation)                                                             \
	".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11\n\t" operation " s\\n, \\n * " WORD \
	"(sp)\n\t"                                                                        \
	".endr\n\t" operation " ra, 12 * " WORD "(sp)\n\t"

/* What lies on the stack of a thread that is switched out. */
struct context {
	uintptr_t s0_to_s11[12];
	void (*ra)(void);
	uintptr_t padding[3];
};

static struct {
	_Alignas(16) char room[STACK_BYTES - sizeof(struct context)];
	struct context first;
} stacks[MAX_THREADS];

static void (*thread_start)(void);

#ifdef __riscv_atomic
static uint32_t locked;
#define try_lock() (!__atomic_exchange_n(&locked, 1, __ATOMIC_ACQUIRE))
#define unlock() __atomic_store_n(&locked, 0, __ATOMIC_RELEASE)
#else
static struct board_lock lock;
#define try_lock() board_try_lock(&lock)
#define unlock() board_unlock(&lock)
#endif

uintptr_t machine_lock(void)
{
	uintptr_t saved = board_mask();

	tb_masked_begin_at(TB_RETURN_ADDRESS());
	while (!try_lock())
		continue;
	return saved;
}

void machine_unlock(uintptr_t saved)
{
	unlock();
	tb_masked_end();
	board_unmask(saved);
}

/* A new thread has no trap to return from, which is what turns interrupts on for the others. */
static TB_UNTRACED void enter_thread(void)
{
	board_unmask(INTERRUPTS_ON);
	thread_start();
}

void *machine_new_context(unsigned int index, void (*start)(void))
{
	thread_start = start;
	stacks[index].first.ra = enter_thread;
	return &stacks[index].first;
}

uintptr_t machine_stack(unsigned int index, uint32_t *bytes)
{
	*bytes = STACK_BYTES;
	return (uintptr_t)&stacks[index];
}

void machine_reschedule(unsigned int cpu)
{
	board_poke(cpu);
}

__attribute__((naked)) TB_UNTRACED void board_poked(void)
{
	/* clang-format off */
	__asm__("addi sp, sp, -16 * " WORD "\n\t"
		EACH_SAVED(STORE)
		"mv a0, sp\n\t"
		"call kernel_switch\n\t"
		"mv sp, a0\n\t"
		EACH_SAVED(LOAD)
		"addi sp, sp, 16 * " WORD "\n\t"
		"ret");
	/* clang-format on */
}
