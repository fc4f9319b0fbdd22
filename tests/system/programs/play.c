/*
 * play CPUS: writes the trace that standard input describes to standard output, through the real
 * runtime under the tests' port. A line is "MICROSECONDS CPU EVENT", and the clock starts at 0.
 * Thread N is named tN and has priority N, and a span or a function N is named sN or fN. The
 * events:
 *
 *   preempt NEXT   sleep NEXT   wait_lock NEXT   wait NEXT   die NEXT   (switches, by state)
 *   create THREAD   exit THREAD   wake THREAD   context THREAD   irq IRQ   irq_exit IRQ
 *   block LOCK   acquire LOCK   release LOCK   begin SPAN   end SPAN   call F   return F
 *   mark   (any other entry)   lost   (an entry that is torn)   crash   (a fault's freeze)
 *   process   (the trace is a hosted process's)   disable CLASSES
 *   mute_irq IRQ   unmute_irq IRQ   mute_object OBJECT
 *   send QUEUE [MESSAGE]   receive QUEUE [MESSAGE]   refuse QUEUE   depth QUEUE DEPTH [CAPACITY]
 *   alloc HEAP ADDRESS BYTES   free HEAP ADDRESS   heap HEAP USED [CAPACITY]
 *   stack THREAD FREE [SIZE]   mask   unmask   still_masked   threshold MICROSECONDS
 *   object_begin ID   object_end ID   function_begin F   function_end F   name OBJECT   (as oN)
 *   rename OBJECT N   (as oN)   delete OBJECT   reset QUEUE   send_for_waiter QUEUE MESSAGE
 *   handoff NEXT [STATE]   wait_reply NEXT   lend LENDER BORROWER
 *   space THREAD SPACE [N]   (named pN, by default after the space; 0 gives no name)
 *   syscall NUMBER [ARGUMENT]   sysret RESULT   fault CAUSE ADDRESS   fault_exit
 *   fault_only CAUSE ADDRESS   ipi CPU IRQ   ipc ENDPOINT LABEL   ipc_thread SERVER LABEL
 *   deliver CLIENT SERVER   reply CLIENT [ERROR]   name_syscall NUMBER   (as cN)
 *
 * Numbers may be in hex. A line that ends in @IP gives that IP to an event whose call has an `_at`
 * form. A block is a wait for a lock, unless a tb_thread_state follows its object. A handoff
 * leaves in TB_WAIT if no state is given.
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
	} switches[] = { { "preempt", TB_PREEMPTED },	  { "sleep", TB_WAIT_SLEEP },
			 { "wait_lock", TB_WAIT_LOCK },	  { "wait", TB_WAIT },
			 { "wait_reply", TB_WAIT_REPLY }, { "die", TB_EXITED } };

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

static void rename_object(uintptr_t object, uintptr_t number)
{
	char name[TB_NAME_BYTES];

	snprintf(name, sizeof(name), "o%lu", (unsigned long)number);
	tb_name_object(object, name);
}

/* The events that take further numbers, or an IP. */
static bool play_resource(const char *verb, uintptr_t id, uintptr_t a, uintptr_t b, uintptr_t ip)
{
	if (!strcmp(verb, "block"))
		tb_block_at(ip, id, a ? a : TB_WAIT_LOCK);
	else if (!strcmp(verb, "acquire"))
		tb_lock_acquire_at(ip, id);
	else if (!strcmp(verb, "release"))
		tb_lock_release_at(ip, id);
	else if (!strcmp(verb, "send"))
		tb_ipc_send_at(ip, id, a);
	else if (!strcmp(verb, "receive"))
		tb_ipc_receive_at(ip, id, a);
	else if (!strcmp(verb, "refuse"))
		tb_queue_refused_at(ip, id);
	else if (!strcmp(verb, "depth"))
		tb_queue_depth(id, a, b);
	else if (!strcmp(verb, "send_for_waiter"))
		TB_PUT_(TB_CLASS_IPC, TB_KIND(TB_EV_IPC_SEND, TB_SEND_FOR_WAITER), id, a);
	else if (!strcmp(verb, "reset"))
		tb_queue_reset(id);
	else if (!strcmp(verb, "delete"))
		tb_object_delete(id);
	else if (!strcmp(verb, "rename"))
		rename_object(id, a);
	else if (!strcmp(verb, "alloc"))
		tb_alloc_at(ip, id, a, b);
	else if (!strcmp(verb, "free"))
		tb_free_at(ip, id, a);
	else if (!strcmp(verb, "heap"))
		tb_heap_usage(id, a, b);
	else if (!strcmp(verb, "stack"))
		tb_stack_free(id, a, b);
	else if (!strcmp(verb, "mask"))
		tb_masked_begin_at(ip);
	else if (!strcmp(verb, "unmask"))
		tb_masked_end();
	else if (!strcmp(verb, "still_masked"))
		tb_masked_so_far();
	else if (!strcmp(verb, "threshold"))
		tb_masked_threshold((uint32_t)id);
	else
		return false;
	return true;
}

