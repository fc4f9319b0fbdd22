/* What two estimates prove, and what a doubtful clock or a host takes away from that. */
#include "reader/analysis/diff/judge.h"

#include <math.h>

#define HOST_NOISE_NS 10000
#define WIDE_HOST_NOISE_NS 50000

enum diff_result result_of(const struct judge *judge, const struct estimate estimates[SIDES],
			   double step)
{
	const struct estimate *before = &estimates[BEFORE];
	const struct estimate *after = &estimates[AFTER];

	if (exceeds(after, before, judge->comparison->limit, step))
		return CHANGE_REGRESSED;
	if (exceeds(after, before, judge->notable, step))
		return CHANGE_GREW;
	if (exceeds(before, after, judge->notable, step))
		return CHANGE_SHRANK;

	/* What seems to differ by more than the limit is not shown to be the same. */
	return isinf(before->high) || isinf(after->high) ||
			       fmax(before->value, after->value) >
				       fmin(before->value, after->value) *
						       (1 + judge->comparison->limit) +
					       step
		       ? CHANGE_TOO_FEW
		       : CHANGE_SAME;
}

/*
 * The host's caches and clock rate differ from run to run, and move short times as a whole. The
 * time that it takes to wake a thread differs more.
 */
static bool is_host_noise(const struct judge *judge, const struct change *change)
{
	double before = change->estimates[BEFORE].value;
	double noise_ns = has_wake_up(change) || change->result == CHANGE_SUSPECT
				  ? WIDE_HOST_NOISE_NS
				  : HOST_NOISE_NS;

	return judge->is_hosted && change->figure != FIGURE_RATE &&
	       !kind_is_reading(change_series(change)->kind) &&
	       change->estimates[AFTER].value < before + fmin(before, noise_ns);
}

void add_change(const struct judge *judge, struct change change, double step)
{
	struct comparison *comparison = judge->comparison;
	double ratio =
		(change.estimates[AFTER].value + step) / (change.estimates[BEFORE].value + step);

	/* If its clocks are in doubt, BEFORE may have been slower than it shows. */
	if (change.result == CHANGE_REGRESSED && judge->doubts_before)
		change.result = CHANGE_SUSPECT;
	if (change.result <= CHANGE_SUSPECT && is_host_noise(judge, &change))
		change.result = CHANGE_GREW;
	change.weight = ratio > 0 && isfinite(ratio) ? fabs(log(ratio)) : 0;
	change.order = comparison->changes.count;
	comparison->results[change.result]++;
	*must(array_push(&comparison->changes)) = change;
}
