/* Gathering intervals and CPU time under their subjects' names. */
#include "reader/analysis/diff/survey.h"

#include <stdlib.h>

#include "reader/analysis/why/interval_window.h"
#include "reader/base/text.h"

#define SERIES_NAME_BYTES 1024
#define FIRST_PERIOD_BITS 4
#define MICROSECOND_NS 1000u

/* Names */

/* The key under which the map has that series, or would have it. */
static uint64_t find_key(const struct survey *survey, enum interval_kind kind, const char *name)
{
	const struct series *series;
	uint64_t key = kind;

	for (const char *at = name; *at; at++)
		key = map_mix(key, (uint8_t)*at);
	while ((series = map_get(&survey->by_name, key)) &&
	       (series->kind != kind || strcmp(series->name, name) != 0))
		key++;
	return key;
}

struct series *survey_find(const struct survey *survey, enum interval_kind kind, const char *name)
{
	return map_get(&survey->by_name, find_key(survey, kind, name));
}

static struct series *obtain_series(struct survey *survey, enum interval_kind kind,
				    const char *name)
{
	uint64_t key = find_key(survey, kind, name);
	struct series *series = map_get(&survey->by_name, key);
	size_t bytes = strlen(name) + 1;

	if (series)
		return series;
	if (survey->series.count == MOST_SERIES) {
		survey->overflowed = true;
		return NULL;
	}
	series = must(map_make(&survey->by_name, key, sizeof(*series) + bytes));
	series->kind = kind;
	memcpy(series->name, name, bytes);
	*must(array_push(&survey->series)) = series;
	return series;
}

/* False if all that it has is an id. */
static bool add_name(struct text *text, uint64_t id, const char *name)
{
	if (name && *name) {
		text_add(text, name);
		return strncmp(name, "0x", 2) != 0;
	}
	if (id == TB_UNKNOWN)
		text_add(text, "(unknown)");
	else
		text_id(text, id);
	return false;
}

static bool add_end(struct text *text, const struct tb_thread *thread, const char *separator)
{
	bool named = !thread || add_name(text, thread->id, thread->name);

	text_add(text, thread ? separator : "");
	return named;
}

/* A number below this is an interrupt's, a label or the like, and no build changes it. */
#define LEAST_ADDRESS 0x1000u

/* `interval` may be NULL. Gives NULL for what is not asked for. */
static NEVER_INLINE struct series *name_series(struct survey *survey, enum interval_kind kind,
					       struct subject subject,
					       const struct interval *interval)
{
	char buffer[SERIES_NAME_BYTES];
	struct text name = text_in(buffer, sizeof(buffer));
	struct series *series;
	bool named = true;

	if (!selection_has_thread(survey->names, subject.id, subject.name))
		return NULL;
	if (interval && (survey->kinds_by_ends & KIND_BIT(kind))) {
		named &= add_end(&name, interval->thread, " > ");
		named &= add_end(&name, interval->peer, ": ");
	}
	named &= add_name(&name, subject.id, subject.name) ||
		 (subject.id < LEAST_ADDRESS && !kind_is_of_threads(kind));

	series = obtain_series(survey, kind, text_string(&name));
	if (series)
		series->unnamed = !named;
	return series;
}

static ALWAYS_INLINE struct series *series_of(struct survey *survey, enum interval_kind kind,
					      struct subject subject,
					      const struct interval *interval)
{
	uint64_t key = subject.key ^ (uint64_t)(kind + 1) << 56;
	struct cached_series *cached =
		&survey->cache[key * TB_SEAL_K64_ >> (64 - SERIES_CACHE_BITS)];

	if (cached->key != key || cached->name != subject.name)
		*cached = (struct cached_series){ key, subject.name,
						  name_series(survey, kind, subject, interval) };
	return cached->series;
}

/* Periods */

static void join_sums(uint64_t sums[SURVEY_PERIODS])
{
	for (size_t i = 0; i < SURVEY_PERIODS; i++)
		sums[i] = i < SURVEY_PERIODS / 2 ? sums[2 * i] + sums[2 * i + 1] : 0;
}

