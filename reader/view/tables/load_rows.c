/* The columns and rows of `tbuf threads --every` on a file. */
#include "reader/view/tables/load_rows.h"

static union cell percent(uint64_t part, uint64_t whole)
{
	return (union cell){ .floating = whole ? 100 * (double)part / (double)whole : (double)NAN };
}

static uint64_t less(uint64_t whole, uint64_t part)
{
	return whole - earlier(whole, part);
}

static const struct column thread_columns[] = {
	{ "time_ns", COLUMN_TIME, 0 },
	{ "thread", COLUMN_ID, 0 },
	{ "name", COLUMN_TEXT, 0 },
	{ "share", COLUMN_FLOAT, 0 },
	{ "run_ns", COLUMN_DURATION, 0 },
	{ "irq_ns", COLUMN_DURATION, 0 },
	{ "cpu", COLUMN_NUMBER, COLUMN_DETAIL },
	{ "until_ns", COLUMN_TIME, COLUMN_DETAIL },
};

static enum tb_next thread_rows(const struct load *load, const struct load_step *step,
				struct table *table)
{
	for (size_t i = 0; i < step->holders.count; i++) {
		const struct holder_load *holder = &step->holders.items[i];
		const struct tb_thread *thread = holder->thread;

		if (thread && selection_has_life(load->selection, thread) &&
		    table_add(table,
			      (union cell[]){
				      { .number = step->range.from_ns },
				      { .number = thread->id },
				      { .text = thread->name },
				      percent(holder->held_ns, step->runs_ns),
				      { .number = holder->held_ns },
				      { .number = load->has_irqs ? holder->irq_ns : TB_UNKNOWN },
				      { .number = thread->id ? TB_UNKNOWN : holder->cpu },
				      { .number = step->range.until_ns } }) == TB_STOP)
			return TB_STOP;
	}
	return TB_CONTINUE;
}

static const struct column cpu_columns[] = {
	{ "time_ns", COLUMN_TIME, 0 },	      { "cpu", COLUMN_NUMBER, 0 },
	{ "load", COLUMN_FLOAT, 0 },	      { "busy_ns", COLUMN_DURATION, 0 },
	{ "idle_ns", COLUMN_DURATION, 0 },    { "irq_ns", COLUMN_DURATION, 0 },
	{ "unknown_ns", COLUMN_DURATION, 0 }, { "until_ns", COLUMN_TIME, COLUMN_DETAIL },
};

static enum tb_next cpu_rows(const struct load *load, const struct load_step *step,
			     struct table *table)
{
	static const struct cpu_load silent;

	for (uint32_t i = 0; i < tb_trace_info(load->trace)->cpus; i++) {
		const struct cpu_load *cpu = i < step->cpus.count ? &step->cpus.items[i] : &silent;
		uint64_t idle_ns = less(cpu->idle_ns, cpu->idle_irq_ns);
		uint64_t busy_ns = less(cpu->known_ns, idle_ns);

		/* Interrupts alone do not show how busy a CPU was between them. */
		const union cell row[] = {
			{ .number = step->range.from_ns },
			{ .number = i },
			percent(busy_ns, cpu->has_runs ? cpu->known_ns : 0),
			{ .number = cpu->known_ns ? busy_ns : TB_UNKNOWN },
			{ .number = cpu->has_runs ? idle_ns : TB_UNKNOWN },
			{ .number = cpu->known_ns && load->has_irqs ? cpu->irq_ns : TB_UNKNOWN },
			{ .number =
				  less(step->range.until_ns - step->range.from_ns, cpu->known_ns) },
			{ .number = step->range.until_ns },
		};

		if (selection_has_cpu(load->selection, i) && table_add(table, row) == TB_STOP)
			return TB_STOP;
	}
	return TB_CONTINUE;
}

static const struct column irq_columns[] = {
	{ "time_ns", COLUMN_TIME, 0 },	   { "irq", COLUMN_ID, 0 },
	{ "name", COLUMN_TEXT, 0 },	   { "share", COLUMN_FLOAT, 0 },
	{ "self_ns", COLUMN_DURATION, 0 }, { "until_ns", COLUMN_TIME, COLUMN_DETAIL },
};

static enum tb_next irq_rows(const struct load *load, const struct load_step *step,
			     struct table *table)
{
	for (size_t i = 0; i < step->holders.count; i++) {
		const struct holder_load *holder = &step->holders.items[i];

		if (!holder->thread &&
		    table_add(table,
			      (union cell[]){ { .number = step->range.from_ns },
					      { .number = holder->irq },
					      { .text = tb_trace_name(load->trace, TB_NAME_IRQ,
								      holder->irq) },
					      percent(holder->held_ns, step->runs_ns),
					      { .number = holder->held_ns },
					      { .number = step->range.until_ns } }) == TB_STOP)
			return TB_STOP;
	}
	return TB_CONTINUE;
}

const struct load_view load_views[] = {
	{ "thread", thread_columns, COUNT_OF(thread_columns), thread_rows },
	{ "cpu", cpu_columns, COUNT_OF(cpu_columns), cpu_rows },
	{ "irq", irq_columns, COUNT_OF(irq_columns), irq_rows },
	{ 0 },
};
