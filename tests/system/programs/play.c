/*
 * play CPUS: writes the trace that standard input describes to standard output, through the real
 * runtime under the tests' port. A line is "MICROSECONDS CPU EVENT", and the clock starts at 0.
 * Thread N is named tN and has priority N, and a span or a function N is named sN or fN. The
 * events:
 *
 *   preempt NEXT   sleep NEXT   wait_lock NEXT   wait NEXT   die NEXT   (switches, by state)
 *   create THREAD   exit THREAD   wake THREAD   context THREAD   irq IRQ   irq_exit IRQ
 *   block LOCK   acquire LOCK   release LOCK   begin SPAN   end SPAN   call F   return F
 *   mark   (any other entry)   lost   (an entry that is torn)
 *
 * play CPUS stream: writes a stream in place of the buffer, as these events send it:
 *
 *   poll   (a round, if one is due)   flush   mute   (a round that the line loses)
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tbuf/stream.h>

#include "port/fake.h"

#define SLOTS 1024
#define NAMED_FUNCTIONS 4

#define CPUS 4

static uintptr_t running[CPUS];
static struct tb_streamer streamer;
static struct tb_stream_cursor cursors[CPUS];
static bool muted;

static size_t to_output(void *user, const uint8_t *bytes, size_t size)
{
	(void)user;
	return muted ? size : fwrite(bytes, 1, size, stdout);
}

static bool play_switch(const char *verb, unsigned int cpu, uintptr_t next)
{
	static const struct {
		const char *verb;
		enum tb_thread_state state;
	} switches[] = { { "preempt", TB_PREEMPTED },
			 { "sleep", TB_WAIT_SLEEP },
			 { "wait_lock", TB_WAIT_LOCK },
			 { "wait", TB_WAIT },
			 { "die", TB_EXITED } };

	for (size_t i = 0; i < sizeof(switches) / sizeof(*switches); i++) {
		if (!strcmp(verb, switches[i].verb)) {
			tb_switch(running[cpu], running[cpu], switches[i].state, next, next);
			running[cpu] = next;
			return true;
		}
	}
	return false;
}

static void play_span(bool begins, uintptr_t span)
{
	if (begins && span == 1)
		tb_span_begin("s1");
	else if (begins)
		tb_span_begin("s2");
	else if (span == 1)
		tb_span_end("s1");
	else
		tb_span_end("s2");
}

static void play(const char *verb, unsigned int cpu, uintptr_t id)
{
	char name[TB_NAME_BYTES];

	snprintf(name, sizeof(name), "t%u", (unsigned int)id);
	if (!strcmp(verb, "create")) {
		tb_thread_create(id, name, id);
	} else if (!strcmp(verb, "exit")) {
		tb_thread_exit(id);
	} else if (!strcmp(verb, "wake")) {
		tb_ready(id);
	} else if (!strcmp(verb, "context")) {
		running[cpu] = id;
		tb_set_context(id);
	} else if (!strcmp(verb, "irq")) {
		tb_irq_enter(id);
	} else if (!strcmp(verb, "irq_exit")) {
		tb_irq_exit(id);
	} else if (!strcmp(verb, "block")) {
		tb_block(id, TB_WAIT_LOCK);
	} else if (!strcmp(verb, "acquire")) {
		tb_lock_acquire(id);
	} else if (!strcmp(verb, "release")) {
		tb_lock_release(id);
	} else if (!strcmp(verb, "begin") || !strcmp(verb, "end")) {
		play_span(*verb == 'b', id);
	} else if (!strcmp(verb, "call")) {
		tb_function_enter(id);
	} else if (!strcmp(verb, "return")) {
		tb_function_exit(id);
	} else if (!strcmp(verb, "mark")) {
		tb_value("mark", 0);
	} else if (!strcmp(verb, "lost")) {
		tb_value("mark", 0);
		fake_slot(cpu, fake_ring(cpu)->head.narrow[0] - 1)->payload[1] ^= 0x100;
	} else if (!strcmp(verb, "poll") || !strcmp(verb, "mute")) {
		muted = *verb == 'm';
		while (tb_stream_poll(&streamer) > 0)
			continue;
		muted = false;
	} else if (!strcmp(verb, "flush")) {
		tb_stream_flush(&streamer);
	} else if (!play_switch(verb, cpu, id)) {
		fprintf(stderr, "play: no such event: %s\n", verb);
		exit(2);
	}
}

int main(int argc, char **argv)
{
	bool streams = argc == 3 && !strcmp(argv[2], "stream");
	unsigned int cpus = argc == 2 + streams ? (unsigned int)strtoul(argv[1], NULL, 10) : 0;
	const struct tb_header *header;
	char line[80];

	if (!cpus || cpus > CPUS) {
		fputs("usage: play CPUS [stream]\n", stderr);
		return 2;
	}
	fake_start(fake_config(cpus, SLOTS));
	tb_stream_start(&streamer, cursors, CPUS, to_output, NULL, 0);
	for (unsigned int function = 1; function <= NAMED_FUNCTIONS; function++) {
		snprintf(line, sizeof(line), "f%u", function);
		tb_name_function(function, line);
	}

	while (fgets(line, sizeof(line), stdin)) {
		unsigned int us = 0, cpu = 0, id = 0;
		char verb[16] = "";

		if (sscanf(line, "%u %u %15s %u", &us, &cpu, verb, &id) < 3 || cpu >= cpus) {
			fprintf(stderr, "play: bad line: %s", line);
			return 2;
		}
		fake_at(cpu, us * 1000ull);
		play(verb, cpu, id);
	}

	if (streams)
		return fflush(stdout) != 0;
	header = tb_buffer();
	return !fwrite(header, header->ring_offset + cpus * TB_RING_BYTES(SLOTS), 1, stdout);
}