static NEVER_INLINE void double_periods(struct survey *survey)
{
	uint32_t lost = 0;

	for (size_t i = 0; i < survey->series.count; i++) {
		join_sums(survey->series.items[i]->counts);
		join_sums(survey->series.items[i]->failures);
		join_sums(survey->series.items[i]->busy_ns);
	}
	for (uint32_t i = 0; i < SURVEY_PERIODS; i++)
		lost |= (survey->lost_periods >> i & 1) << i / 2;
	survey->lost_periods = lost;
	survey->period_bits++;
}

/* The time is not before `from_ns`. */
static ALWAYS_INLINE size_t period_of(struct survey *survey, uint64_t time_ns)
{
	while ((time_ns - survey->from_ns) >> survey->period_bits >= SURVEY_PERIODS)
		double_periods(survey);
	return (size_t)((time_ns - survey->from_ns) >> survey->period_bits);
}

/* False until the trace has had an entry. */
static ALWAYS_INLINE bool has_begun(struct survey *survey)
{
	if (survey->from_ns == TB_UNKNOWN) {
		intervals_find_window(&survey->intervals);
		survey->from_ns =
			later(survey->intervals.first_ns, survey->intervals.window.from_ns);
	}
	return survey->from_ns != TB_UNKNOWN;
}

/* False if it is wholly outside the window. */
static ALWAYS_INLINE bool clip(struct survey *survey, struct time_range *range)
{
	if (!has_begun(survey))
		return false;
	range->from_ns = later(range->from_ns, survey->from_ns);
	range->until_ns = earlier(range->until_ns, survey->intervals.window.until_ns);
	return range->from_ns <= range->until_ns;
}

static void lose(struct survey *survey, struct time_range range)
{
	size_t last;

	if (!clip(survey, &range))
		return;
	last = period_of(survey, range.until_ns);
	for (size_t i = period_of(survey, range.from_ns); i <= last; i++)
		survey->lost_periods |= 1u << i;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct survey *survey = user;
	bool counts = false;

	/* A ring that has wrapped only begins later. */
	if ((gap->cause == TB_GAP_OVERWRITTEN || gap->cause == TB_GAP_CLEARED) &&
	    gap->from_ns == TB_UNKNOWN)
		return TB_CONTINUE;
	if (has_begun(survey) &&
	    !scope_meets_gap(&(struct scope){ survey->intervals.window.from_ns,
					      survey->intervals.window.until_ns },
			     gap))
		return TB_CONTINUE;

	for (enum interval_kind kind = 0; kind < INTERVAL_KINDS; kind++) {
		bool touched =
			(survey->kinds & KIND_BIT(kind)) && (gap->classes & interval_classes(kind));

		survey->gaps[kind] += touched;
		counts |= touched;
	}
	survey->all_gaps += counts;
	if (counts && gap->from_ns != TB_UNKNOWN && gap->until_ns == TB_UNKNOWN &&
	    gap->cause == TB_GAP_PAUSED)
		survey->paused_ns = earlier(survey->paused_ns, gap->from_ns);
	if (counts)
		lose(survey, (struct time_range){ earlier(gap->from_ns, gap->time_ns),
						  gap->until_ns == TB_UNKNOWN ? gap->time_ns
									      : gap->until_ns });
	return TB_CONTINUE;
}

/* CPU time */

/* `sign` is 1, or UINT64_MAX to take the time away. */
static ALWAYS_INLINE void add_busy(struct survey *survey, struct series *series,
				   struct time_range range, uint64_t sign)
{
	size_t last;

	if (!series)
		return;
	last = period_of(survey, range.until_ns);
	for (size_t i = period_of(survey, range.from_ns); i < last; i++) {
		uint64_t end_ns = survey->from_ns + ((uint64_t)(i + 1) << survey->period_bits);

		series->busy_ns[i] += sign * (end_ns - range.from_ns);
		range.from_ns = end_ns;
	}
	series->busy_ns[last] += sign * (range.until_ns - range.from_ns);
}

