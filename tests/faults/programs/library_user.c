/*
 * library_user SOURCE: asks the public library for all that it has, in both passes, and prints it.
 */
#include <inttypes.h>
#include <stdio.h>

#include <tbuf/profile.h>
#include <tbuf/reader.h>

#define STREAMS (TB_STREAM_BRANCHES + 1)

struct requests {
	struct tb_pending *switches;
	struct tb_pending *readies;
	struct tb_pending *legacy;
	struct tb_profile *profile;
	uint64_t events[TB_SECOND_PASS + 1][STREAMS];
};

static const char *or_unknown(const char *name)
{
	return name ? name : "?";
}

static enum tb_next count_event(void *user, const void *event)
{
	(void)event;
	++*(uint64_t *)user;
	return TB_CONTINUE;
}

static enum tb_next print_switch(void *user, const struct tb_switch_event *event)
{
	(void)user;
	printf("%" PRIu64 " %s %s\n", event->time_ns, or_unknown(event->prev->name),
	       or_unknown(event->next->name));
	return TB_CONTINUE;
}

static enum tb_next print_batch(void *user, const struct tb_compact_batch *batch)
{
	(void)user;
	for (uint32_t i = 0; i < batch->count; i++)
		printf("%" PRIu64 " left\n", batch->threads[batch->switches[i].thread]->id);
	return TB_CONTINUE;
}

static enum tb_next print_ready(void *user, const struct tb_ready_event *event)
{
	(void)user;
	printf("%" PRIu64 " is ready\n", event->thread->id);
	return TB_CONTINUE;
}

static void warn(void *user, const char *message)
{
	(void)user;
	fprintf(stderr, "tbuf: warning: %s\n", message);
}

static int request(struct tb_trace *trace, struct requests *all, struct tb_error *error)
{
	for (int i = 0; i < 2 * STREAMS; i++) {
		struct tb_consumer counter = { .size = sizeof(counter),
					       .user = &all->events[i % 2][i / 2],
					       .event = count_event,
					       .schedule = i % 2 };

		if (tb_trace_consume(trace, i / 2, &counter, error))
			return 1;
	}
	return tb_trace_on_switch_events(trace, TB_SECOND_PASS, print_switch, NULL, error) ||
	       tb_trace_on_compact_switches(trace, TB_FIRST_PASS, print_batch, NULL, error) ||
	       tb_trace_on_ready_events(trace, TB_FIRST_PASS, print_ready, NULL, error) ||
	       tb_switch_data_request(trace, &all->switches, error) ||
	       tb_ready_data_request(trace, 0, &all->readies, error) ||
	       tb_ready_data_request(trace, TB_READY_DATA_LEGACY, &all->legacy, error) ||
	       tb_profile_request(trace, 0, &all->profile, error);
}

static int print_switches(struct tb_pending *pending, struct tb_error *error)
{
	size_t count;

	if (tb_pending_count(pending, &count, error))
		return 1;
	for (size_t i = 0; i < count; i++) {
		const struct tb_switch_data *data = tb_pending_switch(pending, i);

		printf("%s ran %" PRIu64 "\n", or_unknown(data->next_name), data->run_ns);
	}
	return 0;
}

static int print_readies(struct tb_pending *pending, struct tb_error *error)
{
	size_t count;

	if (tb_pending_count(pending, &count, error))
		return 1;
	for (size_t i = 0; i < count; i++) {
		const struct tb_ready_data *data = tb_pending_ready(pending, i);

		printf("%s waited %" PRIu64 "\n", or_unknown(data->name), data->latency_ns);
	}
	return 0;
}

static void print_function(struct tb_profile *profile, uint32_t id, uint32_t frame)
{
	const struct tb_profile_figures *figures = tb_profile_figures(profile, id, frame);
	const struct tb_profile_caller *caller;
	size_t cursor = 0;

	printf("%s %" PRIu64 " %" PRIu64, or_unknown(tb_profile_function(profile, id)),
	       tb_profile_calls(profile, id, frame), figures ? figures->median_ns : TB_UNKNOWN);
	while ((caller = tb_profile_callers(profile, id, frame, &cursor)))
		printf(", %" PRIu64 " from %" PRIu32, caller->calls, caller->id);
	printf("\n");
}

static int print_profile(struct tb_profile *profile, struct tb_error *error)
{
	uint32_t count;

	if (tb_profile_count(profile, &count, error))
		return error->status != TB_E_NO_DATA;
	for (uint32_t id = 0; id < count; id++) {
		print_function(profile, id, TB_FRAME_TOTAL);
		for (uint32_t frame = 0; tb_profile_frame(profile, frame); frame++)
			print_function(profile, id, frame);
	}
	return tb_profile_count(profile, &count, error);
}

static void print_totals(struct tb_trace *trace, const struct requests *all)
{
	const struct tb_trace_info *info = tb_trace_info(trace);

	printf("%s, counting %s\n", info->form, or_unknown(info->counter[0]));
	for (uint32_t cpu = 0; cpu < info->cpus; cpu++)
		printf("CPU %" PRIu32 ": %" PRIu64 "\n", cpu, tb_trace_cpu(trace, cpu)->events);
	for (int i = 0; i < STREAMS; i++)
		printf("stream %d: %" PRIu64 ", %" PRIu64 "\n", i, all->events[0][i],
		       all->events[1][i]);
}

int main(int argc, char **argv)
{
	const struct tb_open_options options = { .size = sizeof(options), .warn = warn };
	struct requests all = { 0 };
	struct tb_trace *trace = NULL;
	struct tb_error error;
	int failed = tb_trace_open(argv[argc - 1], &options, &trace, &error) ||
		     request(trace, &all, &error) || tb_trace_process(trace, &error) ||
		     print_switches(all.switches, &error) || print_readies(all.readies, &error) ||
		     print_readies(all.legacy, &error) || print_profile(all.profile, &error);

	if (failed)
		fprintf(stderr, "%s\n", error.message);
	else
		print_totals(trace, &all);
	tb_trace_close(trace);

	if (fflush(stdout) || ferror(stdout)) {
		perror("standard output");
		failed = 1;
	}
	return failed ? 2 : 0;
}
