/* The interrupt table, the local APIC and its timer, the serial port and QEMU's exit device. */
#include "board.h"

#define APIC_EOI BOARD_APIC(0xb0)
#define APIC_SPURIOUS BOARD_APIC(0xf0)
#define APIC_ENABLE 0x1ffu
#define APIC_COMMAND BOARD_APIC(0x300)
#define INIT_ALL_OTHERS 0xc4500u
#define START_ALL_OTHERS 0xc4600u
#define APIC_TIMER BOARD_APIC(0x320)
#define TIMER_MASKED (1u << 16)
#define TIMER_PERIODIC (1u << 17)
#define APIC_TIMER_START BOARD_APIC(0x380)
#define APIC_TIMER_NOW BOARD_APIC(0x390)
#define APIC_TIMER_DIVIDE BOARD_APIC(0x3e0)
#define DIVIDE_BY_1 0xbu
#define APIC_TIMER_HZ 1000000000u /* in QEMU */

#define PIC_MASK 0x21u
#define SERIAL_DATA 0x3f8u
#define SERIAL_STATUS 0x3fdu
#define SERIAL_TX_EMPTY 0x20u
#define EXIT_PORT 0x501u
#define RESET_PORT 0xcf9u
#define RESET_NOW 6u

#define TRAMPOLINE_PAGE 8u
#define PAGE_BYTES 4096u
#define FLAGS_IF 0x200u
#define INTERRUPT_GATE 0x8e00u
#define CALIBRATION_COUNTS (APIC_TIMER_HZ / 200)
#define CALIBRATION_TRIES 16

struct gate {
	uint16_t low;
	uint16_t selector;
	uint16_t type;
	uint16_t high;
#ifdef __x86_64__
	uint64_t highest;
#endif
};

struct interrupt_frame;

extern const char board_trampoline[], board_trampoline_end[];

uint64_t board_clock_hz;

static struct gate gates[BOARD_TIMER_IRQ + 1];

static void out(uint16_t port, uint8_t value)
{
	__asm__ __volatile__("outb %0, %1" : : "a"(value), "Nd"(port));
}

static uint8_t in(uint16_t port)
{
	uint8_t value;

	__asm__ __volatile__("inb %1, %0" : "=a"(value) : "Nd"(port));
	return value;
}

void board_set_gate(unsigned int vector, uintptr_t handler)
{
	__asm__("mov %%cs, %0" : "=r"(gates[vector].selector));
	gates[vector].low = (uint16_t)handler;
	gates[vector].type = INTERRUPT_GATE;
	gates[vector].high = (uint16_t)(handler >> 16);
}

static __attribute__((interrupt)) TB_UNTRACED void timer(struct interrupt_frame *frame)
{
	(void)frame;
	board_tick();
	APIC_EOI = 0;
}

/* All exceptions share it, so it cannot say which. */
static __attribute__((interrupt)) TB_UNTRACED void unexpected(struct interrupt_frame *frame)
{
	(void)frame;
	board_fault(0);
}

static void take_interrupts(void)
{
	const struct __attribute__((packed)) {
		uint16_t limit;
		const struct gate *base;
	} table = { sizeof(gates) - 1, gates };

	__asm__ __volatile__("lidt %0" : : "m"(table) : "memory");
	APIC_SPURIOUS = APIC_ENABLE;
	APIC_TIMER_DIVIDE = DIVIDE_BY_1;
	board_unmask(FLAGS_IF);
}

/* The APIC timer's count, and the TSC at that moment: the closest pair of several. */
static uint32_t read_both(uint64_t *tsc)
{
	uint64_t closest = UINT64_MAX;
	uint32_t count = 0;

	for (int i = 0; i < CALIBRATION_TRIES; i++) {
		uint64_t before = board_clock();
		uint32_t now = APIC_TIMER_NOW;
		uint64_t taken = board_clock() - before;

		if (taken <= closest) {
			closest = taken;
			count = now;
			*tsc = before;
		}
	}
	return count;
}

/* In 32-bit steps, since the 32-bit image has no library to divide for it. */
static void calibrate(void)
{
	uint64_t begin = 0;
	uint64_t end = 0;
	uint32_t counts;

	APIC_TIMER_START = UINT32_MAX;
	counts = read_both(&begin);
	while (counts - APIC_TIMER_NOW < CALIBRATION_COUNTS)
		continue;
	counts -= read_both(&end);
	board_clock_hz = (uint64_t)((uint32_t)((end - begin) >> 2) / (counts / 40000)) * 100000;
}

void board_set_up(void)
{
	out(PIC_MASK, UINT8_MAX);
	for (unsigned int vector = 0; vector < BOARD_TIMER_IRQ; vector++)
		board_set_gate(vector, (uintptr_t)unexpected);
	board_set_gate(BOARD_TIMER_IRQ, (uintptr_t)timer);

	board_stop_timer();
	take_interrupts();
	calibrate();
}

void board_boot_other(void)
{
	take_interrupts();
	board_run_other();
}

void board_wake_cpus(void)
{
	volatile char *copy = (volatile char *)(uintptr_t)(TRAMPOLINE_PAGE * PAGE_BYTES);

	for (const char *from = board_trampoline; from < board_trampoline_end; from++)
		*copy++ = *from;
	APIC_COMMAND = INIT_ALL_OTHERS;
	APIC_COMMAND = START_ALL_OTHERS | TRAMPOLINE_PAGE;
}

void board_arm_timer(void)
{
	APIC_TIMER = TIMER_PERIODIC | BOARD_TIMER_IRQ;
	APIC_TIMER_START = APIC_TIMER_HZ / BOARD_TICK_HZ;
}

void board_stop_timer(void)
{
	APIC_TIMER = TIMER_MASKED;
}

uintptr_t board_mask(void)
{
	uintptr_t flags;

	__asm__ __volatile__("pushf\n\tpop %0\n\tcli" : "=r"(flags) : : "memory");
	return flags & FLAGS_IF;
}

void board_unmask(uintptr_t before)
{
	if (before)
		__asm__ __volatile__("sti" : : : "memory");
}

void board_idle(void)
{
	__asm__ __volatile__("hlt" : : : "memory");
}

void board_put(uint8_t byte)
{
	while (!(in(SERIAL_STATUS)&SERIAL_TX_EMPTY))
		continue;
	out(SERIAL_DATA, byte);
}

/* QEMU's status is twice the value plus one, and 1 is also how it fails by itself: so 3 and 5. */
void board_exit(int status)
{
	for (;;)
		out(EXIT_PORT, status ? 2 : 1);
}

void board_reset(void)
{
	board_mask();
	out(RESET_PORT, RESET_NOW);
	for (;;)
		board_idle();
}