static ALWAYS_INLINE struct series *thread_series(struct survey *survey,
						  const struct tb_thread *thread)
{
	if (!thread || !thread->id || !(survey->kinds & KIND_BIT(INTERVAL_JOB)) ||
	    (survey->intervals.selects && !selection_has_life(survey->selection, thread)))
		return NULL;
	return series_of(survey, INTERVAL_JOB, thread_subject(thread), NULL);
}

static ALWAYS_INLINE bool has_slice(struct survey *survey, uint32_t cpu, struct time_range *range)
{
	return clip(survey, range) &&
	       (!survey->intervals.selects || selection_has_cpu(survey->selection, cpu));
}

static enum tb_next on_run(void *user, const void *slice)
{
	const struct run_slice *run = slice;
	struct time_range range = { run->from_ns, run->until_ns };
	struct survey *survey = user;

	if (run->thread->id && has_slice(survey, run->cpu, &range))
		add_busy(survey, thread_series(survey, run->thread), range, 1);
	return TB_CONTINUE;
}

static enum tb_next on_irq(void *user, const void *slice)
{
	const struct irq_slice *irq = slice;
	struct time_range range = { irq->from_ns, irq->until_ns };
	struct survey *survey = user;
	struct subject subject = { irq->irq, irq->irq, NULL };

	if (!has_slice(survey, irq->cpu, &range))
		return TB_CONTINUE;
	add_busy(survey, thread_series(survey, irq->thread), range, UINT64_MAX);
	if (!(survey->kinds & KIND_BIT(INTERVAL_IRQ)) || survey->selection->threads.count)
		return TB_CONTINUE;
	subject.name = meta_name(survey->intervals.meta, TB_NAME_IRQ, irq->irq);
	add_busy(survey, series_of(survey, INTERVAL_IRQ, subject, NULL), range, 1);
	return TB_CONTINUE;
}

static void sum_load(struct survey *survey)
{
	if (!(survey->kinds & KIND_BIT(INTERVAL_JOB)) || survey->names->threads.count ||
	    survey->selection->threads.count || !survey->series.count)
		return;
	survey->load = obtain_series(survey, INTERVAL_JOB, WHOLE_LOAD_NAME);
	for (size_t i = 0; survey->load && i < survey->series.count; i++) {
		const struct series *series = survey->series.items[i];

		for (size_t at = 0; series != survey->load && at < SURVEY_PERIODS; at++)
			survey->load->busy_ns[at] += series->busy_ns[at];
	}
}

/* Intervals */

static NEVER_INLINE void place_case(struct survey *survey, const struct interval *interval,
				    struct sample_case *sample)
{
	struct window *window = &sample->window;

	*window = (struct window){ 0 };
	if (!interval_has_window(interval))
		return;
	if (survey->history)
		*window = interval_window(survey->history, interval);
	window->thread = interval->thread;
	window->from_ns = interval->from_ns;
	window->until_ns = interval_shown_until_ns(interval);
	sample->cpu = interval->cpu;
}

/* A stack's reading is of what is free, and it is the part in use whose growth is bad. */
static inline uint64_t value_of(const struct survey *survey, const struct interval *interval)
{
	const struct meta *meta = survey->intervals.meta;
	uint64_t size;

	if (interval->kind != READING_STACK)
		return meta->timeless | meta->doubt_count ? interval_value(meta, interval)
							  : interval->least;
	size = interval->detail.level.capacity;
	return size == TB_UNKNOWN || size < interval->least ? TB_UNKNOWN : size - interval->least;
}

