/*
 * A timeline as SVG. A column is one unit wide, and like columns join into one stroke of a path, so
 * the size follows from the lanes and never from the events. Text is monospaced, which lets us know
 * what fits.
 */
#include <inttypes.h>

#include "reader/table/escape.h"
#include "reader/view/describe.h"
#include "reader/view/timeline/draw.h"

#define MARGIN 16
#define CHARACTER 6.7 /* the width of one, at the font's size of 11 */
#define LABEL_CHARACTERS 24u
#define PRIORITY_WIDTH 40
#define TOP 62
#define PITCH 28
#define BAR 16 /* a lane's height; a multiple of LEVELS */
#define LEVELS 4
#define THIN 3
#define GROUP_GAP 18
#define FOOT 62

/* In the order in which they are drawn. */
enum layer {
	LAYER_IDLE,
	LAYER_WAITING,
	LAYER_BLOCKED,
	LAYER_READY,
	LAYER_RUNNING,
	LAYER_IRQ,
	LAYER_HOLDING,
	LAYER_GAP,
	LAYERS,
};

/* The legend has them in this order. */
static const struct style {
	enum layer layer;
	int swatch; /* its height */
	const char *meaning;
	const char *fill;
} styles[LAYERS] = {
	{ LAYER_RUNNING, BAR, "running", "#1f8a5b" },
	{ LAYER_READY, BAR, "ready", "#f5b83d" },
	{ LAYER_WAITING, BAR, "waiting", "#e3e9f0" },
	{ LAYER_BLOCKED, BAR, "waiting for a lock", "#cf3a3a" },
	{ LAYER_HOLDING, THIN, "holds a lock", "#2457c5" },
	{ LAYER_IRQ, THIN, "interrupt", "#9a4fd0" },
	{ LAYER_IDLE, 1, "idle", "#c5cbd3" },
	{ LAYER_GAP, BAR, "gap", "url(#gap)" },
};

struct picture {
	const struct raster *raster;
	struct writer *out;
	int left; /* of the columns */
	int bottom;
};

/* From the top of a lane. */
struct band {
	int top;
	int height;
};

static int lane_top(const struct raster *raster, size_t lane)
{
	return TOP + (int)lane * PITCH + (lane >= raster->cpu_lanes ? GROUP_GAP : 0);
}

/* Any share above 0 gets at least the lowest level, so that a short run stays visible. */
static int height_of(float share)
{
	int level = (int)(share * LEVELS + 0.5f);

	return share <= 0 ? 0 : BAR / LEVELS * (level < 1 ? 1 : level > LEVELS ? LEVELS : level);
}

static struct band band_of(const struct pixel *pixel, enum layer layer)
{
	const float *share = pixel->share;
	bool blocked = pixel->activity == ACTIVITY_WAITING && pixel->reason == TB_WAIT_LOCK;
	int running = height_of(share[ACTIVITY_RUNNING]);
	int ready = height_of(share[ACTIVITY_READY]);

	switch (layer) {
	case LAYER_IDLE:
		return (struct band){ BAR - 1, share[ACTIVITY_IDLE] > 0 };
	case LAYER_WAITING:
	case LAYER_BLOCKED:
		return (struct band){ 0, share[ACTIVITY_WAITING] > 0 &&
							 blocked == (layer == LAYER_BLOCKED)
						 ? BAR
						 : 0 };
	case LAYER_READY:
		ready = ready + running > BAR ? BAR - running : ready;
		return (struct band){ BAR - running - ready, ready };
	case LAYER_RUNNING:
		return (struct band){ BAR - running, running };
	case LAYER_IRQ:
		return (struct band){ -THIN - 1, share[ACTIVITY_IRQ] > 0 ? THIN : 0 };
	case LAYER_HOLDING:
		return (struct band){ BAR + 1, share[ACTIVITY_HOLDING] > 0 ? THIN : 0 };
	default:
		return (struct band){ 0, share[ACTIVITY_GAP] > 0 ? BAR : 0 };
	}
}

static void draw_bands(const struct picture *picture, size_t lane, enum layer layer)
{
	const struct raster *raster = picture->raster;
	const struct pixel *pixels = raster->lanes[lane].pixels;

	for (size_t column = 0, end; column < raster->columns; column = end) {
		struct band band = band_of(&pixels[column], layer);

		for (end = column + 1; end < raster->columns; end++) {
			struct band next = band_of(&pixels[end], layer);

			if (next.top != band.top || next.height != band.height)
				break;
		}
		if (band.height)
			writer_printf(picture->out, "M%d %dh%zuv%dh-%zuz",
				      picture->left + (int)column,
				      lane_top(raster, lane) + band.top, end - column, band.height,
				      end - column);
	}
}

static void draw_layers(const struct picture *picture)
{
	for (enum layer layer = 0; layer < LAYERS; layer++) {
		const struct style *style = styles;

		while (style->layer != layer)
			style++;
		writer_printf(picture->out, "<path aria-label=\"%s\" fill=\"%s\" d=\"",
			      style->meaning, style->fill);
		for (size_t lane = 0; lane < picture->raster->lane_count; lane++)
			draw_bands(picture, lane, layer);
		writer_text(picture->out, "\"/>\n");
	}
}

