/*
 * The source for a buffer in memory, live or dead.
 *
 * Each ring has a cursor that accounts for every number below the head: a slot is copied, and fed
 * if the copy has that number and a good seal, or else counted lost in its place. Without
 * following, the heads are read once, at the start. Where the CPU has a packed history, a number
 * that a whole block accounts for is taken from there.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reader/base/progress.h"
#include "reader/os/locks.h"
#include "reader/os/monotonic.h"
#include "reader/source/buffer/control.h"
#include "reader/source/buffer/head.h"
#include "reader/source/buffer/history.h"
#include "reader/source/buffer/kept.h"
#include "reader/source/buffer/tables.h"
#include "reader/source/source.h"

#define SLOTS_AT_ONCE 256u
#define BATCHES_A_HALT 64u
#define HEAD_STARTS_A_RING 8u

/* A killed writer looks like a slow one, and gets this long to seal its slot. */
#define STALL_NS (50 * NS_PER_MS)
#define DRAIN_STALL_NS (2 * NS_PER_S) /* shorter for a recorder, which has entries to save */
#define NAMES_PERIOD_NS (20 * NS_PER_MS)
#define PATH_PERIOD_NS (20 * NS_PER_MS)

/* Live rings are copied at the start, up to this much, so that slow output costs no entries. */
#define SNAPSHOT_BYTES (32u << 20)

struct cursor {
	uint64_t next;
	struct ring_counts counts;
	uint64_t counted_at; /* on our own clock */
	uint64_t doubted;    /* one more than the last slot that was waited for */
	uint64_t resumed;    /* one more than where we went on after last being overtaken */
	bool head_guessed;
	uint64_t torn;
	uint64_t missing;

	struct tb_entry *snapshot; /* the slots from snapshot_first up to the head */
	uint64_t snapshot_first;

	struct history_copy *history; /* or NULL */
	uint32_t freed;		      /* as last told to its packer */
	bool in_history;	      /* some of it has been fed */
};

struct buffer {
	struct source source;
	struct region region;
	struct meta *meta;
	struct tables tables;
	struct kept_states kept;
	struct cursor *cursors;
	bool follow;
	bool was_followed; /* it stays set while the last entries are read */
	bool drain;
	bool finishing;
	bool started;
	uint32_t names_stored; /* when the names were last read */
	uint64_t names_read_at;
	uint64_t slots_held; /* by the rings at the start */
	uint64_t slots_read;

	int fd; /* of the file that is followed, or -1 */
	uint64_t path_checked_at;
	bool replaced; /* another file has taken its path */
};

static uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static uint64_t oldest_held(const struct buffer *buffer, uint64_t head)
{
	return head - smaller(head, buffer->region.header.slots);
}

/* How many slots from `number` on lie in a row before the ring's end. */
static uint64_t before_wrap(const struct buffer *buffer, uint64_t number)
{
	return buffer->region.header.slots - (number & (buffer->region.header.slots - 1));
}

static bool in_snapshot(const struct cursor *cursor)
{
	return cursor->snapshot && cursor->next >= cursor->snapshot_first;
}

static void rest(struct buffer *buffer)
{
	if (buffer->region.memory->rest)
		buffer->region.memory->rest(buffer->region.memory);
}

static int read_names(struct buffer *buffer, struct feed *feed, struct tb_error *error)
{
	buffer->names_stored = buffer->region.header.names_stored;
	buffer->names_read_at = monotonic_ns();
	return tables_read_names(&buffer->tables, &buffer->region, buffer->meta, feed, error);
}

static int refresh_header(struct buffer *buffer, struct tb_error *error)
{
	int status = region_refresh(&buffer->region, error);

	if (status == TB_E_INPUT && error)
		return error_set(error, status, "%s: %s", buffer->meta->path, error->message);
	buffer->meta->header = buffer->region.header;
	return status;
}