static void take(void *user, const struct interval *interval)
{
	struct survey *survey = user;
	bool failed = interval->outcome == OUTCOME_FAILED;
	struct series *series;
	struct samples *values;
	uint64_t value;

	if ((kind_is_reading(interval->kind) && !interval->is_new) || !has_begun(survey))
		return;
	series = series_of(survey, interval->kind, interval->subject, interval);
	if (!series)
		return;
	if (interval->is_new && interval->from_ns >= survey->from_ns) {
		size_t period = period_of(survey, interval->from_ns);

		series->counts[period]++;
		series->failures[period] += failed;
	}
	if (interval->kind == INTERVAL_DEADLINE)
		return;

	values = &series->values;
	value = value_of(survey, interval);
	if (is_at_least(interval) || value == TB_UNKNOWN) {
		if (samples_add_unfinished(values, value))
			place_case(survey, interval, &values->at_least);
		if (interval->cpu_ns != TB_UNKNOWN)
			samples_add_unfinished(&series->cpu_times, interval->cpu_ns);
		return;
	}

	if (samples_add(values, value)) {
		place_case(survey, interval, &values->open.greatest);
		survey->finer_than_microseconds |=
			!kind_is_reading(interval->kind) && value % MICROSECOND_NS;
	}
	if (samples_want_typical(values) && !kind_is_reading(interval->kind)) {
		struct sample_case typical = { .value = value };

		place_case(survey, interval, &typical);
		samples_add_typical(values, typical);
	}
	if (interval->cpu_ns != TB_UNKNOWN)
		samples_add(&series->cpu_times, interval->cpu_ns);
}

/* Starting and ending */

int survey_attach(struct survey *survey, struct tb_trace *trace, struct tb_error *error)
{
	const struct slice_handlers slices = { .user = survey, .run = on_run, .irq = on_irq };
	int status;

	survey->from_ns = survey->paused_ns = TB_UNKNOWN;
	survey->period_bits = FIRST_PERIOD_BITS;
	survey->intervals.selection = survey->selection;
	intervals_listen(&survey->intervals, survey->kinds, take, survey);
	status = intervals_attach(&survey->intervals, trace, error);
	if (!status)
		status = trace_on_slices(trace, &slices, error);
	return status ? status : tb_trace_on_gaps(trace, TB_FIRST_PASS, on_gap, survey, error);
}

void survey_finish(struct survey *survey)
{
	struct tb_trace *trace = survey->intervals.trace;
	const struct tb_trace_info *info = tb_trace_info(trace);

	if (!has_begun(survey)) {
		survey->from_ns = 0;
		return;
	}
	intervals_visit_open(&survey->intervals);
	trace_visit_open(trace,
			 &(struct slice_handlers){ .user = survey, .run = on_run, .irq = on_irq });
	survey->overflowed |= survey->intervals.overflowed != 0;
	survey->until_ns =
		later(survey->from_ns, earlier(info->last_ns, survey->intervals.window.until_ns));
	period_of(survey, survey->until_ns);

	if (info->common_ns != TB_UNKNOWN && info->common_ns > survey->from_ns)
		lose(survey, (struct time_range){ survey->from_ns, info->common_ns });
	if (earlier(info->common_until_ns, survey->paused_ns) < survey->until_ns)
		lose(survey, (struct time_range){ earlier(info->common_until_ns, survey->paused_ns),
						  survey->until_ns });
	sum_load(survey);
}

/* A text trace does not give its clock's rate, so whole microseconds count as its steps. */
double survey_tick_ns(const struct survey *survey)
{
	uint64_t hz = survey->intervals.meta->header.tsc_hz;
	double least_ns = survey->finer_than_microseconds ? 1 : MICROSECOND_NS;

	return hz && 1e9 / (double)hz > least_ns ? 1e9 / (double)hz : least_ns;
}

const char *survey_clock_doubt(const struct survey *survey)
{
	return meta_clock_doubt(survey->intervals.meta, survey->intervals.window.from_ns,
				survey->intervals.window.until_ns);
}

void survey_free(struct survey *survey)
{
	for (size_t i = 0; i < survey->series.count; i++) {
		samples_free(&survey->series.items[i]->values);
		samples_free(&survey->series.items[i]->cpu_times);
	}
	map_free(&survey->by_name, free);
	free(survey->series.items);
	intervals_free(&survey->intervals);
}