static void draw_text(struct writer *out, double x, int y, const char *attributes, const char *raw)
{
	writer_printf(out, "<text x=\"%.0f\" y=\"%d\"%s>", x, y, attributes);
	write_escaped(out, raw, ESCAPE_XML);
	writer_text(out, "</text>\n");
}

static double width_of(const char *raw)
{
	char escaped[2 * LABEL_BYTES * ESCAPE_GROWTH];

	escape_into(escaped, sizeof(escaped), raw, ESCAPE_TERMINAL);
	return CHARACTER * (double)text_width(escaped, strlen(escaped));
}

/* The widest part of the columns that no arrow crosses in this lane. */
static void avoid_arrows(const struct raster *raster, size_t lane, size_t *from, size_t *end)
{
	size_t best_from = *from;
	size_t best_end = *from;

	for (size_t start = *from, stop; start < *end; start = stop + 1) {
		stop = *end;
		for (const struct arrow *a = raster->arrows;
		     a < raster->arrows + raster->arrow_count; a++)
			if (a->column >= start && a->column < stop &&
			    (a->from < lane) != (a->to < lane) && a->from != lane && a->to != lane)
				stop = a->column;
		if (stop - start > best_end - best_from) {
			best_from = start;
			best_end = stop;
		}
	}
	*from = best_from;
	*end = best_end;
}

static void label_stretch(const struct picture *picture, size_t index, size_t from, size_t end)
{
	const struct raster *raster = picture->raster;
	const struct lane *lane = &raster->lanes[index];
	const struct pixel *pixel = &lane->pixels[from + (end - from) / 2];
	bool dark = pixel->activity == ACTIVITY_RUNNING || pixel->reason == TB_WAIT_LOCK;
	char buffer[2 * LABEL_BYTES];
	struct text words = text_in(buffer, sizeof(buffer));

	raster_describe(&words, raster, lane, pixel);
	/* A wait that says no more than the legend needs no label. */
	if (pixel->activity == ACTIVITY_WAITING && pixel->reason != TB_WAIT_LOCK &&
	    pixel->detail == TB_UNKNOWN)
		return;
	if (words.at == buffer && pixel->main_share >= 1 && pixel->share[ACTIVITY_HOLDING] >= 1) {
		text_add(&words, pixel->activity == ACTIVITY_READY ? "ready, holds " : "holds ");
		describe_id(&words, raster->trace, TB_NAME_OBJECT, pixel->lock);
	}

	avoid_arrows(raster, index, &from, &end);
	if (words.at > buffer && width_of(text_string(&words)) + CHARACTER <= (double)(end - from))
		draw_text(picture->out, picture->left + (double)(from + end) / 2,
			  lane_top(raster, index) + BAR - 4,
			  dark					? " fill=\"#fff\""
			  : pixel->activity == ACTIVITY_WAITING ? " fill=\"#66707c\""
								: "",
			  buffer);
}

/* Labels, and a hairline where a CPU goes from one long run straight to another. */
static void draw_stretches(const struct picture *picture, size_t index)
{
	const struct raster *raster = picture->raster;
	const struct lane *lane = &raster->lanes[index];

	for (size_t column = 0, end; column < raster->columns; column = end) {
		end = raster_stretch_end(raster, lane, column);
		if ((double)(end - column) < CHARACTER)
			continue;
		label_stretch(picture, index, column, end);
		if (!lane->thread && end < raster->columns &&
		    lane->pixels[end].share[ACTIVITY_RUNNING] >= 0.9f)
			writer_printf(picture->out, "<path stroke=\"#fff\" d=\"M%d.5 %dv%d\"/>\n",
				      picture->left + (int)end - 1, lane_top(raster, index), BAR);
	}
}

static void draw_lane_names(const struct picture *picture)
{
	const struct raster *raster = picture->raster;
	int priority_x = picture->left - MARGIN / 2;

	for (size_t i = 0; i < raster->lane_count; i++) {
		const struct tb_thread *thread = raster->lanes[i].thread;
		char label[LABEL_BYTES * ESCAPE_GROWTH];
		int y = lane_top(raster, i) + BAR - 4;

		lane_label(&raster->lanes[i], LABEL_CHARACTERS, true, label, sizeof(label));
		draw_text(picture->out, MARGIN, y, "", label);
		if (i == raster->cpu_lanes)
			draw_text(picture->out, priority_x, y - GROUP_GAP,
				  " text-anchor=\"end\" fill=\"#66707c\"", "priority");
		if (thread && thread->priority != TB_UNKNOWN_PRIORITY)
			writer_printf(
				picture->out,
				"<text x=\"%d\" y=\"%d\" text-anchor=\"end\" fill=\"#66707c\">%d</text>\n",
				priority_x, y, thread->priority);
	}
}