static int count_lost(struct buffer *buffer, struct feed *feed, uint32_t cpu, uint64_t count,
		      enum tb_gap_cause cause, struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	int status = TB_OK;

	/* The table still has the names that were logged in what is lost. */
	if (buffer->follow && buffer->names_stored != buffer->region.header.names_stored)
		status = read_names(buffer, feed, error);

	feed_loss(feed, cpu, cursor->next, count, cause);
	cursor->next += count;
	cursor->torn += cause == TB_GAP_TORN ? count : 0;
	cursor->missing += cause == TB_GAP_MISSING ? count : 0;
	return status;
}

/*
 * The ring has lost `count` slots from the cursor on. Only those that the history lacks too are
 * lost to us.
 */
static int lose(struct buffer *buffer, struct feed *feed, uint32_t cpu, uint64_t count,
		enum tb_gap_cause cause, struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];

	if (!cursor->history || cause == TB_GAP_CLEARED)
		return count_lost(buffer, feed, cpu, count, cause, error);

	if (buffer->was_followed && history_end(cursor->history) <= cursor->next) {
		int status = history_refresh(cursor->history, cursor->counts.head, error);

		if (status)
			return status;
	}
	count = smaller(count, history_next(cursor->history, cursor->next) - cursor->next);

	/* The packer counts what it misses, so a hole between its blocks is one that is damaged. */
	if (cause == TB_GAP_OVERWRITTEN && cursor->in_history && !buffer->was_followed &&
	    history_end(cursor->history) > cursor->next)
		cause = TB_GAP_TORN;
	return count ? count_lost(buffer, feed, cpu, count, cause, error) : PULL_MORE;
}

/* How many may be fed in a row: up to the head, or to where the kept states are due. */
static uint64_t slots_left(struct buffer *buffer, struct feed *feed, const struct cursor *cursor)
{
	return smaller(cursor->counts.head - cursor->next,
		       kept_feed(&buffer->kept, feed, cursor->next));
}

static int pull_history(struct buffer *buffer, struct feed *feed, uint32_t cpu,
			struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	uint64_t left = slots_left(buffer, feed, cursor);
	struct tb_entry slots[SLOTS_AT_ONCE];
	struct history_run run = history_read(cursor->history, cursor->next, slots,
					      (size_t)smaller(left, SLOTS_AT_ONCE));

	cursor->in_history = true;
	if (run.lost)
		return count_lost(buffer, feed, cpu, smaller(left, run.lost), run.cause, error);
	feed_slots(feed, cpu, cursor->next, slots, run.slots);
	cursor->next += run.slots;
	return PULL_MORE;
}

static int open_history(struct buffer *buffer, uint32_t cpu, struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	int status = history_open(&buffer->region, cpu, cursor->counts.head, buffer->meta,
				  &cursor->history, error);
	const struct tb_history *head;

	if (!cursor->history)
		return status;

	/* A dump that ends before the ring still has its history. */
	if (cursor->head_guessed && history_end(cursor->history) > cursor->counts.head)
		cursor->counts.head = history_end(cursor->history);
	head = history_head(cursor->history);
	if (!cpu)
		meta_add_property(buffer->meta, "history=%u blocks of %u bytes, and %u sites",
				  head->block_count, head->block_bytes, head->site_count);
	return TB_OK;
}

/* Newest first, since a fast writer overwrites the oldest. A short read ends the snapshot. */
static int take_snapshot(struct buffer *buffer, uint32_t cpu, struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	uint64_t share = SNAPSHOT_BYTES / sizeof(struct tb_entry) / buffer->region.header.cpus;
	uint64_t end = cursor->counts.head;
	uint64_t first = end - smaller(end - oldest_held(buffer, end), share);

	cursor->snapshot = calloc((size_t)(end - first) + 1, sizeof(*cursor->snapshot));
	if (!cursor->snapshot)
		return error_memory(error);
	cursor->snapshot_first = first;

	while (end > first) {
		uint64_t in_row = ((end - 1) & (buffer->region.header.slots - 1)) + 1;
		size_t count = (size_t)smaller(smaller(end - first, in_row), SLOTS_AT_ONCE);
		ptrdiff_t got;

		end -= count;
		got = region_read_slots(&buffer->region,
					region_slot_address(&buffer->region, cpu, end),
					cursor->snapshot + (end - first), count, error);
		if (got < 0)
			return (int)got;
	}
	return TB_OK;
}

