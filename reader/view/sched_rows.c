/* Switches and ready events as rows. */
#include "reader/view/sched_rows.h"

#include "reader/view/describe.h"

const struct column switch_columns[SWITCH_COLUMNS] = {
	[SWITCH_TIME] = { "time_ns", COLUMN_TIME, COLUMN_IS_WHEN },
	[SWITCH_CPU] = { "cpu", COLUMN_NUMBER, COLUMN_IS_CPU },
	[SWITCH_PREV] = { "prev", COLUMN_ID, COLUMN_IS_THREAD },
	[SWITCH_PREV_NAME] = { "prev_name", COLUMN_TEXT, COLUMN_IS_THREAD | COLUMN_LASTING },
	[SWITCH_PREV_STATE] = { "prev_state", COLUMN_TEXT, COLUMN_LASTING },
	[SWITCH_NEXT] = { "next", COLUMN_ID, COLUMN_IS_THREAD },
	[SWITCH_NEXT_NAME] = { "next_name", COLUMN_TEXT, COLUMN_IS_THREAD | COLUMN_LASTING },
	[SWITCH_READY_BY] = { "ready_by", COLUMN_ID, 0 },
	[SWITCH_WAIT] = { "wait_ns", COLUMN_DURATION, 0 },
	[SWITCH_READY] = { "ready_ns", COLUMN_DURATION, 0 },
	[SWITCH_RUN] = { "run_ns", COLUMN_DURATION, 0 },
	[SWITCH_READY_BY_NAME] = { "ready_by_name", COLUMN_TEXT, COLUMN_LASTING },
	[SWITCH_READY_IRQ] = { "ready_irq", COLUMN_ID, 0 },
	[SWITCH_PREV_PRIORITY] = { "prev_priority", COLUMN_SIGNED, 0 },
	[SWITCH_NEXT_PRIORITY] = { "next_priority", COLUMN_SIGNED, 0 },
	[SWITCH_WAIT_STATE] = { "wait_state", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_LASTING },
	[SWITCH_END_STATE] = { "end_state", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_LASTING },
	[SWITCH_IRQ_TIME] = { "irq_ns", COLUMN_DURATION, 0 },
	[SWITCH_PMC1] = { "pmc1", COLUMN_NUMBER, 0 },
	[SWITCH_PMC2] = { "pmc2", COLUMN_NUMBER, 0 },
	[SWITCH_NUMBER] = { "number", COLUMN_NUMBER, COLUMN_UNLISTED },
	[SWITCH_HIDDEN] = { "hidden", COLUMN_FLAG, 0 },
	[SWITCH_FROM] = { "from", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_PADDED },
	[SWITCH_TO] = { "to", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_PADDED },
	[SWITCH_READIER] = { "readier", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_PADDED },
};

const struct column ready_columns[READY_COLUMNS] = {
	[READY_TIME] = { "time_ns", COLUMN_TIME, COLUMN_IS_WHEN },
	[READY_CPU] = { "cpu", COLUMN_NUMBER, COLUMN_IS_CPU },
	[READY_THREAD] = { "thread", COLUMN_ID, COLUMN_IS_THREAD },
	[READY_NAME] = { "name", COLUMN_TEXT, COLUMN_IS_THREAD | COLUMN_LASTING },
	[READY_BY] = { "by", COLUMN_ID, 0 },
	[READY_BY_NAME] = { "by_name", COLUMN_TEXT, COLUMN_LASTING },
	[READY_IN_IRQ] = { "in_irq", COLUMN_FLAG, 0 },
	[READY_LATENCY] = { "latency_ns", COLUMN_DURATION, 0 },
	[READY_IRQ] = { "irq", COLUMN_ID, 0 },
	[READY_EFFECT] = { "effect", COLUMN_TEXT, COLUMN_LASTING },
	[READY_NUMBER] = { "number", COLUMN_NUMBER, COLUMN_UNLISTED },
	[READY_HIDDEN] = { "hidden", COLUMN_FLAG, 0 },
	[READY_READIED] = { "readied", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_PADDED },
	[READY_READIER] = { "readier", COLUMN_TEXT, COLUMN_UNLISTED | COLUMN_PADDED },
};

/* `place` says which of the row's labels it is. */
static inline const char *thread_label(struct sched_row *row, size_t place,
				       const struct tb_thread *thread, const char *name)
{
	struct text label = text_in(row->texts[place], LABEL_BYTES);

	if (!thread)
		return NULL;
	labels_add(&row->labels, &label, thread->id, name);
	return text_string(&label);
}

