/* The keys, the line editor of the prompts, and the help that lists them. */
#include <stdio.h>

#include "reader/tui/state.h"

#define KEY_WIDTH 17
#define KILL_LINE 0x15 /* control-U */

static const char *const help[][2] = {
	{ "1-6  Tab", "choose a tab; all stay at the cursor's time" },
	{ "arrows  j k", "move, or scroll sideways; also PgUp PgDn, g G or Home End" },
	{ "Enter", "show or put away the details, with the source line" },
	{ "p", "partner: ready event, readier, receive, exit and so on" },
	{ "b", "back to before the last jump" },
	{ ":", "go to a time, such as 1.5ms or @538.2s" },
	{ "/  n  N", "search for text; the next; the one before" },
	{ "f", "filter this tab, as --where does; empty shows all" },
	{ "h", "hide or unhide this entry" },
	{ "H  U", "hide, or unhide, all that match an expression" },
	{ "a", "show hidden entries too" },
	{ "c", "clock column: time, TSC, kernel clock, counters" },
	{ "d", "its values: absolute, deltas, relative to the reference" },
	{ "r", "make this entry the reference" },
	{ "m0-m9  '0-'9", "set a mark; go to it" },
	{ "+  -  0", "timeline: zoom in, out, to the whole trace" },
	{ "Space", "pause, or follow a live source again" },
	{ "?  q", "this help; leave" },
	{ "", "" },
	{ "in the margin", "> cursor   * partner   R reference   0-9 mark   h hidden" },
};

void draw_help(void)
{
	for (int i = 0; i < (int)COUNT_OF(help) && i + 3 < screen_lines(); i++) {
		screen_put(i + 2, 2, STYLE_BOLD, help[i][0]);
		screen_put(i + 2, 2 + KEY_WIDTH, 0, help[i][1]);
	}
}

static void ask(struct browser *browser, const char *label, const char *text,
		void (*accept)(struct browser *, const char *))
{
	browser->prompt =
		(struct prompt){ .label = label,
				 .accept = accept,
				 .one_key = accept == accept_mark || accept == accept_jump };
	snprintf(browser->prompt.text, sizeof(browser->prompt.text), "%s", text);
}

static void edit_prompt(struct browser *browser, int key)
{
	struct prompt *prompt = &browser->prompt;
	void (*accept)(struct browser *, const char *) = prompt->accept;
	size_t length = strlen(prompt->text);
	bool typed = key >= ' ' && key <= UINT8_MAX;

	if (typed && length + 1 < sizeof(prompt->text))
		prompt->text[length++] = (char)key;
	if (key == KILL_LINE)
		length = 0;
	/* Back over a whole character of UTF-8. */
	while (key == PRESS_ERASE && length && (prompt->text[--length] & 0xc0) == 0x80)
		;
	prompt->text[length] = '\0';

	if (key == PRESS_ESCAPE) {
		prompt->accept = NULL;
	} else if (key == PRESS_ENTER || (typed && prompt->one_key)) {
		prompt->accept = NULL;
		accept(browser, prompt->text);
	}
}

static bool take_move(struct browser *browser, int key)
{
	switch (key) {
	case PRESS_UP:
	case 'k':
		move_cursor(browser, -1);
		return true;
	case PRESS_DOWN:
	case 'j':
		move_cursor(browser, 1);
		return true;
	case PRESS_PAGE_UP:
		move_cursor(browser, -page_lines(browser));
		return true;
	case PRESS_PAGE_DOWN:
		move_cursor(browser, page_lines(browser));
		return true;
	case PRESS_HOME:
	case 'g':
		move_to_end(browser, -1);
		return true;
	case PRESS_END:
	case 'G':
		move_to_end(browser, 1);
		return true;
	case 'n':
	case 'N':
		search_on(browser, key == 'n' ? 1 : -1);
		return true;
	case '/':
		ask(browser, "search", "", accept_search);
		return true;
	default:
		return false;
	}
}