static int start(struct buffer *buffer, struct feed *feed, struct tb_error *error)
{
	uint32_t cpus = buffer->region.header.cpus;
	int status = TB_OK;

	buffer->started = true;
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		struct cursor *cursor = &buffer->cursors[cpu];
		int sure = head_find(&buffer->region, cpu, buffer->meta, &cursor->counts, error);

		if (sure < 0)
			return sure;
		cursor->head_guessed = !sure;
		buffer->slots_held += smaller(cursor->counts.head - cursor->counts.floor,
					      buffer->region.header.slots);
		cursor->counted_at = monotonic_ns();
	}

	for (uint32_t cpu = 0; !status && cpu < cpus; cpu++)
		if (buffer->region.memory->live && !buffer->follow)
			status = take_snapshot(buffer, cpu, error);

	/* After the rings, so that a history has what its ring lost meanwhile. */
	for (uint32_t cpu = 0; !status && cpu < cpus; cpu++)
		status = open_history(buffer, cpu, error);
	if (!status && buffer->cursors[0].history)
		kept_open(&buffer->kept, &buffer->region, buffer->cursors[0].history,
			  buffer->cursors[0].counts.head, feed);

	/* After the heads, so that the tables have all that the entries refer to. */
	if (!status)
		status = read_names(buffer, feed, error);
	if (!status)
		status = tables_read_strings(&buffer->tables, &buffer->region, buffer->meta, feed,
					     error);
	rest(buffer);
	return status;
}

/* Reads a ring's counts again. The head never goes back, whatever the memory says. */
static int recount(struct buffer *buffer, uint32_t cpu, struct ring_counts *counts,
		   struct tb_error *error)
{
	uint64_t before = buffer->cursors[cpu].counts.head;
	int found = region_read_counts(&buffer->region, cpu, counts, error);

	if (found < 0)
		return found;
	if (!found) {
		if (buffer->follow && !buffer->cursors[cpu].head_guessed)
			meta_warn(buffer->meta,
				  "CPU %u: the ring is no longer there to be followed", cpu);
		*counts = buffer->cursors[cpu].counts;
		return TB_OK;
	}

	/* The high half of a 32-bit writer's head lags at each carry. */
	if (counts->head < before && (int32_t)(counts->head - before) >= 0)
		counts->head += 1ull << 32;
	if (counts->head < before)
		counts->head = before;
	if (counts->floor > counts->head)
		counts->floor = 0;
	return TB_OK;
}

static int look_for_more(struct buffer *buffer, struct feed *feed, uint32_t cpu,
			 struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	uint64_t head = cursor->counts.head;
	struct ring_counts counts;
	int status = recount(buffer, cpu, &counts, error);

	if (!status)
		status = refresh_header(buffer, error);
	if (status)
		return status;

	cursor->counts = counts;
	cursor->counted_at = monotonic_ns();
	if (buffer->names_stored != buffer->region.header.names_stored &&
	    (buffer->finishing || cursor->counted_at - buffer->names_read_at > NAMES_PERIOD_NS))
		status = read_names(buffer, feed, error);
	if (!status && counts.head != head)
		status = tables_read_strings(&buffer->tables, &buffer->region, buffer->meta, feed,
					     error);
	return status;
}