/* A wake-up from an interrupt is credited to the interrupt, not to the interrupted thread. */
static const char *irq_label(struct sched_row *row, size_t place, uint64_t irq)
{
	struct text label = text_in(row->texts[place], LABEL_BYTES);

	text_add(&label, "irq");
	if (irq != TB_UNKNOWN) {
		text_char(&label, ' ');
		describe_id(&label, row->trace, TB_NAME_IRQ, irq);
	}
	return text_string(&label);
}

void switch_row(struct sched_row *row, const struct tb_switch_data *data)
{
	union cell *cells = row->cells;

	cells[SWITCH_TIME].number = data->time_ns;
	cells[SWITCH_CPU].number = data->cpu;
	cells[SWITCH_PREV].number = thread_id_cell(data->prev);
	cells[SWITCH_PREV_NAME].text = data->prev_name;
	cells[SWITCH_PREV_STATE].text = state_name(data->prev_state);
	cells[SWITCH_NEXT].number = thread_id_cell(data->next);
	cells[SWITCH_NEXT_NAME].text = data->next_name;
	cells[SWITCH_READY_BY].number = thread_id_cell(data->readier);
	cells[SWITCH_WAIT].number = data->wait_ns;
	cells[SWITCH_READY].number = data->ready_ns;
	cells[SWITCH_RUN].number = data->run_ns;
	cells[SWITCH_READY_BY_NAME].text = data->readier_name;
	cells[SWITCH_READY_IRQ].number = data->readied_in_irq ? data->readier_irq : TB_UNKNOWN;
	cells[SWITCH_PREV_PRIORITY].integer = priority_cell(data->prev_priority);
	cells[SWITCH_NEXT_PRIORITY].integer = priority_cell(data->next_priority);
	cells[SWITCH_WAIT_STATE].text = state_name(data->wait_state);
	cells[SWITCH_END_STATE].text = state_name(data->end_state);
	cells[SWITCH_IRQ_TIME].number = data->irq_ns;
	cells[SWITCH_PMC1].number = data->pmc[0];
	cells[SWITCH_PMC2].number = data->pmc[1];
	cells[SWITCH_NUMBER].number = data->flags & TB_RECORD_NO_NUMBER ? TB_UNKNOWN : data->number;
	cells[SWITCH_HIDDEN].number = !!(data->flags & TB_RECORD_HIDDEN);

	if (!(row->used >> SWITCH_FROM))
		return;
	cells[SWITCH_FROM].text = thread_label(row, 0, data->prev, data->prev_name);
	cells[SWITCH_TO].text = thread_label(row, 1, data->next, data->next_name);
	cells[SWITCH_READIER].text =
		data->readied_in_irq ? irq_label(row, 2, data->readier_irq)
				     : thread_label(row, 2, data->readier, data->readier_name);
}

void ready_row(struct sched_row *row, const struct tb_ready_data *data)
{
	static const char *const effects[] = { [TB_READY_WOKE] = "woke",
					       [TB_READY_DEFERRED] = "deferred",
					       [TB_READY_REDUNDANT] = "redundant" };
	union cell *cells = row->cells;

	cells[READY_TIME].number = data->time_ns;
	cells[READY_CPU].number = data->cpu;
	cells[READY_THREAD].number = thread_id_cell(data->thread);
	cells[READY_NAME].text = data->name;
	cells[READY_BY].number = thread_id_cell(data->readier);
	cells[READY_BY_NAME].text = data->readier_name;
	cells[READY_IN_IRQ].number = data->in_irq;
	cells[READY_LATENCY].number = data->latency_ns;
	cells[READY_IRQ].number = data->in_irq ? data->irq : TB_UNKNOWN;
	cells[READY_EFFECT].text =
		data->effect <= TB_READY_REDUNDANT ? effects[data->effect] : NULL;
	cells[READY_NUMBER].number = data->flags & TB_RECORD_NO_NUMBER ? TB_UNKNOWN : data->number;
	cells[READY_HIDDEN].number = !!(data->flags & TB_RECORD_HIDDEN);

	if (!(row->used >> READY_READIED))
		return;
	cells[READY_READIED].text = thread_label(row, 0, data->thread, data->name);
	cells[READY_READIER].text =
		data->in_irq ? irq_label(row, 1, data->irq)
			     : thread_label(row, 1, data->readier, data->readier_name);
}
