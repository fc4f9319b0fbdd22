/*
 * Whom a wait depended on, where that is not its readier: the server of a call that a timeout or
 * another CPU's interrupt has ended, and the sender of such an interrupt.
 */
#include "reader/analysis/why/history_state.h"
#include "reader/event/payload.h"

static struct awaited awaited_now(struct history *history, const struct tb_thread *thread)
{
	const struct window window = history_window(history, thread, 0);

	return (struct awaited){ thread, window.until_ns, window.dispatch, window.occupant };
}

/* The thread that logged the entry, if it is running and is not idle. */
static const struct tb_thread *logger(const struct history *history, const struct tb_record *record)
{
	const struct cpu_past *cpu = &history->cpus.items[record->cpu];

	return cpu->latest.holder == HOLDER_THREAD && cpu->running &&
			       cpu->running->id == record->ctx && !(record->kind & TB_ENTRY_IN_IRQ)
		       ? cpu->running
		       : NULL;
}

void history_note_departure(struct history *history, const struct tb_thread *thread)
{
	struct thread_past *past = past_of(history, thread);
	struct departure *left = &past->left;
	struct ipc_call call;

	past->server = NULL;
	past->answer.thread = NULL;
	history->has_calls |= left->state == TB_WAIT_REPLY;
	if (!history->has_calls || !state_is_wait(left->state) || left->state == TB_WAIT_LOCK ||
	    !trace_ipc_call(history->trace, thread, &call))
		return;

	left->state = TB_WAIT_REPLY;
	left->object = call.endpoint;
	left->label = call.label;
	left->has_label = true;
	left->ip = call.ip;
	past->server = call.server;
}

/* The client of a delivery or a reply, if it is off its CPU in that call. */
static struct thread_past *waiting_client(struct history *history, const struct tb_record *record)
{
	const struct tb_thread *client =
		tb_trace_thread(history->trace, record->cpu, record_client(record));

	return client && past_of(history, client)->left.state == TB_WAIT_REPLY &&
			       trace_thread_state(history->trace, client).status == THREAD_WAITING
		       ? past_of(history, client)
		       : NULL;
}

static void on_reply(struct history *history, const struct tb_record *record)
{
	struct thread_past *past = waiting_client(history, record);
	const struct tb_thread *replier = logger(history, record);

	if (!past)
		return;
	if (record_result(record) || !replier)
		replier = past->server;
	if (replier)
		past->answer = awaited_now(history, replier);
	if (record_result(record) && past->server)
		history->given_up =
			tb_trace_thread(history->trace, record->cpu, record_client(record));
}

static void on_ipi(struct history *history, const struct tb_record *record)
{
	const struct tb_thread *sender = logger(history, record);
	struct sent_ipi *ipi = ipis_send(&history->ipis, sender, record);

	if (!ipi || !sender)
		return;
	ipi->tag[0] = past_of(history, sender)->dispatch;
	ipi->tag[1] = latest_occupant(history, record->cpu);
}

/* With several senders it is not known on whose behalf the handler wakes a thread. */
static void on_handler(struct history *history, const struct tb_record *record)
{
	struct cpu_past *cpu = &history->cpus.items[record->cpu];
	struct sent_ipi ipi;

	if (cpu->ipi == record_irq(record))
		cpu->has_ipi = false;
	for (bool first = true; ipis_take(&history->ipis, record, &ipi); first = false) {
		if (!first && ipi.sender != cpu->ipi_sender.thread)
			ipi.sender = NULL;
		cpu->ipi_sender =
			(struct awaited){ ipi.sender, ipi.time_ns, ipi.tag[0], ipi.tag[1] };
		cpu->ipi = ipi.irq;
		cpu->has_ipi = true;
	}
}

void history_note_call(struct history *history, const struct tb_record *record)
{
	uint32_t type = record_type(record);
	struct thread_past *past;

	if (type == TB_EV_IRQ_ENTER) {
		on_handler(history, record);
	} else if (type == TB_EV_IPI_SEND) {
		history->has_ipis = true;
		on_ipi(history, record);
	} else if (type == TB_EV_IPC_REPLY) {
		history->has_calls = true;
		on_reply(history, record);
	} else if (type == TB_EV_IPC_DELIVER) {
		history->has_calls = true;
		past = waiting_client(history, record);
		if (past && record_server(record))
			past->server =
				tb_trace_thread(history->trace, record->cpu, record_server(record));
	} else if (type == TB_EV_IPC_CALL || type == TB_EV_IPC_CALL_THREAD) {
		history->has_calls = true;
	}
}

void history_note_awaited(struct history *history, const struct tb_thread *thread)
{
	struct thread_past *past = past_of(history, thread);
	struct wakeup *wakeup = &past->wakeup;
	const struct cpu_past *cpu = &history->cpus.items[wakeup->cpu];
	struct awaited awaited = past->answer;
	struct ipc_call call;

	if (!awaited.thread && wakeup->in_irq && cpu->has_ipi && cpu->ipi == wakeup->irq) {
		awaited = cpu->ipi_sender;
	} else if (!awaited.thread && wakeup->in_irq && past->server &&
		   trace_ipc_call(history->trace, thread, &call) && call.server) {
		/* A timeout, whose error the client will log itself. */
		awaited = awaited_now(history, call.server);
		history->given_up = thread;
	}
	if (!awaited.thread || awaited.thread == wakeup->readier || awaited.thread == thread)
		return;
	wakeup->behind = awaited.thread;
	wakeup->behind_until_ns = awaited.until_ns;
	wakeup->dispatch = awaited.dispatch;
	wakeup->occupant = awaited.occupant;
}

void history_calls_gap(struct history *history, const struct tb_gap *gap)
{
	struct sent_ipi lost;

	while (ipis_lose(&history->ipis, gap, &lost))
		continue;
	for (size_t i = 0; history->has_ipis && i < history->cpus.count; i++)
		history->cpus.items[i].has_ipi = false;
}

void history_pin_awaited(struct history *history)
{
	for (size_t i = 0; i < history->threads.count; i++) {
		const struct thread_past *past = &history->threads.items[i];

		trace_pin(history->trace, past->server, NULL);
		trace_pin(history->trace, past->answer.thread, NULL);
		trace_pin(history->trace, past->wakeup.behind, NULL);
	}
	for (size_t i = 0; i < history->cpus.count; i++)
		trace_pin(history->trace, history->cpus.items[i].ipi_sender.thread, NULL);
	for (size_t i = 0; i < history->ipis.pending.count; i++)
		trace_pin(history->trace, history->ipis.pending.items[i].sender, NULL);
}