/* Whether a recorder may go on waiting: no ring is so full that waiting would cost entries. */
static bool can_wait(struct buffer *buffer)
{
	for (uint32_t cpu = 0; cpu < buffer->region.header.cpus; cpu++) {
		struct ring_counts counts;

		if (recount(buffer, cpu, &counts, NULL) ||
		    counts.head - buffer->cursors[cpu].next > buffer->region.header.slots / 2)
			return false;
	}
	return true;
}

/*
 * How many slots to skip, now that the writer has overwritten the cursor's. After two overruns in a
 * row, resuming at the oldest slot would be overrun again, and would steal each cache line that the
 * writer is about to use. So we then skip further ahead.
 */
static uint64_t overtaken(const struct buffer *buffer, struct cursor *cursor, uint64_t head)
{
	uint64_t resume = oldest_held(buffer, head);

	if (buffer->follow && cursor->resumed == cursor->next + 1)
		resume += buffer->region.header.slots / HEAD_STARTS_A_RING;
	cursor->resumed = resume + 1;
	return resume - cursor->next;
}

/* The slot at the cursor was not whole when it was copied. */
static int pull_doubtful(struct buffer *buffer, struct feed *feed, uint32_t cpu,
			 struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	const struct region *region = &buffer->region;
	uint64_t address = region_slot_address(region, cpu, cursor->next);
	uint64_t left = cursor->counts.head - cursor->next;
	/* Taken before the last read, in case it is this process that was delayed. */
	uint64_t waited_ns = monotonic_ns() - cursor->counted_at;
	struct ring_counts now;
	struct tb_entry slot;
	ptrdiff_t got = region_read_slots(region, address, &slot, 1, error);
	int status;

	if (got < 0)
		return (int)got;
	if (!got) {
		left = smaller(left, before_wrap(buffer, cursor->next));
		return lose(buffer, feed, cpu, region_missing_slots(region, address, left),
			    TB_GAP_MISSING, error);
	}
	if (!region->memory->live)
		return lose(buffer, feed, cpu, 1, TB_GAP_TORN, error);
	if (slot.number == (uint32_t)cursor->next && region_sealed(region, cpu, &slot)) {
		feed_slots(feed, cpu, cursor->next++, &slot, 1);
		return PULL_MORE;
	}

	status = recount(buffer, cpu, &now, error);
	if (status)
		return status;
	/* A clear has wiped it since the counts were read. */
	if (now.floor > cursor->next)
		return lose(buffer, feed, cpu, smaller(left, now.floor - cursor->next),
			    TB_GAP_CLEARED, error);
	if (oldest_held(buffer, now.head) > cursor->next) {
		/* The snapshot may still have the next one. */
		if (in_snapshot(cursor))
			left = 1;
		else if (cursor->snapshot)
			left = cursor->snapshot_first - cursor->next;
		return lose(buffer, feed, cpu, smaller(left, overtaken(buffer, cursor, now.head)),
			    TB_GAP_OVERWRITTEN, error);
	}

	/* A writer that a debugger has halted has had no time at all, so its wait starts here. */
	if (region->memory->rest && cursor->doubted != cursor->next + 1) {
		rest(buffer);
		cursor->doubted = cursor->next + 1;
		cursor->counted_at = monotonic_ns();
		return PULL_IDLE;
	}
	if (waited_ns <= STALL_NS || (waited_ns <= DRAIN_STALL_NS && buffer->drain &&
				      buffer->follow && !buffer->finishing && can_wait(buffer)))
		return PULL_IDLE;
	return lose(buffer, feed, cpu, 1, TB_GAP_TORN, error);
}

/* What to prefetch: the `count` slots after these, or where that cannot be done, these again. */
static const void *slots_ahead(const struct buffer *buffer, uint32_t cpu,
			       const struct tb_entry *slots, size_t count)
{
	const struct cursor *cursor = &buffer->cursors[cpu];
	struct memory *memory = buffer->region.memory;
	uint64_t address = region_slot_address(&buffer->region, cpu, cursor->next + count);
	const void *ahead;

	/* To fetch a slot that is still to be written would cost its writer time. */
	if (cursor->counts.head - cursor->next < 2 * count)
		return slots;
	if (in_snapshot(cursor))
		return slots + count;
	ahead = memory->locate ? memory->locate(memory, address, count * sizeof(*slots)) : NULL;
	return ahead ? ahead : slots;
}