/* The calls of tbuf/kernel.h. `count` says how many numbers the line has. */
static bool play_kernel(const char *verb, unsigned int cpu, long id, long a, long b, int count)
{
	char name[TB_NAME_BYTES];

	if (!strcmp(verb, "handoff")) {
		tb_handoff(running[cpu], running[cpu], count > 1 ? a : TB_WAIT, id, id);
		running[cpu] = (uintptr_t)id;
	} else if (!strcmp(verb, "space")) {
		snprintf(name, sizeof(name), "p%ld", count > 2 ? b : a);
		tb_thread_space(id, a, count > 2 && !b ? NULL : name);
	} else if (!strcmp(verb, "name_syscall")) {
		snprintf(name, sizeof(name), "c%ld", id);
		tb_name_syscall(id, name);
	} else if (!strcmp(verb, "syscall") && count > 1) {
		tb_syscall_enter(id, a);
	} else if (!strcmp(verb, "syscall")) {
		tb_syscall_enter(id);
	} else if (!strcmp(verb, "sysret")) {
		tb_syscall_exit(id);
	} else if (!strcmp(verb, "fault")) {
		tb_fault_enter(id, a);
	} else if (!strcmp(verb, "fault_exit")) {
		tb_fault_exit();
	} else if (!strcmp(verb, "fault_only")) {
		tb_fault(id, a);
	} else if (!strcmp(verb, "lend")) {
		tb_lend_time(id, a);
	} else if (!strcmp(verb, "ipi")) {
		tb_ipi_send(id, a);
	} else if (!strcmp(verb, "ipc")) {
		tb_ipc_call(id, a);
	} else if (!strcmp(verb, "ipc_thread")) {
		tb_ipc_call_thread(id, a);
	} else if (!strcmp(verb, "deliver")) {
		tb_ipc_deliver(id, a);
	} else if (!strcmp(verb, "reply")) {
		tb_ipc_reply(id, a);
	} else {
		return false;
	}
	return true;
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
	} else if (!strcmp(verb, "name")) {
		*name = 'o';
		tb_name_object(id, name);
	} else if (!strcmp(verb, "object_begin")) {
		tb_object_span_begin(id);
	} else if (!strcmp(verb, "object_end")) {
		tb_object_span_end(id);
	} else if (!strcmp(verb, "function_begin")) {
		tb_function_span_begin(id);
	} else if (!strcmp(verb, "function_end")) {
		tb_function_span_end(id);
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
	} else if (!strcmp(verb, "process")) {
		tb_buffer()->pid = 1;
	} else if (!strcmp(verb, "disable")) {
		tb_disable((uint32_t)id);
	} else if (!strcmp(verb, "crash")) {
		tb_freeze_fault(0);
	} else if (!strcmp(verb, "mute_irq")) {
		(void)tb_mute_irq(id);
	} else if (!strcmp(verb, "mute_object")) {
		(void)tb_mute_object(id);
	} else if (!strcmp(verb, "unmute_irq")) {
		tb_unmute_irq(id);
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
		const char *ip = strchr(line, '@');
		unsigned int us = 0, cpu = 0;
		long id = 0, a = 0, b = 0;
		char verb[16] = "";
		int given = sscanf(line, "%u %u %15s %li %li %li", &us, &cpu, verb, &id, &a, &b);

		if (given < 3 || cpu >= cpus) {
			fprintf(stderr, "play: bad line: %s", line);
			return 2;
		}
		fake_at(cpu, us * 1000ull);
		if (!play_kernel(verb, cpu, id, a, b, given - 3) &&
		    !play_resource(verb, (uintptr_t)id, (uintptr_t)a, (uintptr_t)b,
				   ip ? strtoul(ip + 1, NULL, 0) : 0))
			play(verb, cpu, (uintptr_t)id);
	}

	if (streams)
		return fflush(stdout) != 0;
	header = tb_buffer();
	return !fwrite(header, header->ring_offset + cpus * TB_RING_BYTES(SLOTS), 1, stdout);
}
