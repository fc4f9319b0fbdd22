/* Makes every tracing call, and prints what was evaluated and recorded. It is C and C++ alike. */
#include <inttypes.h>
#include <stdio.h>

#include <tbuf/tbuf.h>

/* Returns `count`, stepped by each argument that was evaluated. */
static int every_call(int count)
{
	static const char object = 0;
	const char *text = "text";

	tb_thread_create(++count, text, 1);
	tb_thread_name(++count, text);
	tb_thread_priority(++count, -1);
	tb_ready(++count);
	tb_switch(++count, 1, TB_WAIT_SLEEP, 2, 3);
	tb_irq_enter(++count);
	tb_irq_exit(++count);
	tb_block(&object, TB_WAIT_LOCK);
	tb_lock_acquire(&object);
	tb_lock_release(&object);
	tb_ipc_send(&object, ++count);
	tb_ipc_receive(&object, ++count);
	tb_event(1);
	tb_event(2, -1, 0.5);
	tb_event(3, ++count, 0.25f, text == NULL, 'c', UINT64_MAX, TB_WAIT, (short)-2, (void *)16);
	tb_span_begin("span");
	tb_value("value", ++count);
	tb_span_end("span");
	TB_LOG("plain");
	TB_LOG("%d %s %s %f %p", ++count, text, "literal", 1.5, (void *)32);
	tb_syscall_enter(++count);
	tb_syscall_enter(1, ++count, (void *)16);
	tb_fault_enter(14, ++count);
	tb_fault_exit();
	tb_fault(++count, (void *)32);
	tb_syscall_exit((uintptr_t)-2);
	tb_thread_space(++count, (void *)48, text);
	tb_ipc_call(5, ++count);
	tb_ipc_call_thread(++count, 6);
	tb_ipc_deliver(1, ++count);
	tb_lend_time(1, ++count);
	tb_ipi_send(0, ++count);
	tb_handoff(++count, 1, TB_WAIT_REPLY, 2, 3);
	tb_ipc_reply(1, ++count);
	count += tb_name_syscall(1, text) + tb_name_fault(2, text) + tb_name_label(3, text);
	tb_thread_exit(++count);
	return count + tb_name_irq(1, text) + tb_name_object(2, text);
}

/* Likewise, for the calls about queues, masks and memory, and those that take an IP. */
static int every_resource_call(int count)
{
	const int heap = 1, queue = 2;

	tb_masked_threshold((uint32_t)++count * 60000000);
	tb_masked_begin();
	tb_masked_begin_at(++count);
	tb_masked_so_far();
	tb_masked_end();
	tb_masked_end();
	tb_block_at(++count, queue, TB_WAIT_SEND);
	tb_lock_acquire_at(TB_RETURN_ADDRESS(), ++count);
	tb_lock_release_at(TB_RETURN_ADDRESS(), ++count);
	tb_ipc_send_at(++count, queue, UINT64_MAX);
	tb_ipc_receive_at(++count, queue, 0);
	tb_queue_refused(++count);
	tb_queue_refused_at(++count, queue);
	tb_queue_depth(queue, ++count, 99);
	tb_object_span_begin(++count);
	tb_object_span_end(++count);
	tb_function_span_begin(++count);
	tb_function_span_end(++count);
	tb_alloc(heap, NULL, ++count);
	tb_alloc_at(++count, heap, 64, 8);
	tb_free(heap, ++count);
	tb_free_at(++count, heap, 64);
	tb_heap_usage(heap, ++count, 99);
	tb_stack_free(1, ++count, 99);
	return count;
}

#if TB_CLASSES
#include <tbuf/hosted.h>

static void print_entries(void)
{
	struct tb_entry entry;

	for (uint32_t number = 0; tb_read(0, number, &entry) == 0; number++) {
		printf("kind %08x", entry.kind);
		if (entry.kind & TB_ENTRY_CONTINUES)
			printf(" %" PRIx64 " %" PRIx64 " %" PRIx64, entry.tsc, entry.ip, entry.ctx);
		/* The rest hold an address, which differs from run to run. */
		if (TB_KIND_TYPE(entry.kind) < TB_EV_BLOCK ||
		    TB_KIND_TYPE(entry.kind) > TB_EV_IPC_RECEIVE)
			printf(" %" PRIx64 " %" PRIx64, entry.payload[0], entry.payload[1]);
		printf("\n");
	}
}
#else
#define tb_hosted_bind_cpu(cpu)
#define print_entries()
#endif

int main(void)
{
	tb_hosted_bind_cpu(0);
	printf("evaluated %d\n", every_resource_call(every_call(0)));
	print_entries();
	return 0;
}
