/* The passes over Fiasco's entries that come before any is given. */
#include "reader/source/import/fiasco/survey.h"

#include <string.h>

/* Some entries name another context than the running one, so a switch may seem to miss. */
#define HITS_A_MISS 3u

#define FOR_EACH_ENTRY(entry, ring)                                 \
	for (struct fiasco_entry * (entry) = (ring)->entries.items; \
	     (entry) < (ring)->entries.items + (ring)->entries.count; (entry)++)

/* Slots have no seal. A TSC is damaged if those before and after it on its CPU are in order. */
static void drop_stray_times(struct fiasco_ring *ring, struct fiasco_survey *survey)
{
	struct fiasco_entry *last[FIASCO_CPUS] = { 0 };
	uint64_t before[FIASCO_CPUS] = { 0 };

	FOR_EACH_ENTRY(entry, ring)
	{
		struct fiasco_entry *middle = last[entry->cpu];

		if (!entry->type)
			continue;
		survey->has_tsc |= entry->tsc != 0;
		survey->has_kclock |= entry->kclock != 0;
		last[entry->cpu] = entry;
		if (!middle)
			continue;
		if (before[entry->cpu] <= entry->tsc &&
		    (middle->tsc < before[entry->cpu] || middle->tsc > entry->tsc))
			middle->type = FIASCO_LOST;
		else
			before[entry->cpu] = middle->tsc;
	}
}

/* The switch's type */

/* How often a type's first word is the context of its CPU's next entry, which is another. */
struct switch_evidence {
	uint64_t hits[FIASCO_TYPES];
	uint64_t misses[FIASCO_TYPES];
	uint64_t changes; /* of a CPU's context, after any type */
};

static void weigh_types(const struct fiasco_ring *ring, struct switch_evidence *evidence)
{
	const struct fiasco_entry *last[FIASCO_CPUS] = { 0 };
	uint64_t lost = 0;

	FOR_EACH_ENTRY(entry, ring)
	{
		const struct fiasco_entry *before = last[entry->cpu];

		if (!entry->type) {
			lost = entry->number;
			continue;
		}
		last[entry->cpu] = entry;
		if (!before || before->number < lost)
			continue;

		evidence->changes += before->ctx != entry->ctx;
		if (before->ctx != entry->ctx && fiasco_word(ring, before, CSW_NEXT) == entry->ctx)
			evidence->hits[before->type]++;
		else
			evidence->misses[before->type]++;
	}
}

static bool may_be_switch(const struct switch_evidence *evidence, uint32_t type)
{
	return evidence->hits[type] >= HITS_A_MISS * evidence->misses[type];
}

/* The one that explains most changes of context, or 0. */
static uint32_t recognise_switch(const struct switch_evidence *evidence)
{
	for (uint32_t type = FIASCO_FIRST_BUILD_TYPE; type < FIASCO_TYPES; type++)
		if (may_be_switch(evidence, type) && 2 * evidence->hits[type] > evidence->changes)
			return type;
	return 0;
}

static int find_switch_type(const struct fiasco_ring *ring, struct fiasco_survey *survey,
			    struct tb_error *error)
{
	struct switch_evidence evidence = { 0 };
	uint32_t named = 0, seen;
	bool logged = false;
	int status = fiasco_read_log_table(ring->meta, ring->status.word_bytes, &named, error);

	if (status)
		return status;
	weigh_types(ring, &evidence);
	seen = recognise_switch(&evidence);
	if (named && named != seen && (seen || !may_be_switch(&evidence, named)))
		return error_set(
			error, TB_E_INPUT,
			"%s: --elf says that type %u is the context switch, and the entries "
			"say otherwise; give the ELF of the kernel that ran, or none",
			ring->meta->path, named);

	FOR_EACH_ENTRY(entry, ring)
	{
		logged |= named && entry->type == named;
	}
	survey->switch_type = logged ? named : seen;
	if (survey->switch_type)
		meta_add_property(ring->meta, "switch type=%u, %s", survey->switch_type,
				  logged ? "from the ELF" : "recognised by its entries");
	else
		meta_warn(ring->meta, "Fiasco logged no context switches; turn on \"Context "
				      "switch\" in the list of its debugger's command O");
	return TB_OK;
}

/* Threads and calls */

/* What a CPU has logged last of a call's fast path: the call, and then the switch to `server`. */
struct fast_path {
	struct fiasco_thread *client;
	uint64_t server;
};

static struct fiasco_thread *thread_for(const struct fiasco_ring *ring,
					struct fiasco_survey *survey, uint64_t ctx)
{
	struct fiasco_thread *thread = map_obtain(&survey->threads, ctx, sizeof(*thread));

	ring->meta->out_of_memory |= !thread;
	return thread;
}

