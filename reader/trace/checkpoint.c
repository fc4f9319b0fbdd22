/* Saving and loading a checkpoint, in which each state has its name, its size and its bytes. */
#include "reader/trace/checkpoint.h"

#include <stdlib.h>
#include <string.h>

#include "reader/sched/checkpoint/model.h"
#include "reader/time/merge.h"
#include "reader/trace/trace_state.h"

static void carry_base(struct carrier *carrier, void *user)
{
	struct tb_trace *trace = user;

	recording_carry(carrier, trace->source);
	merge_carry(carrier, trace->seeker.merge);
	carry_scheduler(carrier);
}

/* The model comes first, since the others refer to its threads. */
static struct carried_state state_at(struct tb_trace *trace, size_t index)
{
	return index ? trace->seeker.states.items[index - 1]
		     : (struct carried_state){ trace, "model", .carry = carry_base };
}

static struct byte_source find_state(struct byte_source checkpoint, const char *name)
{
	while (!checkpoint.failed) {
		struct byte_source its = bytes_get_part(&checkpoint, bytes_get_number(&checkpoint));
		struct byte_source bytes =
			bytes_get_part(&checkpoint, bytes_get_number(&checkpoint));

		if (!checkpoint.failed && (size_t)(its.end - its.at) == strlen(name) &&
		    !memcmp(its.at, name, strlen(name)))
			return bytes;
	}
	return (struct byte_source){ .failed = true };
}

static bool is_first_of_its_name(struct tb_trace *trace, size_t index)
{
	const char *name = state_at(trace, index).name;

	while (name && index--)
		if (state_at(trace, index).name && !strcmp(state_at(trace, index).name, name))
			return false;
	return name;
}

static void save(struct tb_trace *trace, bool own, struct byte_sink *out)
{
	struct carrier carrier = { .own = own,
				   .meta = &trace->meta,
				   .scheduler = &trace->scheduler };

	for (size_t i = 0; i <= trace->seeker.states.count; i++) {
		const struct carried_state state = state_at(trace, i);

		if (!is_first_of_its_name(trace, i))
			continue;
		carrier.out.bytes.count = 0;
		state.carry(&carrier, state.user);
		bytes_put_number(&carrier.out, 0); /* so that a count is less than what is left */

		bytes_put_number(out, strlen(state.name));
		bytes_put(out, state.name, strlen(state.name));
		bytes_put_number(out, carrier.out.bytes.count);
		bytes_put(out, carrier.out.bytes.items, carrier.out.bytes.count);
	}
	out->failed |= carrier.out.failed;
	free(carrier.out.bytes.items);
}

static bool load(struct tb_trace *trace, bool own, struct byte_source checkpoint)
{
	struct carrier carrier = { true, own, .meta = &trace->meta,
				   .scheduler = &trace->scheduler };

	for (size_t i = 0; i <= trace->seeker.states.count; i++) {
		const struct carried_state state = state_at(trace, i);

		if (!state.name)
			continue;
		carrier.in = find_state(checkpoint, state.name);
		if (!carrier.in.failed)
			state.carry(&carrier, state.user);
		if (carrier.in.failed || carrier.in.end - carrier.in.at != 1)
			return false;
	}
	return true;
}

void trace_save_checkpoint(struct tb_trace *trace, struct byte_sink *out)
{
	save(trace, false, out);
}

bool trace_load_checkpoint(struct tb_trace *trace, struct byte_source checkpoint)
{
	return load(trace, false, checkpoint);
}

void trace_remember(struct tb_trace *trace, struct byte_sink *memory)
{
	save(trace, true, memory);
}

/* Our own bytes load unless memory runs out, and that ends the processing. */
void trace_put_back(struct tb_trace *trace, const struct byte_sink *memory)
{
	if (!load(trace, true, bytes_of(memory)))
		trace->meta.out_of_memory = true;
}
