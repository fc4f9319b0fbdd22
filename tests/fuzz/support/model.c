/* Reads a source through every consumer, and requires what the model promises of any input. */
#include <tbuf/profile.h>

#include "fuzz.h"
#include "reader/event/record.h"
#include "reader/event/xray.h"
#include "reader/view/describe.h"

struct reading {
	struct tb_trace *trace;
	uint64_t now_ns;
	uint64_t early_ns; /* by how much a late entry has preceded the first */
	bool unsorted;	   /* XRay's calls are then timed by their own TSCs, and not by the trace's
			      clock */
};

/* No duration is negative or wrapped, so none is longer than the trace so far. */
static bool fits(const struct reading *reading, uint64_t ns)
{
	const struct tb_trace_info *info = tb_trace_info(reading->trace);

	return ns == TB_UNKNOWN || ns <= info->last_ns - info->first_ns + reading->early_ns;
}

static bool in_order(uint64_t lesser, uint64_t greater)
{
	return lesser == TB_UNKNOWN || lesser <= greater;
}

/* For ASan to see one that was freed, or has no end. */
static void read_name(const char *name)
{
	if (name)
		free(fuzz_string(name, SIZE_MAX));
}

static enum tb_next on_begin(void *user)
{
	((struct reading *)user)->now_ns = 0;
	return TB_CONTINUE;
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct tb_record *record = event;
	struct reading *reading = user;
	uint64_t first_ns = tb_trace_info(reading->trace)->first_ns;
	static char buffer[ENTRY_TEXT_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	REQUIRE(record->word_count >= TB_FIRST_WORDS && record->word_count <= RECORD_MAX_WORDS);
	REQUIRE(record->cpu < tb_trace_info(reading->trace)->cpus);
	describe_entry(&text, reading->trace, record);

	/* Names in front of the first entry have no place in time. */
	if (tb_trace_info(reading->trace)->first_ns == TB_UNKNOWN) {
		REQUIRE(record->flags & TB_RECORD_IMPLIED);
		return TB_CONTINUE;
	}
	REQUIRE(record->time_ns != TB_UNKNOWN);
	REQUIRE(record->time_ns >= reading->now_ns || (record->flags & TB_RECORD_LATE));
	if (record->time_ns > reading->now_ns)
		reading->now_ns = record->time_ns;
	if (record->time_ns < first_ns && first_ns - record->time_ns > reading->early_ns)
		reading->early_ns = first_ns - record->time_ns;
	reading->unsorted |= (record->flags & TB_RECORD_LATE) && is_xray_record(record);
	return TB_CONTINUE;
}

static enum tb_next on_gap(void *user, const struct tb_gap *gap)
{
	struct reading *reading = user;
	static char buffer[ENTRY_TEXT_BYTES];
	struct text text = text_in(buffer, sizeof(buffer));

	REQUIRE(gap->cause <= TB_GAP_PAUSED);
	REQUIRE(gap->cpu == TB_ALL_CPUS || gap->cpu < tb_trace_info(reading->trace)->cpus);
	REQUIRE(in_order(gap->from_ns, gap->until_ns));
	describe_gap(&text, gap);
	return TB_CONTINUE;
}

static enum tb_next on_switch(void *user, const void *event)
{
	const struct tb_switch_data *data = event;

	REQUIRE(fits(user, data->wait_ns));
	REQUIRE(fits(user, data->ready_ns));
	REQUIRE(fits(user, data->run_ns));
	REQUIRE(in_order(data->irq_ns, data->run_ns));
	read_name(data->prev_name);
	read_name(data->next_name);
	return TB_CONTINUE;
}

static enum tb_next on_ready(void *user, const void *event)
{
	const struct tb_ready_data *data = event;

	REQUIRE(fits(user, data->latency_ns));
	read_name(data->name);
	read_name(data->readier_name);
	return TB_CONTINUE;
}

static enum tb_next on_irq(void *user, const void *event)
{
	const struct tb_irq_data *data = event;

	REQUIRE(fits(user, data->total_ns));
	REQUIRE(in_order(data->self_ns, data->total_ns));
	return TB_CONTINUE;
}

static enum tb_next on_batch(void *user, const void *event)
{
	const struct tb_compact_batch *batch = event;

	for (uint32_t i = 0; i < batch->count; i++) {
		REQUIRE(batch->switches[i].thread < batch->thread_count);
		REQUIRE(fits(user, batch->switches[i].wait_ns));
	}
	return TB_CONTINUE;
}

static enum tb_next on_branches(void *user, const void *event)
{
	const struct tb_branch_event *stack = event;

	(void)user;
	free(fuzz_copy(stack->branches, stack->count * sizeof(*stack->branches)));
	return TB_CONTINUE;
}

static void consume(struct reading *reading, enum tb_schedule schedule)
{
	static const struct tb_consumer consumers[] = {
		[TB_STREAM_ENTRIES] = { .begin = on_begin, .event = on_entry, .gap = on_gap },
		[TB_STREAM_SWITCH_DATA] = { .event = on_switch },
		[TB_STREAM_READY_DATA] = { .event = on_ready },
		[TB_STREAM_IRQ_DATA] = { .event = on_irq },
		[TB_STREAM_COMPACT_SWITCHES] = { .event = on_batch },
		[TB_STREAM_LEGACY_READY_DATA] = { .event = on_ready },
		[TB_STREAM_BRANCHES] = { .event = on_branches },
	};

	for (size_t stream = 0; stream < COUNT_OF(consumers); stream++) {
		struct tb_consumer consumer = consumers[stream];

		consumer.size = sizeof(consumer);
		consumer.user = reading;
		consumer.schedule = schedule;
		REQUIRE(!consumer.event ||
			!tb_trace_consume(reading->trace, stream, &consumer, NULL));
	}
}

static void check_profile(const struct reading *reading, struct tb_profile *profile)
{
	uint32_t count;

	if (tb_profile_count(profile, &count, NULL))
		return;
	for (uint32_t id = 0; id < count; id++) {
		const struct tb_profile_figures *figures =
			tb_profile_figures(profile, id, TB_FRAME_TOTAL);

		read_name(tb_profile_function(profile, id));
		REQUIRE(figures->incomplete <= figures->calls);
		REQUIRE(in_order(figures->min_ns, figures->max_ns));
		REQUIRE(reading->unsorted || fits(reading, figures->max_ns));
	}
}

static int process(struct reading *reading, bool twice, struct tb_error *error)
{
	struct tb_profile *profile;
	int status;

	consume(reading, TB_FIRST_PASS);
	if (twice)
		consume(reading, TB_SECOND_PASS);
	REQUIRE(!tb_profile_request(reading->trace, 0, &profile, NULL));

	status = tb_trace_process(reading->trace, error);
	if (!status)
		check_profile(reading, profile);
	return status;
}

int fuzz_model(const char *source, const char *const *settings, bool twice)
{
	const struct tb_open_options options = { .size = sizeof(options), .settings = settings };
	int descriptor = fuzz_free_descriptor();
	struct reading reading = { 0 };
	struct tb_error error = { 0 };
	int status = tb_trace_open(source, &options, &reading.trace, &error);

	if (!status) {
		status = process(&reading, twice, &error);
		tb_trace_close(reading.trace);
	}

	REQUIRE(status <= TB_OK && status != TB_E_MEMORY);
	REQUIRE(!status || (error.status == status && *error.message));
	REQUIRE(descriptor == fuzz_free_descriptor());
	return status;
}
