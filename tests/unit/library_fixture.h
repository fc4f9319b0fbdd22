/* For library_test.c: a small scene, its sources, and each event as text. */
#ifndef LIBRARY_FIXTURE_H
#define LIBRARY_FIXTURE_H

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tbuf/profile.h>
#include <tbuf/reader.h>

#include "port/fake.h"
#include "reader/base/text.h"
#include "recorded.h"
#include "unit.h"

enum source_kind {
	BUFFER,
	RECORDING,
	PIPE,
	SOURCE_KINDS
};

struct log {
	struct text text;
	char buffer[512];
	enum tb_next answer;
};

static const char *buffer_path;
static struct tb_trace *trace;
static struct tb_error error;

static bool read_branch(uintptr_t argument, unsigned int index, struct tb_branch *branch)
{
	*branch = (struct tb_branch){ argument + index, 2 * argument + index, 7, index + 1 };
	return index < 2;
}

static void write_scene(void)
{
	static const struct tb_branch_reader reader = { read_branch, 10 };

	buffer_path = fake_start(fake_config(1, 64));
	tb_set_branch_reader(&reader);
	fake_at(0, 100);
	tb_thread_create(1, "a", 3);
	fake_at(0, 110);
	tb_thread_create(2, "b", 4);
	fake_at(0, 200);
	tb_ready(1);
	fake_at(0, 250);
	tb_switch(0, 0, TB_PREEMPTED, 1, 3);
	fake_at(0, 300);
	tb_ready(2);
	fake_at(0, 310);
	tb_ready(2); /* ready already */
	fake_at(0, 400);
	tb_switch(1, 3, TB_WAIT_LOCK, 2, 4);
	fake_at(0, 450);
	tb_branches(99);
	fake_at(0, 500);
	tb_ready(1);
	fake_at(0, 520);
	tb_ready(2); /* running */
	fake_at(0, 600);
	tb_switch(2, 4, TB_WAIT_SLEEP, 1, 3);
	fake_at(0, 700);
	tb_switch(1, -5, TB_YIELDED, 2, 4);
}

/* The buffer is small enough for a pipe to hold. */
static void open_pipe(void)
{
	char bytes[32768];
	int file = open(buffer_path, O_RDONLY);
	ssize_t size = read(file, bytes, sizeof(bytes));
	int ends[2];

	assert_in_range(size, 1, sizeof(bytes) - 1);
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], bytes, size), size);
	assert_int_equal(dup2(ends[0], STDIN_FILENO), STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
	close(file);
	assert_int_equal(tb_trace_open("-", NULL, &trace, &error), TB_OK);
}

static void open_as(enum source_kind kind)
{
	if (kind == PIPE)
		open_pipe();
	else if (kind == RECORDING)
		trace = open_recording_of(buffer_path);
	else
		assert_int_equal(tb_trace_open(buffer_path, NULL, &trace, &error), TB_OK);
}

static void start_log(struct log *log, enum tb_next answer)
{
	log->text = text_in(log->buffer, sizeof(log->buffer));
	log->answer = answer;
}

static enum tb_next answer_of(const struct log *log)
{
	return log->answer;
}

#define SAY(user, ...) (text_printf(&((struct log *)(user))->text, __VA_ARGS__), answer_of(user))
#define assert_log(log, expected) assert_string_equal(text_string(&(log).text), expected)

/* Unknown shows as -1. */

static enum tb_next say_switch(void *user, const struct tb_switch_event *e)
{
	return SAY(user, "%d:%d/%d/%u>%d/%d ", (int)e->time_ns, (int)e->prev->id, e->prev_priority,
		   e->prev_state, (int)e->next->id, e->next_priority);
}

static enum tb_next say_batch(void *user, const struct tb_compact_batch *batch)
{
	for (const struct tb_compact_switch *s = batch->switches;
	     s < batch->switches + batch->count; s++)
		SAY(user, "%d:%d/%d/%u,%d ", (int)(batch->time_ns + s->offset_ns),
		    (int)batch->threads[s->thread]->id, s->priority, s->state, (int)s->wait_ns);
	return SAY(user, "since %d, then %s ", (int)batch->since_ns, batch->next->name);
}

static enum tb_next say_data(void *user, const struct tb_switch_data *d)
{
	return SAY(user, "%d:%s,%d,%d,%d<%d ", (int)d->time_ns, d->next_name, (int)d->wait_ns,
		   (int)d->ready_ns, (int)d->run_ns, d->readier ? (int)d->readier->id : -1);
}

static enum tb_next say_ready(void *user, const struct tb_ready_event *e)
{
	return SAY(user, "%d:%s<%d ", (int)e->time_ns, e->thread->name, (int)e->readier->id);
}

static enum tb_next say_branches(void *user, const struct tb_branch_event *e)
{
	for (const struct tb_branch *b = e->branches; b < e->branches + e->count; b++)
		SAY(user, "%d>%d,%u,%u ", (int)b->from, (int)b->to, b->cycles, b->flags);
	return SAY(user, "at %d in %s at %d ", (int)e->ip, e->thread->name, (int)e->time_ns);
}

static enum tb_next say_entry(void *user, const struct tb_record *record)
{
	if (TB_KIND_TYPE(record->kind) < TB_EV_SWITCH || (record->flags & TB_RECORD_IMPLIED))
		return TB_CONTINUE;
	return SAY(user, "%d ", (int)record->time_ns);
}

static enum tb_next say_gap(void *user, const struct tb_gap *gap)
{
	return SAY(user, "lost %d ", (int)gap->count);
}

static enum tb_next say_begin(void *user)
{
	SAY(user, "[");
	return TB_CONTINUE;
}

static void say_end(void *user)
{
	SAY(user, "]");
}

#endif