/* Whether a result shows the call's label and words, as far as an entry holds them. */
static bool received(const struct fiasco_ring *ring, const struct fiasco_entry *result,
		     const struct fiasco_entry *call)
{
	uint64_t tag = fiasco_word(ring, result, IPC_TAG);
	uint64_t differing = tag ^ fiasco_word(ring, call, IPC_TAG);

	for (uint32_t i = 0; i < 2 && i < (tag & L4_TAG_WORDS_MASK); i++)
		if (fiasco_word(ring, result, IPC_WORD_0 + i) !=
		    fiasco_word(ring, call, IPC_WORD_0 + i))
			return false;
	return !(tag & L4_TAG_ERROR) && !(differing & L4_TAG_WORDS_MASK) &&
	       !(differing >> L4_TAG_LABEL_SHIFT) &&
	       (fiasco_word(ring, result, RESULT_CAP) & L4_RECEIVE);
}

/* From here on the server may work for others, so its time no longer splits the round trip. */
static void withdraw_delivery(struct fiasco_thread *client)
{
	if (client->delivery)
		client->delivery->client = 0;
	client->delivery = NULL;
}

static void on_ipc(const struct fiasco_ring *ring, struct fiasco_thread *thread,
		   struct fiasco_entry *entry)
{
	/* The call before has ended at a time that is not known. */
	if (thread->call) {
		thread->call->is_call = false;
		withdraw_delivery(thread);
	}
	entry->is_call = (fiasco_word(ring, entry, IPC_CAP) & L4_OPERATION_MASK) == L4_CALL;
	thread->call = entry->is_call ? entry : NULL;
}

static void on_result(const struct fiasco_ring *ring, struct fiasco_thread *thread,
		      struct fiasco_entry *entry, struct fast_path path)
{
	uint64_t pair = fiasco_word(ring, entry, RESULT_OF);

	entry->is_call = (fiasco_word(ring, entry, RESULT_CAP) & L4_OPERATION_MASK) == L4_CALL;
	if (thread->call && (uint32_t)thread->call->number != (uint32_t)pair) {
		thread->call->is_call = false;
		withdraw_delivery(thread);
	} else if (thread->call) {
		entry->is_call = true;
	}
	thread->call = thread->delivery = NULL;
	if (entry->is_call)
		return;

	if (thread->client && thread->client->delivery &&
	    thread->client->delivery->ctx == entry->ctx)
		withdraw_delivery(thread->client);
	if (path.client && path.client->call && path.server == entry->ctx &&
	    received(ring, entry, path.client->call)) {
		entry->client = path.client->call->ctx;
		path.client->delivery = entry;
		thread->client = path.client;
	}
}

static void on_switch(const struct fiasco_ring *ring, struct fiasco_survey *survey,
		      struct fiasco_entry *entry, struct fast_path *path)
{
	uint64_t ctx = fiasco_word(ring, entry, CSW_NEXT);
	struct fiasco_thread *next = thread_for(ring, survey, ctx);

	if (!ctx || ctx % FIASCO_CONTEXT_BYTES)
		entry->type = FIASCO_LOST;
	else if (next)
		next->has_idled |= fiasco_time_owner(ring, entry) == ctx &&
				   !fiasco_word(ring, entry, CSW_PRIORITY);
	if (path->server)
		path->client = NULL;
	path->server = ctx;
}

static void follow_threads(struct fiasco_ring *ring, struct fiasco_survey *survey)
{
	struct fast_path paths[FIASCO_CPUS] = { 0 };
	bool has_results = false;

	FOR_EACH_ENTRY(entry, ring)
	{
		has_results |= entry->type == FIASCO_IPC_RESULT;
	}
	FOR_EACH_ENTRY(entry, ring)
	{
		struct fiasco_thread *thread = thread_for(ring, survey, entry->ctx);
		struct fast_path *path = &paths[entry->cpu];

		if (!thread)
			return;
		if (!entry->type) {
			memset(paths, 0, sizeof(paths));
			continue;
		}

		if (entry->type == survey->switch_type) {
			on_switch(ring, survey, entry, path);
		} else if (entry->type == FIASCO_IPC && has_results) {
			on_ipc(ring, thread, entry);
			*path = (struct fast_path){ .client = thread };
		} else if (entry->type == FIASCO_IPC_RESULT) {
			on_result(ring, thread, entry, *path);
			path->client = NULL;
		}
		if (entry->type == survey->switch_type || entry->type <= FIASCO_IPC_RESULT)
			thread->has_user_mode |= entry->ip != 0;
	}
}

int fiasco_survey(struct fiasco_ring *ring, struct fiasco_survey *survey, struct tb_error *error)
{
	int status;

	drop_stray_times(ring, survey);
	status = find_switch_type(ring, survey, error);
	if (status)
		return status;
	follow_threads(ring, survey);
	return ring->meta->out_of_memory ? error_memory(error) : TB_OK;
}