/* The keys of every tab but the timeline. */
static bool take_row_key(struct browser *browser, int key)
{
	struct tab *tab = browser->tab;

	if (take_move(browser, key))
		browser->tracking = false;
	else if (key == PRESS_LEFT)
		tab->shift -= tab->shift ? SIDEWAYS : 0;
	else if (key == PRESS_RIGHT)
		tab->shift += SIDEWAYS;
	else if (key == 'f')
		ask(browser, "filter", tab->filter_text, accept_filter);
	else
		return false;
	return true;
}

static void change_clocks(struct browser *browser, int key)
{
	uint32_t entry;

	if (key == 'c')
		browser->clocks = (browser->clocks + 1) % CLOCK_CHOICES;
	if (key == 'd')
		browser->basis = (browser->basis + 1) % BASES;
	if (key == 'r' || (browser->basis == BASIS_REFERENCE && browser->reference == NO_ROW)) {
		entry = entry_at_cursor(browser);
		if (entry == NO_ROW)
			return;
		browser->reference = entry;
		browser->basis = BASIS_REFERENCE;
	}

	tab_choose_clocks(browser);
	if (browser->tab->id != TAB_ENTRIES)
		switch_tab(browser, TAB_ENTRIES);
}

static void toggle_tracking(struct browser *browser)
{
	if (browser->options.follow && !browser->ended)
		browser->tracking = !browser->tracking;
	else
		say(browser, browser->options.follow ? "the source has ended"
						     : "to follow a live source, give --follow");
}

static bool open_prompt(struct browser *browser, int key)
{
	static const struct {
		int key;
		const char *label;
		void (*accept)(struct browser *, const char *);
	} prompts[] = {
		{ ':', "go to time", accept_time },
		{ 'H', "hide where", accept_hide },
		{ 'U', "unhide where (empty for all)", accept_unhide },
		{ 'm', "set mark 0-9", accept_mark },
		{ '\'', "go to mark 0-9", accept_jump },
	};

	for (size_t i = 0; i < COUNT_OF(prompts); i++) {
		if (prompts[i].key == key) {
			browser->tracking = false;
			ask(browser, prompts[i].label, "", prompts[i].accept);
			return true;
		}
	}
	return false;
}

static void take_common_key(struct browser *browser, int key)
{
	switch (key) {
	case '\t':
	case PRESS_BACK_TAB:
		switch_tab(browser, (browser->tab->id + (key == '\t' ? 1 : TABS - 1)) % TABS);
		break;
	case PRESS_ENTER:
		browser->details = !browser->details;
		break;
	case 'p':
		go_to_partner(browser);
		break;
	case 'b':
	case PRESS_ERASE:
		jump_back(browser);
		break;
	case 'h':
		toggle_hidden(browser);
		break;
	case 'a':
		browser->all = !browser->all;
		break;
	case 'c':
	case 'd':
	case 'r':
		change_clocks(browser, key);
		break;
	case ' ':
		toggle_tracking(browser);
		break;
	case '?':
		browser->help = true;
		break;
	case 'q':
		browser->quit = true;
		break;
	default:
		if (key >= '1' && key < '1' + TABS)
			switch_tab(browser, (enum tab_id)(key - '1'));
		else if (!open_prompt(browser, key) && key > ' ')
			say(browser, "that key does nothing here; ? lists the keys");
	}
}

void take_key(struct browser *browser, int key)
{
	browser->scan_aborted = false;
	browser->scanned = 0;
	browser->quit = key == PRESS_QUIT;
	if (key == PRESS_RESIZE || browser->quit)
		return;

	*browser->message = '\0';
	if (browser->prompt.accept)
		edit_prompt(browser, key);
	else if (browser->help)
		browser->help = false;
	else if (!(browser->tab->id == TAB_TIMELINE ? lanes_take_key : take_row_key)(browser, key))
		take_common_key(browser, key);
}
