/* The ticks of a timeline's time axis, and its scale in words. */
#include <inttypes.h>
#include <stdio.h>

#include "reader/base/digits.h"
#include "reader/os/monotonic.h"
#include "reader/view/timeline/raster.h"

#define LABEL_MARGIN 3 /* characters between two labels */
#define LEAST_LABEL 7
#define LEAST_WHOLE 100 /* a shorter part is given with its fraction */

struct unit_text raster_part_text(const struct raster *raster, size_t parts)
{
	uint64_t span = raster->until_ns - raster->from_ns;
	struct unit_text part = duration_text(span / parts);

	if (span / parts < LEAST_WHOLE)
		snprintf(part.text, sizeof(part.text), "%.3g %s", (double)span / (double)parts,
			 raster->in_ticks ? "ticks" : "ns");
	else if (raster->in_ticks)
		snprintf(part.text, sizeof(part.text), "%" PRIu64 " ticks", span / parts);
	return part;
}

/* All ticks have the same unit and the same number of decimals. */
static struct unit_text tick_label(const struct raster *raster, uint64_t tick_ns, uint64_t step_ns)
{
	static const char *const names[] = { " ns", " us", " ms", " s" };
	static const char *const tick_names[] = { " ticks", "k ticks", "M ticks", "G ticks" };
	uint64_t end_ns = raster->until_ns - raster->first_ns;
	struct unit_text label;
	unsigned int places = 0;
	uint64_t unit_ns = 1;
	uint64_t last_place;
	size_t unit = 0;
	char *at;

	for (; unit_ns < NS_PER_S && end_ns / 2 >= unit_ns * 1000; unit++)
		unit_ns *= 1000;
	for (last_place = unit_ns; last_place >= 10 && last_place > step_ns; places++)
		last_place /= 10;

	at = put_decimal(label.text, tick_ns / unit_ns);
	if (places) {
		*at++ = '.';
		at = put_padded(at, (uint32_t)(tick_ns % unit_ns / last_place), places);
	}
	stpcpy(at, raster->in_ticks ? tick_names[unit] : names[unit]);
	return label;
}

static void place(struct axis *axis, const struct raster *raster)
{
	axis->column = raster_column(raster, raster->first_ns + axis->tick_ns);
	axis->label = tick_label(raster, axis->tick_ns, axis->step_ns);
}

void axis_start(struct axis *axis, const struct raster *raster, double character_columns)
{
	uint64_t from = raster->from_ns > raster->first_ns ? raster->from_ns - raster->first_ns : 0;
	uint64_t end = raster->until_ns - raster->first_ns;
	uint64_t span = raster->until_ns - raster->from_ns;
	uint64_t step = 1;

	/* 1, 2, 5, 10 and so on. */
	for (unsigned int i = 0; step <= span / 3; step = i++ % 3 == 1 ? step / 2 * 5 : step * 2) {
		size_t length = strlen(tick_label(raster, end, step).text);
		double needed =
			(double)((length > LEAST_LABEL ? length : LEAST_LABEL) + LABEL_MARGIN);

		if ((double)step * (double)raster->columns >=
		    needed * character_columns * (double)span)
			break;
	}

	axis->step_ns = step;
	axis->tick_ns = from + (step - from % step) % step;
	place(axis, raster);
}

bool axis_valid(const struct axis *axis, const struct raster *raster)
{
	return axis->tick_ns <= raster->until_ns - raster->first_ns && axis->tick_ns != UINT64_MAX;
}

void axis_next(struct axis *axis, const struct raster *raster)
{
	if (__builtin_add_overflow(axis->tick_ns, axis->step_ns, &axis->tick_ns))
		axis->tick_ns = UINT64_MAX;
	place(axis, raster);
}
