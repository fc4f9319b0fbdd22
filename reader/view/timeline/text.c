/* A timeline in characters. */
#include <langinfo.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/table/escape.h"
#include "reader/view/timeline/draw.h"

#define LEVEL_STEPS 8 /* the digits from 0, or the blocks from the lowest */
#define KEPT_TAIL 6u  /* of a label that is cut: enough for ":12345" */

enum {
	RED = 1,
	GREEN,
	YELLOW,
	BLUE,
	MAGENTA,
	CYAN
};

const struct look_style look_styles[LOOKS] = {
	[LOOK_RUNNING] = { "running", "#", "█", GREEN },
	[LOOK_BRIEF] = { "briefly", "+", "▄", GREEN },
	[LOOK_READY] = { "ready", "=", "▒", YELLOW },
	[LOOK_WAITING] = { "waiting", "-", "─", BLUE },
	[LOOK_BLOCKED] = { "on a lock", "x", "━", RED },
	[LOOK_IRQ] = { "irq", "!", "!", MAGENTA },
	[LOOK_IDLE] = { "idle", ".", "·", 0 },
	[LOOK_GAP] = { "gap", "?", "?", CYAN },
	[LOOK_UNKNOWN] = { "unknown", " ", " ", 0 },
	[LOOK_LEVEL] = { "level", "0", "▁", BLUE },
};

static const int thread_colours[] = { GREEN, CYAN, YELLOW, BLUE, MAGENTA, RED };

