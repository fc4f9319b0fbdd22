/*
 * Numbers and strings at the edges of their fields, in C and C++ alike. Each line of
 * tests/support/values.sh says what one call must read as. It streams its trace to standard output.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tbuf/hosted.h>
#include <tbuf/stream.h>

struct flags {
	unsigned int level : 3;
};

static void values(void)
{
	struct flags flags = { 5 };
	uint64_t all_ones = UINT64_MAX;
	float single = 3.7f;

	tb_value("volts", 3.7);
	tb_value("single", single);
	tb_value("sum", 0.1 + 0.2);
	tb_value("long", (long double)-0.25);
	tb_value("huge", 1e300);
	tb_value("infinite", -INFINITY);
	tb_value("unsigned", all_ones);
	tb_value("top", (uint64_t)1 << 63);
	tb_value("least", INT64_MIN);
	tb_value("word", UINT32_MAX);
	tb_value("short", (short)-2);
	tb_value("bits", flags.level);
	tb_value("enum", TB_WAIT);
	tb_value("pointer", (void *)16);
}

static void fields(void)
{
	volatile int id = 16385;
	volatile int negative = -1;
	volatile int state = 256;
	volatile int priority = 40000;
	volatile uint16_t narrow = 40000;
	volatile uint16_t fitting = 30000;
	volatile int64_t wide = 0x100000005;

	tb_name_event(1, "one", "");
	tb_event(id, 7);
	tb_event(negative);
	tb_event(id - 2);
	tb_thread_create(1, "a", priority);
	tb_switch(0, -32767, TB_PREEMPTED, 1, 32767);
	tb_switch(1, narrow, state, 0, negative);
	tb_switch(0, fitting, TB_YIELDED, 1, narrow);
	tb_thread_priority(1, wide);
	tb_block(2, state);
	tb_ipc_send(3, wide);
}

static void strings(void)
{
	size_t page = (size_t)getpagesize();
	char *pages = (char *)mmap(NULL, 2 * page, PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const char *unmapped = (const char *)(uintptr_t)0x10;
	char *last_four = pages + page - 4;
	char token[] = "abcdSECRET";
	char longer[200] = "";

	mprotect(pages + page, page, PROT_NONE);
	memset(last_four, 'z', 4);
	memset(longer, 'x', sizeof(longer) - 1);

	TB_LOG("token %.4s", token);
	TB_LOG("star %.*s|%*.*s|", 4, token, -6, 2, token);
	TB_LOG("edge %.4s %.0s.", last_four, last_four + 4);
	TB_LOG("%.3s then %s", longer, "second");
	TB_LOG("%%s %d %.1s", 1, token);
	TB_LOG("bare %s and %d, %s", "one", 2, "three");
#pragma GCC diagnostic ignored "-Wformat"
#pragma GCC diagnostic ignored "-Wpedantic"
	TB_LOG("address %p %s", unmapped, "after");
	TB_LOG("%2$.*1$s %3$s", 3, token, "placed");
}

static size_t print(void *user, const uint8_t *bytes, size_t size)
{
	return fwrite(bytes, 1, size, (FILE *)user);
}

int main(void)
{
	static struct tb_stream_cursor cursors[TB_MAX_CPUS];
	static struct tb_streamer streamer;

	tb_hosted_bind_cpu(0);
	values();
	fields();
	strings();
	tb_stream_start(&streamer, cursors, TB_MAX_CPUS, print, stdout, 0);
	return tb_stream_flush(&streamer);
}
