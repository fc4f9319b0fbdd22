/* The timeline tab: a window that follows the cursor's time, and zooms around it. */
#include "reader/tui/state.h"
#include "reader/view/timeline/draw.h"

#define MOST_THREADS 200
#define MOST_COLUMNS 1000
#define LEAST_COLUMNS 10

static size_t window_columns(void)
{
	int columns = screen_columns() - (int)LANE_LABEL_WIDTH;

	return (size_t)(columns < LEAST_COLUMNS	 ? LEAST_COLUMNS
			: columns > MOST_COLUMNS ? MOST_COLUMNS
						 : columns);
}

static uint64_t whole_span(const struct browser *browser)
{
	uint64_t span = tb_trace_info(browser->trace)->last_ns - first_time(browser);

	return span ? span : 1;
}

static uint64_t window_span(const struct browser *browser)
{
	return browser->lanes.span_ns ? browser->lanes.span_ns : whole_span(browser);
}

/* Centres the window on the cursor, as far as the trace's ends allow. */
static void centre(struct browser *browser)
{
	uint64_t span = window_span(browser);
	uint64_t offset = browser->time_ns - first_time(browser);
	uint64_t latest = whole_span(browser) - span;

	offset = offset > span / 2 ? offset - span / 2 : 0;
	browser->lanes.from_ns = first_time(browser) + (offset < latest ? offset : latest);
}

static void zoom(struct browser *browser, uint64_t span)
{
	span = span > window_columns() ? span : window_columns();
	browser->lanes.span_ns = span < whole_span(browser) ? span : 0;
	centre(browser);
}

static void move(struct browser *browser, uint64_t distance, bool back)
{
	uint64_t time_ns = browser->time_ns;

	distance = distance ? distance : 1;
	browser->tracking = false;
	if (back)
		go_to_time(browser, time_ns > distance ? time_ns - distance : 0);
	else
		go_to_time(browser,
			   time_ns < UINT64_MAX - distance ? time_ns + distance : UINT64_MAX);
}

/* False while there is no event to draw. */
static bool settle_time(struct browser *browser)
{
	if (first_time(browser) == TB_UNKNOWN)
		return false;
	if (browser->time_ns < first_time(browser))
		browser->time_ns = first_time(browser);
	return true;
}

bool lanes_take_key(struct browser *browser, int key)
{
	struct timeline_tab *lanes = &browser->lanes;
	uint64_t span;

	if (!settle_time(browser))
		return false;
	span = window_span(browser);

	if (key == PRESS_LEFT || key == PRESS_RIGHT)
		move(browser, span / window_columns(), key == PRESS_LEFT);
	else if (key == PRESS_PAGE_UP || key == PRESS_PAGE_DOWN)
		move(browser, span / 2, key == PRESS_PAGE_UP);
	else if (key == PRESS_HOME || key == 'g' || key == PRESS_END || key == 'G')
		move(browser, UINT64_MAX, key == PRESS_HOME || key == 'g');
	else if (key == PRESS_UP || key == 'k')
		lanes->first_lane -= lanes->first_lane > 0;
	else if (key == PRESS_DOWN || key == 'j')
		lanes->first_lane++;
	else if (key == '+' || key == '=')
		zoom(browser, span / 2);
	else if (key == '-' || key == '0')
		zoom(browser, key == '0' || span > UINT64_MAX / 2 ? UINT64_MAX : span * 2);
	else
		return false;
	return true;
}

/* The raster is kept until the window or the trace changes, so most moves cost nothing. */
static void update_raster(struct browser *browser)
{
	static const struct selection everything;
	struct timeline_tab *lanes = &browser->lanes;
	struct raster *raster = &lanes->raster;
	uint64_t span = window_span(browser);
	struct lanes_request request = lanes_request_for(&everything, MOST_THREADS);
	size_t columns = window_columns();

	if (!lanes->span_ns || browser->time_ns < lanes->from_ns ||
	    browser->time_ns - lanes->from_ns > span)
		centre(browser);
	request.window = (struct time_range){ lanes->from_ns, lanes->from_ns + span };
	if (lanes->drawn.from_ns == request.window.from_ns &&
	    lanes->drawn.until_ns == request.window.until_ns && raster->columns == columns &&
	    lanes->made_from == store_count(&browser->store))
		return;

	raster_free(raster);
	lanes->made_from = store_count(&browser->store);
	lanes->drawn = request.window;
	raster_make(raster, browser->trace, browser->stretches, &request, columns);
}

