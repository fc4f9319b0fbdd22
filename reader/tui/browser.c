/*
 * The browser's loop. While the trace is read it runs inside a consumer, so the first screen needs
 * only the first entries, and there is no second thread to share the trace with.
 */
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/os/monotonic.h"
#include "reader/tui/state.h"
#include "reader/view/timeline/draw.h"

#define ENTRIES_BETWEEN_POLLS 1024u
#define POLL_NS (10 * NS_PER_MS)
#define REDRAW_NS (100 * NS_PER_MS)
#define READING_SHARE 4 /* reading gets this many times as long as a redraw took */

static void draw(struct browser *browser)
{
	uint64_t begun = monotonic_ns();
	uint64_t ended;

	draw_screen(browser);
	ended = monotonic_ns();
	browser->drawn_count = store_count(&browser->store);
	browser->next_draw_ns = ended + REDRAW_NS + READING_SHARE * (ended - begun);
}

/* Goes to the time of --at once the trace has got that far. */
static void seek_start(struct browser *browser)
{
	struct moment *at = &browser->options.at;
	uint64_t last_ns = tb_trace_info(browser->trace)->last_ns;
	uint64_t time_ns = moment_ns(*at, first_time(browser));

	if (!at->given || first_time(browser) == TB_UNKNOWN ||
	    (last_ns < time_ns && !browser->ended))
		return;
	at->given = false;
	go_to_time(browser, time_ns);
	if (time_ns < first_time(browser) || time_ns > last_ns)
		say(browser, "the time of --at lies outside the trace");
}

/* Takes every key that is waiting before anything is drawn, so that a held key never lags. */
static bool take_keys(struct browser *browser, bool wait)
{
	bool took = false;

	for (int key; !browser->quit && (key = screen_key(wait && !took)) != PRESS_NONE;
	     took = true)
		take_key(browser, key);
	return took;
}

static enum tb_next poll_keys(void *user)
{
	struct browser *browser = user;
	uint64_t now = monotonic_ns();
	bool grown = browser->drawn_count != store_count(&browser->store);

	if (now < browser->next_poll_ns)
		return TB_CONTINUE;
	seek_start(browser);
	if (take_keys(browser, false) || (grown && now >= browser->next_draw_ns))
		draw(browser);
	browser->next_poll_ns = monotonic_ns() + POLL_NS;
	return browser->quit ? TB_STOP : TB_CONTINUE;
}

static enum tb_next on_entry(void *user, const void *event)
{
	const struct browser *browser = user;

	(void)event;
	return store_count(&browser->store) % ENTRIES_BETWEEN_POLLS ? TB_CONTINUE : poll_keys(user);
}

static int start(struct browser *browser, struct tb_error *error)
{
	struct tb_consumer consumer = {
		.size = sizeof(consumer), .user = browser, .event = on_entry, .idle = poll_keys
	};
	const struct browser_options *options = &browser->options;
	struct tb_trace *trace = browser->trace;
	int status = store_start(&browser->store, trace, error);

	browser->escape = locale_is_unicode() ? ESCAPE_TERMINAL : ESCAPE_ASCII;
	browser->all = options->all;
	browser->tracking = options->follow && !options->at.given;
	browser->reference = NO_ROW;
	memset(browser->marks, 0xff, sizeof(browser->marks));
	browser->sched_row.trace = trace;
	browser->tab = &browser->tabs[options->tab];
	entry_rows_init(&browser->entry_rows, trace, 0);
	tabs_start(browser);

	field_columns_init(&browser->fields, entry_columns, ENTRY_COLUMNS);
	browser->entry_rows.fields = &browser->fields;
	if (!status && options->where)
		status =
			tab_set_filter(browser, &browser->tabs[TAB_ENTRIES], options->where, error);
	if (!status)
		status = timeline_store_new(trace, NULL, false, &browser->stretches, error);
	return status ? status : tb_trace_consume(trace, TB_STREAM_ENTRIES, &consumer, error);
}

/* After an error, what was read before it can still be looked at. */
static int run(struct browser *browser, struct tb_error *error)
{
	int status = tb_trace_process(browser->trace, error);

	if (!status)
		status = timeline_store_status(browser->stretches, error);
	if (!status && browser->store.error.status) {
		*error = browser->store.error;
		status = error->status;
	}

	browser->ended = true;
	if (browser->tracking && !browser->quit)
		draw(browser);
	browser->tracking = false;
	seek_start(browser);
	if (status)
		say(browser, "%s", error->message);

	while (!browser->quit) {
		draw(browser);
		take_keys(browser, true);
	}
	return status;
}

int browse(struct tb_trace *trace, const struct browser_options *options, struct tb_error *error)
{
	struct browser *browser = must(calloc(1, sizeof(*browser)));
	int status;

	browser->trace = trace;
	browser->options = *options;

	status = start(browser, error);
	if (!status)
		status = screen_open(options->colour, error);
	if (!status) {
		browser->drawn_count = NO_ROW;
		status = run(browser, error);
		screen_close();
	}

	raster_free(&browser->lanes.raster);
	timeline_store_free(browser->stretches);
	entry_rows_free(&browser->entry_rows);
	tabs_free(browser);
	store_free(&browser->store);
	free(browser);
	return status;
}