static void draw_axis(const struct picture *picture)
{
	const struct raster *raster = picture->raster;
	struct axis axis;

	for (axis_start(&axis, raster, CHARACTER); axis_valid(&axis, raster);
	     axis_next(&axis, raster)) {
		int x = picture->left + (int)axis.column;

		writer_printf(picture->out, "<path stroke=\"#e6e8eb\" d=\"M%d.5 %dV%d\"/>\n", x,
			      TOP - 12, picture->bottom);
		if (axis.column + width_of(axis.label.text) / 2 < (double)raster->columns + MARGIN)
			draw_text(picture->out, x, TOP - 16,
				  " text-anchor=\"middle\" fill=\"#66707c\"", axis.label.text);
	}
}

/* The head's point is at `to`. */
static void draw_arrow(struct writer *out, int x, int from, int to)
{
	int back = to > from ? -5 : 5;

	writer_printf(out, "<path d=\"M%d.5 %dV%dl-2.5 %dh5l-2.5 %d\"/>\n", x, from, to, back,
		      -back);
}

static void draw_arrows(const struct picture *picture)
{
	const struct raster *raster = picture->raster;

	writer_text(
		picture->out,
		"<g aria-label=\"wake-ups\" stroke=\"#222\" stroke-width=\"0.7\" opacity=\"0.75\">\n");
	for (const struct arrow *a = raster->arrows; a < raster->arrows + raster->arrow_count;
	     a++) {
		bool down = a->to > a->from;

		draw_arrow(picture->out, picture->left + (int)a->column,
			   lane_top(raster, a->from) + (down ? BAR : 0),
			   lane_top(raster, a->to) + (down ? 0 : BAR));
	}
	writer_text(picture->out, "</g>\n");
}

static void draw_legend(const struct picture *picture)
{
	const struct raster *raster = picture->raster;
	char buffer[2 * LABEL_BYTES];
	struct text note = text_in(buffer, sizeof(buffer));
	int y = picture->bottom + 12;
	int x = picture->left;

	for (const struct style *style = styles; style < styles + LAYERS; style++) {
		writer_printf(picture->out, "<path fill=\"%s\" d=\"M%d %dh%dv%dh-%dz\"/>\n",
			      style->fill, x, y + (BAR - style->swatch) / 2, BAR, style->swatch,
			      BAR);
		draw_text(picture->out, x + BAR + 6, y + BAR - 4, "", style->meaning);
		x += BAR + 6 + (int)width_of(style->meaning) + MARGIN;
	}
	writer_text(picture->out, "<g stroke=\"#222\" stroke-width=\"0.7\">");
	draw_arrow(picture->out, x + BAR / 2, y, y + BAR);
	writer_text(picture->out, "</g>\n");
	draw_text(picture->out, x + BAR + 6, y + BAR - 4, "", "wakes");

	text_add(&note, "Blank is unknown. A lower bar is a part of the time.");
	if (raster->wakes > raster->arrow_count)
		text_printf(&note, " Arrows: %zu of %" PRIu64 ", the slowest in each place.",
			    raster->arrow_count, raster->wakes);
	if (raster->threads_left_out)
		text_printf(&note, " Not shown: %zu quieter threads.", raster->threads_left_out);
	draw_text(picture->out, picture->left, y + 2 * BAR + 4, " fill=\"#66707c\"",
		  text_string(&note));
}

static int names_width(const struct raster *raster)
{
	double widest = 0;

	for (size_t i = 0; i < raster->lane_count; i++)
		if (width_of(raster->lanes[i].label) > widest)
			widest = width_of(raster->lanes[i].label);
	return (int)(widest < LABEL_CHARACTERS * CHARACTER ? widest : LABEL_CHARACTERS * CHARACTER);
}

void timeline_write_svg(const struct raster *raster, const char *title, struct writer *out)
{
	struct picture picture = { raster, out, MARGIN + names_width(raster) + PRIORITY_WIDTH,
				   lane_top(raster, raster->lane_count) };
	int width = picture.left + (int)raster->columns + MARGIN;
	int height = picture.bottom + FOOT;

	writer_printf(
		out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
		"font-family=\"DejaVu Sans Mono,Menlo,Consolas,monospace\" font-size=\"11\" fill=\"#222\">\n"
		"<defs><pattern id=\"gap\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\">"
		"<path stroke=\"#8a929c\" d=\"M0 6L6 0\"/></pattern></defs>\n"
		"<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		width, height, width, height);
	draw_text(out, MARGIN, 22, " font-size=\"13\" font-weight=\"bold\"", title);

	draw_axis(&picture);
	draw_lane_names(&picture);
	draw_layers(&picture);
	draw_arrows(&picture);
	writer_text(out, "<g text-anchor=\"middle\">\n");
	for (size_t lane = 0; lane < raster->lane_count; lane++)
		draw_stretches(&picture, lane);
	writer_text(out, "</g>\n");
	draw_legend(&picture);
	writer_text(out, "</svg>\n");
}
