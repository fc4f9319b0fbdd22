// SPDX-License-Identifier: MIT OR GPL-2.0
/*
 * Traces from NMIs that land on a CPU which is busy tracing. Loading it runs the test: a thread on
 * CPU 1 writes as fast as it can, while this CPU sends it NMIs. Every other one is raised by a
 * probe in the middle of a write, so that some land there whatever the host does. The parameters
 * hold the counts.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/kthread.h>
#include <linux/module.h>

#include <asm/apic.h>
#include <asm/nmi.h>

#include <tbuf/tbuf.h>

#define EVENT_NMI 100
#define EVENT_THREAD 101
#define TARGET_CPU 1
#define NMIS 200
#define WRITES_FOR_AN_NMI 200

static unsigned int nmis;
module_param(nmis, uint, 0444);
static unsigned int writes;
module_param(writes, uint, 0444);
static unsigned int nested; /* NMIs that came inside a write */
module_param(nested, uint, 0444);

static unsigned int sent;
static bool writing;
static bool wanted_inside;

static void send_nmi(void)
{
	apic->send_IPI_mask(cpumask_of(TARGET_CPU), NMI_VECTOR);
}

static int in_mid_write(struct kprobe *probe, struct pt_regs *registers)
{
	if (smp_processor_id() == TARGET_CPU && READ_ONCE(writing) && READ_ONCE(wanted_inside)) {
		WRITE_ONCE(wanted_inside, false);
		send_nmi();
	}
	return 0;
}

/* A write reads its counters after it has loaded the head, and before it moves it. */
static struct kprobe mid_write = { .symbol_name = "tbuf:read_event", .pre_handler = in_mid_write };

static int on_nmi(unsigned int type, struct pt_regs *registers)
{
	tb_event(EVENT_NMI, nmis, ~nmis);
	nested += READ_ONCE(writing);
	WRITE_ONCE(nmis, nmis + 1);
	return NMI_HANDLED;
}

/* Keeps pace with the sender, so that the ring holds it all however the host runs the two. */
static int write_events(void *data)
{
	while (!kthread_should_stop()) {
		if (writes < READ_ONCE(sent) * WRITES_FOR_AN_NMI) {
			WRITE_ONCE(writing, true);
			tb_event(EVENT_THREAD, writes, ~writes);
			WRITE_ONCE(writing, false);
			WRITE_ONCE(writes, writes + 1);
		} else {
			cond_resched();
		}
	}
	return 0;
}

/* Each sets off with a batch of writes, and is waited for: two at once would merge into one. */
static long send_nmis(void *data)
{
	while (sent < NMIS) {
		bool inside = sent % 2;

		WRITE_ONCE(wanted_inside, inside);
		smp_store_release(&sent, sent + 1);
		udelay(sent % 20);
		if (!inside)
			send_nmi();
		while (READ_ONCE(nmis) < sent)
			usleep_range(100, 200);
	}
	return 0;
}

static int __init nmi_load(void)
{
	struct task_struct *writer;
	int error;

	tb_name_event(EVENT_NMI, "from_nmi", "count:u check:u");
	tb_name_event(EVENT_THREAD, "from_thread", "count:u check:u");
	error = register_nmi_handler(NMI_LOCAL, on_nmi, 0, "tbuf_nmi");
	if (error)
		return error;
	error = register_kprobe(&mid_write);
	if (error) {
		unregister_nmi_handler(NMI_LOCAL, "tbuf_nmi");
		return error;
	}

	writer = kthread_run_on_cpu(write_events, NULL, TARGET_CPU, "tbuf_nmi/%u");
	if (!IS_ERR(writer)) {
		work_on_cpu(0, send_nmis, NULL);
		kthread_stop(writer);
	}
	unregister_kprobe(&mid_write);
	unregister_nmi_handler(NMI_LOCAL, "tbuf_nmi");
	return PTR_ERR_OR_ZERO(writer);
}

static void __exit nmi_unload(void)
{
}

module_init(nmi_load);
module_exit(nmi_unload);

MODULE_DESCRIPTION("A test of tracing from NMIs");
MODULE_LICENSE("Dual MIT/GPL");
