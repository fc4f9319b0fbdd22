/* The figures that several tables share. */
#include "reader/view/tables/figures.h"

#include "reader/symbols/symbols.h"
#include "reader/view/labels.h"

static union cell text_cell(struct figure_source *source)
{
	return (union cell){ .text = text_string(&source->text) };
}

union cell thread_cell(struct figure_source *source, const struct tb_thread *thread)
{
	if (!thread)
		return unknown_cell(COLUMN_TEXT);
	describe_thread(&source->text, thread->id, thread->name);
	return text_cell(source);
}

/* Of either */

static const struct tb_thread *thread_in(const struct figure_source *source)
{
	return source->interval ? source->interval->thread : source->sums->thread;
}

static uint64_t ip_in(const struct figure_source *source)
{
	if (source->interval)
		return source->interval->ip;
	return source->sums->ip ? source->sums->ip : TB_UNKNOWN;
}

static const char *late_name(struct meta *meta, enum interval_kind kind, uint64_t id)
{
	static const uint8_t kinds[INTERVAL_KINDS] = { [INTERVAL_IRQ] = TB_NAME_IRQ,
						       [INTERVAL_SYSCALL] = TB_NAME_SYSCALL,
						       [INTERVAL_FAULT] = TB_NAME_FAULT,
						       [INTERVAL_IPC] = TB_NAME_LABEL,
						       [INTERVAL_IPI] = TB_NAME_IRQ };

	return kinds[kind] ? meta_name(meta, kinds[kind], id) : symbols_object_name(meta, id);
}

/* A name may have come after the subject's last interval. */
union cell figure_name(struct figure_source *source)
{
	const char *name = source->subject->name;

	if (kind_is_of_threads(source->kind) && thread_in(source))
		name = thread_in(source)->name;
	else if (!name && source->subject->id != TB_UNKNOWN)
		name = late_name(source->intervals->meta, source->kind, source->subject->id);
	if (name && *name)
		return (union cell){ .text = name };
	if (source->subject->id == TB_UNKNOWN)
		return (union cell){ .text = "(unknown)" };
	text_id(&source->text, source->subject->id);
	return text_cell(source);
}

union cell figure_id(struct figure_source *source)
{
	return number_cell(source->subject->id);
}

union cell figure_site(struct figure_source *source)
{
	if (ip_in(source) == TB_UNKNOWN)
		return unknown_cell(COLUMN_TEXT);
	text_symbol(&source->text, symbol_of_ip(source->intervals->meta, ip_in(source)));
	return text_cell(source);
}

union cell figure_location(struct figure_source *source)
{
	if (ip_in(source) == TB_UNKNOWN)
		return unknown_cell(COLUMN_TEXT);
	return (union cell){
		.text = symbol_of_ip(source->intervals->meta, ip_in(source))->location
	};
}

union cell figure_ip(struct figure_source *source)
{
	return number_cell(ip_in(source));
}

union cell figure_thread(struct figure_source *source)
{
	return thread_cell(source, thread_in(source));
}

union cell figure_peer(struct figure_source *source)
{
	return thread_cell(source, source->interval ? source->interval->peer : source->sums->peer);
}

union cell figure_capacity(struct figure_source *source)
{
	uint64_t capacity = source->interval ? source->interval->detail.level.capacity
					     : source->sums->detail.level.capacity;

	return number_cell(capacity ? capacity : TB_UNKNOWN);
}

/* Of sums */

#define OF_SUMS(name, value)                                     \
	union cell name(struct figure_source *source)            \
	{                                                        \
		const struct interval_sums *sums = source->sums; \
                                                                 \
		return number_cell(value);                       \
	}

static uint64_t gain_of(const struct interval_sums *sums, unsigned int index)
{
	return sums->lacks_gains ? TB_UNKNOWN : sum_value(sums->pmc[index]);
}

/* Only the sums of a kind that the subject lacks have a capacity of 0. */
static uint64_t level_if(const struct interval_sums *sums, uint64_t at_ns, uint64_t figure)
{
	return at_ns == TB_UNKNOWN || !sums->detail.level.capacity ? TB_UNKNOWN : figure;
}