static int pull_slots(struct buffer *buffer, struct feed *feed, uint32_t cpu,
		      struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	const struct region *region = &buffer->region;
	size_t count = (size_t)smaller(slots_left(buffer, feed, cursor), SLOTS_AT_ONCE);
	_Alignas(sizeof(struct tb_entry)) struct tb_entry copies[SLOTS_AT_ONCE];
	const struct tb_entry *slots = copies;
	size_t whole;

	if (in_snapshot(cursor)) {
		slots = cursor->snapshot + (cursor->next - cursor->snapshot_first);
	} else {
		ptrdiff_t got = region_read_slots(
			region, region_slot_address(region, cpu, cursor->next), copies,
			(size_t)smaller(count, before_wrap(buffer, cursor->next)), error);

		if (got < 0)
			return (int)got;
		count = (size_t)got;
	}

	whole = region_count_whole(region, cpu, cursor->next, slots, count,
				   slots_ahead(buffer, cpu, slots, count));
	if (!whole)
		return pull_doubtful(buffer, feed, cpu, error);

	feed_slots(feed, cpu, cursor->next, slots, whole);
	cursor->next += whole;
	buffer->slots_read += whole;
	progress_report(PROGRESS_READING, buffer->slots_read * sizeof(*slots),
			buffer->slots_held * sizeof(*slots));
	return PULL_MORE;
}

static int free_slots(struct buffer *buffer, uint32_t cpu, struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	uint64_t address =
		region_ring_address(&buffer->region, cpu) + offsetof(struct tb_ring, tail);
	uint32_t next = (uint32_t)cursor->next;

	/* The packer frees the ring, and we free its blocks. */
	if (cursor->history) {
		int status = cursor->freed == next
				     ? TB_OK
				     : control_free_blocks(&buffer->region, cpu, next, error);

		cursor->freed = next;
		return status;
	}

	/* A clear moves the tail too, so a failed swap is retried once with the new tail. */
	for (int i = 0; i < 2 && (int32_t)(next - cursor->counts.tail) > 0; i++) {
		int swapped =
			region_swap(&buffer->region, address, cursor->counts.tail, next, error);
		struct ring_counts now = { .tail = next };
		int status = swapped ? swapped : recount(buffer, cpu, &now, error);

		if (status < 0)
			return status;
		cursor->counts.tail = now.tail;
	}
	return TB_OK;
}

static void end_ring(struct buffer *buffer, struct feed *feed, uint32_t cpu)
{
	struct cursor *cursor = &buffer->cursors[cpu];

	if (cursor->head_guessed || buffer->replaced)
		feed_loss(feed, cpu, cursor->next, TB_UNKNOWN, TB_GAP_MISSING);
	feed_end(feed, cpu);

	if (cursor->torn)
		meta_warn(
			buffer->meta,
			"CPU %u: %" PRIu64
			" torn, and refused: a writer stopped in mid-write, the memory is damaged, or a probe bypassed the data cache",
			cpu, cursor->torn);
	if (cursor->missing)
		meta_warn(buffer->meta, "CPU %u: the source lacks %" PRIu64 " of the ring's slots",
			  cpu, cursor->missing);
}

static bool is_replaced(const struct buffer *buffer)
{
	return buffer->fd >= 0 && file_was_replaced(buffer->fd, buffer->meta->path);
}

/* A file that was only moved aside is followed for as long as it has a writer. */
static void check_path(struct buffer *buffer, uint64_t now)
{
	if (now - buffer->path_checked_at < PATH_PERIOD_NS)
		return;
	buffer->path_checked_at = now;
	buffer->finishing |= is_replaced(buffer) && !file_has_tracer(buffer->fd);
}

