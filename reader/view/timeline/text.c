/* A timeline in characters. */
#include <langinfo.h>
#include <stdio.h>
#include <stdlib.h>

#include "reader/base/must.h"
#include "reader/table/escape.h"
#include "reader/view/timeline/draw.h"

#define KEPT_TAIL 6u /* of a label that is cut: enough for ":12345" */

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
};

bool locale_is_unicode(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

/* The activity that fills half of the column, or else the rarest, which would never show. */
static enum look look_of(const struct pixel *pixel)
{
	const float *share = pixel->share;

	if (share[ACTIVITY_GAP] > 0)
		return LOOK_GAP;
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
		return pixel->reason == TB_WAIT_LOCK ? LOOK_BLOCKED : LOOK_WAITING;
	return share[ACTIVITY_IDLE] > 0 ? LOOK_IDLE : LOOK_UNKNOWN;
}

/* A label goes only where it hides nothing: inside columns that all look the same. */
static void label_stretch(const struct raster *raster, const struct lane *lane, size_t from,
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
		bool fits = lane->thread ? look == LOOK_WAITING || look == LOOK_BLOCKED
					 : look == LOOK_RUNNING;

		alike = fits ? alike + 1 : 0;
		if (alike < length + 2)
			continue;
		for (size_t i = 0; i < length; i++)
			glyphs[from - length + i].letter = escaped[i];
		return;
	}
}

void lane_glyphs(const struct raster *raster, const struct lane *lane, struct glyph *glyphs)
{
	for (size_t column = 0; column < raster->columns; column++)
		glyphs[column] = (struct glyph){ look_of(&lane->pixels[column]), 0 };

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

void lane_label(const struct lane *lane, size_t width, bool unicode, char *label, size_t size)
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

/* A label on a run is in reverse, so that the bar stays whole. */
static void write_glyphs(struct writer *out, const struct glyph *glyphs, size_t count, bool unicode)
{
	int shown = -1;

	while (count && glyphs[count - 1].look == LOOK_UNKNOWN)
		count--;
	for (const struct glyph *glyph = glyphs; glyph < glyphs + count; glyph++) {
		const struct look_style *style = &look_styles[glyph->look];
		bool reverse = glyph->letter && glyph->look == LOOK_RUNNING;
		int wanted = style->colour * 2 + reverse;

		if (out->colour && wanted != shown)
			writer_printf(out, "\033[%d;3%dm", reverse ? 7 : 0,
				      style->colour ? style->colour : 9);
		shown = wanted;
		if (glyph->letter)
			writer_char(out, glyph->letter);
		else
			writer_text(out, unicode ? style->unicode : style->ascii);
	}
	if (out->colour)
		writer_text(out, "\033[0m");
}

static void write_legend(const struct raster *raster, struct writer *out, bool unicode)
{
	writer_char(out, '\n');
	for (enum look look = 0; look < LOOK_UNKNOWN; look++) {
		write_glyphs(out, &(struct glyph){ look, 0 }, 1, unicode);
		writer_printf(out, " %s%s", look_styles[look].meaning,
			      look + 1 < LOOK_UNKNOWN ? "  " : "\n");
	}
	writer_printf(out, "A column is %s; a blank is unknown.",
		      raster_part_text(raster, raster->columns).text);
	if (raster->threads_left_out)
		writer_printf(out, " %zu quieter threads need --lanes.", raster->threads_left_out);
	writer_char(out, '\n');
}

void timeline_write_text(const struct raster *raster, struct writer *out)
{
	struct glyph *glyphs = must(calloc(raster->columns, sizeof(*glyphs)));
	char *line = must(malloc(raster->columns + 1));
	bool unicode = locale_is_unicode();

	axis_line(raster, line);
	writer_printf(out, "%*s%s\n", (int)LANE_LABEL_WIDTH, "", line);
	for (size_t i = 0; i < raster->lane_count; i++) {
		char label[LABEL_BYTES * ESCAPE_GROWTH];

		lane_label(&raster->lanes[i], LANE_LABEL_WIDTH - 1, unicode, label, sizeof(label));
		lane_glyphs(raster, &raster->lanes[i], glyphs);
		writer_printf(out, "%s%s", i == raster->cpu_lanes ? "\n" : "", label);
		writer_repeat(out, ' ', LANE_LABEL_WIDTH - text_width(label, strlen(label)));
		write_glyphs(out, glyphs, raster->columns, unicode);
		writer_char(out, '\n');
	}
	write_legend(raster, out, unicode);

	free(glyphs);
	free(line);
}