OF_SUMS(figure_count, sums->count)
OF_SUMS(figure_unfinished, sums->unfinished)
OF_SUMS(figure_failed, sums->outcomes[OUTCOME_FAILED])
OF_SUMS(figure_unjudged, sums->outcomes[OUTCOME_UNJUDGED])
OF_SUMS(figure_added, sums->outcomes[OUTCOME_ADDED])
OF_SUMS(figure_removed, sums->outcomes[OUTCOME_REMOVED])

OF_SUMS(figure_total, sum_value(sums->total_ns))
OF_SUMS(figure_median, spread_percentile(&sums->lengths, 50))
OF_SUMS(figure_p99, spread_percentile(&sums->lengths, 99))
OF_SUMS(figure_max, spread_max(&sums->lengths))
OF_SUMS(figure_max_at, spread_max_at_ns(&sums->lengths))
OF_SUMS(figure_max_unfinished, spread_max(&sums->lengths) == TB_UNKNOWN
				       ? TB_UNKNOWN
				       : spread_is_unfinished(&sums->lengths))

OF_SUMS(figure_cpu_total, sum_value(sums->cpu_ns))
OF_SUMS(figure_cpu_median, spread_percentile(&sums->cpu_times, 50))
OF_SUMS(figure_cpu_max, spread_max(&sums->cpu_times))
OF_SUMS(figure_pmc1, gain_of(sums, 0))
OF_SUMS(figure_pmc2, gain_of(sums, 1))

OF_SUMS(figure_period_min, spread_percentile(&sums->periods, 0))
OF_SUMS(figure_period_median, spread_percentile(&sums->periods, 50))
OF_SUMS(figure_period_max, spread_max(&sums->periods))

OF_SUMS(figure_level_min, level_if(sums, sums->detail.level.min_at_ns, sums->detail.level.min))
OF_SUMS(figure_level_min_at, level_if(sums, 0, sums->detail.level.min_at_ns))
OF_SUMS(figure_level_max, level_if(sums, sums->detail.level.max_at_ns, sums->detail.level.max))
OF_SUMS(figure_level_max_at, level_if(sums, 0, sums->detail.level.max_at_ns))
OF_SUMS(figure_level_last, level_if(sums, 0, sums->detail.level.last))
OF_SUMS(figure_level_at_least, level_if(sums, 0, sums->detail.level.has_doubt))

/* Of one interval */

#define OF_EACH(name, value)                                        \
	union cell name(struct figure_source *source)               \
	{                                                           \
		const struct interval *interval = source->interval; \
                                                                    \
		return number_cell(value);                          \
	}

static uint64_t value_of(const struct figure_source *source, const struct interval *interval)
{
	return !interval->least && is_at_least(interval)
		       ? TB_UNKNOWN
		       : interval_value(source->intervals->meta, interval);
}

/* Unknown if it is finer than the clocks. */
static uint64_t if_timed(const struct figure_source *source, uint64_t from_ns, uint64_t ns)
{
	return ns == TB_UNKNOWN ? ns
				: elapsed_across_ns(source->intervals->meta, from_ns,
						    source->interval->far_cpu, from_ns + ns,
						    source->interval->cpu);
}

OF_EACH(each_time, interval->from_ns)
OF_EACH(each_at, interval_at_ns(interval))
OF_EACH(each_cpu, interval->cpu == TB_ALL_CPUS ? TB_UNKNOWN : interval->cpu)
OF_EACH(each_length, kind_is_reading(interval->kind) ? TB_UNKNOWN : value_of(source, interval))
OF_EACH(each_level, kind_is_reading(interval->kind) ? value_of(source, interval) : TB_UNKNOWN)
OF_EACH(each_unfinished, is_at_least(interval))
OF_EACH(each_cpu_time, if_timed(source, interval->from_ns, interval->cpu_ns))
OF_EACH(each_period, if_timed(source, interval->from_ns - interval->period_ns, interval->period_ns))
OF_EACH(each_pmc1, interval->pmc[0])
OF_EACH(each_pmc2, interval->pmc[1])
OF_EACH(each_amount, interval->amount)
OF_EACH(each_address, interval->detail.level.address)
OF_EACH(each_depth, interval->depth)