static int pull_ring(struct buffer *buffer, struct feed *feed, uint32_t cpu, struct tb_error *error)
{
	struct cursor *cursor = &buffer->cursors[cpu];
	uint64_t oldest;
	bool packed;

	if (buffer->follow && cursor->next == cursor->counts.head) {
		int status = look_for_more(buffer, feed, cpu, error);

		if (status)
			return status;
	}

	if (cursor->history)
		feed_head(feed, cpu, cursor->counts.head);
	(void)kept_feed(&buffer->kept, feed, cursor->next);
	oldest = oldest_held(buffer, cursor->counts.head);
	if (cursor->next < cursor->counts.floor)
		return lose(buffer, feed, cpu, cursor->counts.floor - cursor->next, TB_GAP_CLEARED,
			    error);

	packed = cursor->history && history_next(cursor->history, cursor->next) == cursor->next;
	if (cursor->next < oldest && !packed)
		return lose(buffer, feed, cpu, oldest - cursor->next, TB_GAP_OVERWRITTEN, error);

	if (cursor->next < cursor->counts.head) {
		int pulled = (packed ? pull_history : pull_slots)(buffer, feed, cpu, error);

		return pulled == PULL_MORE && buffer->follow && cursor->next == cursor->counts.head
			       ? PULL_IDLE
			       : pulled;
	}

	feed_dropped(feed, cpu, cursor->counts.dropped);
	if (buffer->follow) {
		check_path(buffer, cursor->counted_at);
		feed_quiet(feed, cpu);
		return PULL_IDLE;
	}
	end_ring(buffer, feed, cpu);
	return PULL_MORE;
}

/* Makes the present heads the final ones. */
static int stop_following(struct buffer *buffer, struct feed *feed, struct tb_error *error)
{
	int status = TB_OK;

	for (uint32_t cpu = 0; !status && cpu < buffer->region.header.cpus; cpu++)
		status = look_for_more(buffer, feed, cpu, error);
	buffer->follow = false;

	buffer->replaced = is_replaced(buffer);
	if (buffer->replaced) {
		buffer->meta->cut_short = true;
		meta_add_property(buffer->meta, "ended=a new buffer replaced it");
		meta_warn(buffer->meta,
			  "a new buffer has replaced the one that was followed, so the trace ends "
			  "in a gap; run again for the new one");
	}
	return status;
}

static int buffer_pull(struct source *source, struct feed *feed, uint32_t cpu,
		       struct tb_error *error)
{
	struct buffer *buffer = (struct buffer *)source;
	const struct cursor *cursor = &buffer->cursors[cpu];
	int pulled = buffer->started ? TB_OK : start(buffer, feed, error);

	if (!pulled && buffer->follow && buffer->finishing)
		pulled = stop_following(buffer, feed, error);
	if (!pulled)
		pulled = pull_ring(buffer, feed, cpu, error);

	/* A target that is halted to be read runs on between two pulls, so each takes a lot. */
	for (unsigned int i = 1; pulled == PULL_MORE && buffer->region.memory->rest &&
				 i < BATCHES_A_HALT && cursor->next < cursor->counts.head;
	     i++)
		pulled = pull_ring(buffer, feed, cpu, error);

	if (pulled >= 0 && buffer->drain && (buffer->region.header.control & TB_CONTROL_DISCARD) &&
	    buffer->region.memory->swap) {
		int status = free_slots(buffer, cpu, error);

		pulled = status ? status : pulled;
	}

	/* As when the target has started again in the same memory, or the probe is unplugged. */
	if (pulled < 0 && source->finish)
		feed_cut_off(feed);
	return pulled;
}

static void buffer_rest(struct source *source)
{
	rest((struct buffer *)source);
}

static void buffer_finish(struct source *source)
{
	((struct buffer *)source)->finishing = true;
}