static const char *look_character(const struct browser *browser, enum look look)
{
	return browser->escape == ESCAPE_ASCII ? look_styles[look].ascii
					       : look_styles[look].unicode;
}

static void draw_lane(struct browser *browser, int line, const struct raster_lane *lane,
		      size_t cursor)
{
	const struct raster *raster = &browser->lanes.raster;
	bool unicode = browser->escape != ESCAPE_ASCII;
	char label[LABEL_BYTES * ESCAPE_GROWTH];
	struct glyph glyphs[MOST_COLUMNS];

	lane_label(lane, LANE_LABEL_WIDTH - 1, unicode, label, sizeof(label));
	screen_put(line, 0,
		   lane->lane->kind == LANE_CPU ? STYLE_BOLD : (unsigned int)lane_colour(lane),
		   label);

	lane_glyphs(raster, lane, unicode, glyphs);
	for (size_t column = 0; column < raster->columns; column++)
		screen_put(
			line, (int)(LANE_LABEL_WIDTH + column),
			(unsigned int)glyphs[column].colour |
				(glyphs[column].reverse != (column == cursor) ? STYLE_REVERSE : 0),
			glyphs[column].text);
}

static void draw_legend(const struct browser *browser, int line)
{
	int column = 0;

	for (enum look look = 0; look < LOOK_UNKNOWN; look++) {
		column = screen_put(line, column, (unsigned int)look_styles[look].colour,
				    look_character(browser, look));
		column = screen_put(line, column + 1, 0, look_styles[look].meaning) + 2;
	}
}

void draw_lanes(struct browser *browser, int top, int lines)
{
	struct timeline_tab *lanes = &browser->lanes;
	const struct raster *raster = &lanes->raster;
	size_t room = lines > 3 ? (size_t)lines - 3 : 0;
	char buffer[MOST_COLUMNS + 1];
	struct text note = text_in(buffer, LANE_LABEL_WIDTH);
	size_t cursor;

	if (!settle_time(browser)) {
		screen_put(top + 1, 3, 0, "0 events");
		return;
	}
	if (!room)
		return;
	update_raster(browser);
	cursor = (size_t)raster_column(raster, later(browser->time_ns, raster->from_ns));
	cursor = cursor < raster->columns ? cursor : raster->columns - 1;
	if (lanes->first_lane + room > raster->lane_count)
		lanes->first_lane = raster->lane_count > room ? raster->lane_count - room : 0;

	text_printf(&note, "%s wide", raster_part_text(raster, 1).text);
	screen_put(top, 0, STYLE_DIM, text_string(&note));
	if (raster->lane_count > room) {
		note.at = buffer;
		text_printf(&note, "%zu-%zu of %zu", lanes->first_lane + 1,
			    lanes->first_lane + room,
			    raster->lane_count + raster->timeline.left_out[LANE_THREAD]);
		screen_put(top + 1, 0, STYLE_DIM, text_string(&note));
	}
	axis_line(raster, buffer);
	screen_put(top, (int)LANE_LABEL_WIDTH, 0, buffer);
	screen_put(top + 1, (int)(LANE_LABEL_WIDTH + cursor), STYLE_BOLD, "v");

	for (size_t i = 0; i < room && lanes->first_lane + i < raster->lane_count; i++)
		draw_lane(browser, top + 2 + (int)i, &raster->lanes[lanes->first_lane + i], cursor);
	draw_legend(browser, top + lines - 1);
}