bool locale_is_unicode(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

/* The activity that fills half of the column, or else the rarest, which would never show. */
static enum look look_of(const struct raster_lane *lane, const struct pixel *pixel)
{
	const float *share = pixel->share;

	if (lane->lane->kind == LANE_PLOT)
		return pixel->level.known ? LOOK_LEVEL : LOOK_UNKNOWN;
	if (share[ACTIVITY_GAP] > 0)
		return LOOK_GAP;
	if (lane_is_of_occurrences(lane->lane)) {
		float busy = share[ACTIVITY_IRQ] + share[ACTIVITY_MASKED] + share[ACTIVITY_SPAN] +
			     share[ACTIVITY_REQUEST];

		return busy >= 0.5f ? LOOK_RUNNING : busy > 0 ? LOOK_BRIEF : LOOK_UNKNOWN;
	}

	if (share[ACTIVITY_IRQ] >= 0.25f)
		return LOOK_IRQ;
	if (share[ACTIVITY_RUNNING] >= 0.5f)
		return LOOK_RUNNING;
	if (share[ACTIVITY_READY] >= 0.25f)
		return LOOK_READY;
	if (share[ACTIVITY_RUNNING] > 0)
		return LOOK_BRIEF;
	if (share[ACTIVITY_READY] > 0)
		return LOOK_READY;
	if (share[ACTIVITY_IRQ] > 0)
		return LOOK_IRQ;
	if (share[ACTIVITY_WAITING] > 0)
		return pixel_awaits_lock(pixel) ? LOOK_BLOCKED : LOOK_WAITING;
	return share[ACTIVITY_IDLE] > 0 ? LOOK_IDLE : LOOK_UNKNOWN;
}

/* A label goes only where it hides nothing: inside columns that all look the same. */
static void label_stretch(const struct raster *raster, const struct raster_lane *lane, size_t from,
			  size_t end, struct glyph *glyphs)
{
	char escaped[LABEL_BYTES];
	char raw[LABEL_BYTES];
	struct text words = text_in(raw, sizeof(raw));
	size_t length;

	raster_describe(&words, raster, lane, &lane->pixels[from]);
	length = strlen(escape_into(escaped, sizeof(escaped), text_string(&words), ESCAPE_ASCII));
	for (size_t alike = 0; length && from < end; from++) {
		enum look look = glyphs[from].look;
		bool fits = lane->lane->thread ? look == LOOK_WAITING || look == LOOK_BLOCKED
					       : look == LOOK_RUNNING;

		alike = fits ? alike + 1 : 0;
		if (alike < length + 2)
			continue;
		for (size_t i = 0; i < length; i++)
			glyphs[from - length + i] = (struct glyph){
				look, glyphs[from].colour, { escaped[i] }, look == LOOK_RUNNING
			};
		return;
	}
}

static struct glyph glyph_of(enum look look, bool unicode)
{
	struct glyph glyph = { .look = look, .colour = look_styles[look].colour };

	snprintf(glyph.text, sizeof(glyph.text), "%s",
		 unicode ? look_styles[look].unicode : look_styles[look].ascii);
	return glyph;
}

int lane_colour(const struct raster_lane *lane)
{
	return lane->lane->thread ? thread_colours[lane->colour % COUNT_OF(thread_colours)] : 0;
}

/* That of the thread which ran longest in a CPU's column. */
static int colour_of_runs(const struct pixel *pixel)
{
	size_t most = 0;

	for (size_t colour = 1; colour <= THREAD_COLOURS; colour++)
		if (pixel->runs[colour] > pixel->runs[most])
			most = colour;
	return most < THREAD_COLOURS ? thread_colours[most % COUNT_OF(thread_colours)] : 0;
}

static struct glyph glyph_at(const struct raster_lane *lane, size_t column, bool unicode)
{
	const struct pixel *pixel = &lane->pixels[column];
	struct glyph glyph = glyph_of(look_of(lane, pixel), unicode);

	if (glyph.look == LOOK_LEVEL) {
		char *last = glyph.text + strlen(glyph.text) - 1;

		*last = (char)(*last +
			       (int)(raster_height(lane, pixel->level.most) * (LEVEL_STEPS - 1) +
				     0.5));
	} else if (glyph.look <= LOOK_BRIEF && lane->lane->kind != LANE_THREAD) {
		glyph.colour = lane->lane->kind == LANE_CPU   ? colour_of_runs(pixel)
			       : lane->lane->kind == LANE_IRQ ? MAGENTA
							      : CYAN;
	}
	return glyph;
}

void lane_glyphs(const struct raster *raster, const struct raster_lane *lane, bool unicode,
		 struct glyph *glyphs)
{
	for (size_t column = 0; column < raster->columns; column++)
		glyphs[column] = glyph_at(lane, column, unicode);

	for (size_t column = 0, end; column < raster->columns; column = end) {
		end = raster_stretch_end(raster, lane, column);
		label_stretch(raster, lane, column, end, glyphs);
	}
}

void axis_line(const struct raster *raster, char *line)
{
	size_t used = 0;
	struct axis axis;

	memset(line, ' ', raster->columns);
	for (axis_start(&axis, raster, 1); axis_valid(&axis, raster); axis_next(&axis, raster)) {
		size_t column = (size_t)axis.column;
		size_t length = strlen(axis.label.text);

		if (column + 1 + length > raster->columns)
			break;
		line[column] = '|';
		memcpy(line + column + 1, axis.label.text, length);
		used = column + 1 + length;
	}
	line[used] = '\0';
}

void lane_label(const struct raster_lane *lane, size_t width, bool unicode, char *label,
		size_t size)
{
	char whole[LABEL_BYTES * ESCAPE_GROWTH];
	size_t length = strlen(escape_into(whole, sizeof(whole), lane->label,
					   unicode ? ESCAPE_TERMINAL : ESCAPE_ASCII));
	size_t whole_width = text_width(whole, length);

	if (whole_width <= width)
		snprintf(label, size, "%s", whole);
	else
		snprintf(label, size, "%.*s~%s",
			 (int)text_fit(whole, length, width - KEPT_TAIL - 2), whole,
			 whole + text_fit(whole, length, whole_width - KEPT_TAIL));
}

static void write_glyphs(struct writer *out, const struct glyph *glyphs, size_t count)
{
	int shown = -1;

	while (count && glyphs[count - 1].look == LOOK_UNKNOWN)
		count--;
	for (const struct glyph *glyph = glyphs; glyph < glyphs + count; glyph++) {
		int wanted = glyph->colour * 2 + glyph->reverse;

		if (out->colour && wanted != shown)
			writer_printf(out, "\033[%d;3%dm", glyph->reverse ? 7 : 0,
				      glyph->colour ? glyph->colour : 9);
		shown = wanted;
		writer_text(out, glyph->text);
	}
	if (out->colour)
		writer_text(out, "\033[0m");
}

static void write_legend(const struct raster *raster, struct writer *out, bool unicode)
{
	char buffer[2 * LABEL_BYTES];
	struct text left_out = text_in(buffer, sizeof(buffer));

	writer_char(out, '\n');
	for (enum look look = 0; look < LOOK_UNKNOWN; look++) {
		const struct glyph sample = glyph_of(look, unicode);

		write_glyphs(out, &sample, 1);
		writer_printf(out, " %s%s", look_styles[look].meaning,
			      look + 1 < LOOK_UNKNOWN ? "  " : "\n");
	}
	raster_tell_left_out(&left_out, raster);
	writer_printf(out, "A column is %s; a blank CPU or thread is unknown.%s\n",
		      raster_part_text(raster, raster->columns).text, text_string(&left_out));

	for (const struct raster_lane *lane = raster->lanes;
	     lane < raster->lanes + raster->lane_count; lane++) {
		if (lane->least > lane->most)
			continue;
		writer_text(out, "The plot of ");
		write_escaped(out, lane->label, unicode ? ESCAPE_TERMINAL : ESCAPE_ASCII);
		writer_printf(out, " goes from %.9g to %.9g.\n", raster_base(lane), lane->most);
	}
}

void timeline_write_text(const struct raster *raster, struct writer *out)
{
	struct glyph *glyphs = must(calloc(raster->columns, sizeof(*glyphs)));
	char *line = must(malloc(raster->columns + 1));
	bool unicode = locale_is_unicode();

	axis_line(raster, line);
	writer_printf(out, "%*s%s\n", (int)LANE_LABEL_WIDTH, "", line);
	for (size_t i = 0; i < raster->lane_count; i++) {
		const struct raster_lane *lane = &raster->lanes[i];
		char label[LABEL_BYTES * ESCAPE_GROWTH];

		lane_label(lane, LANE_LABEL_WIDTH - 1, unicode, label, sizeof(label));
		lane_glyphs(raster, lane, unicode, glyphs);
		if (raster_begins_group(raster, i))
			writer_char(out, '\n');
		if (out->colour && lane_colour(lane))
			writer_printf(out, "\033[3%dm", lane_colour(lane));
		writer_text(out, label);
		writer_repeat(out, ' ', LANE_LABEL_WIDTH - text_width(label, strlen(label)));
		write_glyphs(out, glyphs, raster->columns);
		writer_char(out, '\n');
	}
	write_legend(raster, out, unicode);

	free(glyphs);
	free(line);
}