static int buffer_hide(struct source *source, const struct tb_record *record, bool hidden,
		       struct tb_error *error)
{
	struct history_copy *history = ((struct buffer *)source)->cursors[record->cpu].history;
	int packed = history ? history_hide(history, record->number, hidden, error) : 0;
	int status;

	if (packed < 0)
		return packed;
	status = region_hide(source->region, record->cpu, record->number, hidden, error);

	/* The packer may have taken the entry since the history was copied. */
	if (history && !packed && source->region->memory->live) {
		struct history_copy *now;

		packed = history_open(source->region, record->cpu, record->number, NULL, &now,
				      error);
		if (now)
			packed = history_hide(now, record->number, hidden, error);
		history_close(now);
	}
	return packed ? (packed < 0 ? packed : TB_OK) : status;
}

static void buffer_close(struct source *source)
{
	struct buffer *buffer = (struct buffer *)source;

	for (uint32_t cpu = 0; cpu < buffer->region.header.cpus; cpu++) {
		free(buffer->cursors[cpu].snapshot);
		history_close(buffer->cursors[cpu].history);
	}
	free(buffer->cursors);
	free(buffer->kept.states.items);
	tables_free(&buffer->tables);
	buffer->region.memory->close(buffer->region.memory);
	free(buffer);
}

static void describe(const struct buffer *buffer)
{
	const struct tb_header *header = &buffer->region.header;
	struct meta *meta = buffer->meta;

	meta->header = *header;
	meta->big_endian = buffer->region.big_endian;
	if (header->freeze_reason == TB_FREEZE_NO_CLOCK)
		meta_warn(
			meta,
			"tracing never started, because reading the clock traps: in RISC-V's supervisor mode, machine mode must first set bit 1 of mcounteren");
	if (buffer->drain && (header->control & TB_CONTROL_DISCARD) && !buffer->region.memory->swap)
		meta_warn(
			meta,
			"the buffer discards when full, and without write access its rings cannot be freed");
}

static void start_following(struct buffer *buffer, const struct source_request *request)
{
	bool discards = buffer->region.header.control & TB_CONTROL_DISCARD;

	buffer->source.finish = buffer_finish;
	if (request->input && strcmp(buffer->meta->path, "-"))
		buffer->fd = input_fd(request->input);

	/* The next process would find no room in a discarding ring that nothing frees. */
	if (buffer->fd >= 0 && (!discards || (buffer->drain && buffer->region.memory->swap)))
		file_announce_follower(buffer->fd);
}

int buffer_source_open(const struct source_request *request, struct memory *memory,
		       uint64_t address, struct source **source, struct tb_error *error)
{
	struct buffer *buffer = calloc(1, sizeof(*buffer));
	int status =
		buffer ? region_open(&buffer->region, memory, address, error) : error_memory(error);

	if (!status) {
		buffer->cursors = calloc(buffer->region.header.cpus, sizeof(*buffer->cursors));
		status = buffer->cursors ? TB_OK : error_memory(error);
	}
	if (status) {
		memory->close(memory);
		free(buffer);
		return (status == TB_E_INPUT || status == TB_E_UNSUPPORTED) && error
			       ? error_set(error, status, "%s: %s", request->meta->path,
					   error->message)
			       : status;
	}

	buffer->source = (struct source){ .pull = buffer_pull,
					  .rest = buffer_rest,
					  .hide = buffer_hide,
					  .close = buffer_close,
					  .region = &buffer->region };
	buffer->meta = request->meta;
	buffer->follow = (request->flags & TB_OPEN_FOLLOW) && memory->live;
	buffer->was_followed = buffer->follow;
	buffer->drain = buffer->follow && (request->flags & TB_OPEN_DRAIN);
	buffer->fd = -1;
	if (buffer->follow)
		start_following(buffer, request);
	describe(buffer);
	*source = &buffer->source;
	return TB_OK;
}
