/*
 * Accounts and findings of seeded schedules, against what the scripts planted and the kernel noted.
 */
#include <stdlib.h>
#include <string.h>
#include <tbuf/tbuf.h>

#include "port/fake.h"
#include "reader/view/verdict_rows.h"
#include "scripted_schedule.h"
#include "truth.h"
#include "unit.h"

#define SEEDS 30
#define FOR_EVER SCRIPT_STEPS
#define SHARED_LOCK 7
#define LOCK_OF(cpu) ((cpu) + 1)
#define OPS(...) .ops = { __VA_ARGS__ }
#define WORK(steps)                \
	{                          \
		SCRIPT_WORK, steps \
	}
#define SLEEP(steps)                \
	{                           \
		SCRIPT_SLEEP, steps \
	}
#define LOCK(lock)                \
	{                         \
		SCRIPT_LOCK, lock \
	}
#define UNLOCK(lock)                \
	{                           \
		SCRIPT_UNLOCK, lock \
	}

static struct script script;
static struct simulation sim;
static const struct scope everything = { 0, UINT64_MAX };

static struct study {
	struct tb_trace *trace;
	struct history history;
	struct findings findings;
	bool simulated;
	uint64_t delays;
	uint64_t worst_ns;
	struct breakdown worst;
} study;

static uint32_t between(uint64_t *seed, uint32_t least, uint32_t most)
{
	return least + (uint32_t)random_below(seed, most - least + 1);
}

/* Periodic threads on every CPU. Only the most urgent share a lock, so nothing is inverted. */
static void start_clean(uint64_t *seed)
{
	memset(&script, 0, sizeof(script));
	script.low_is_urgent = *seed % 2;
	for (unsigned int cpu = 0; cpu < SIM_CPUS; cpu++) {
		script_add(&script, between(seed, 0, 300),
			   (struct script_thread){
				   cpu, 30,
				   OPS(LOCK(SHARED_LOCK), WORK(between(seed, 5, 25)),
				       UNLOCK(SHARED_LOCK), SLEEP(between(seed, 200, 600))) });
		for (int urgency = 20; urgency < 23; urgency++)
			script_add(&script, between(seed, 0, 300),
				   (struct script_thread){ cpu, urgency,
							   OPS(WORK(between(seed, 1, 30)),
							       SLEEP(between(seed, 200, 900))) });
	}
}

/* With sum_of(), this shows that no holder is left out. */
static void compare_with_truth(const struct dispatch *dispatch, const struct breakdown *breakdown)
{
	struct time_window delay = { dispatch->ready_ns, dispatch->in_ns };

	for (size_t i = 0; i < breakdown->parts.count; i++) {
		const struct part *part = &breakdown->parts.items[i];
		uint32_t thread = part->cause == CAUSE_THREAD ? (uint32_t)part->thread->id : 0;

		assert_true(part->cause == CAUSE_IRQ || part->cause == CAUSE_THREAD ||
			    part->cause == CAUSE_IDLE);
		assert_int_equal(
			part->ns,
			part->cause == CAUSE_IRQ
				? truth_really_held(&sim, delay, dispatch->cpu, TRUTH_ANY,
						    (uint32_t)part->irq)
				: truth_really_held(&sim, delay, dispatch->cpu, thread, 0));
	}
}

static uint64_t sum_of(const struct breakdown *breakdown)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < breakdown->parts.count; i++)
		sum += breakdown->parts.items[i].ns;
	return sum;
}

static void breakdown_for(struct breakdown *breakdown, const struct dispatch *dispatch,
			  uint64_t from_ns)
{
	breakdown_choose(breakdown, history_window(&study.history, dispatch->thread, from_ns));
	breakdown_settle(breakdown, &study.history);
	assert_int_equal(sum_of(breakdown), dispatch->in_ns - from_ns);
}

static enum tb_next on_entry(void *user, const struct tb_record *record)
{
	const struct dispatch *dispatch = history_arrival(&study.history, record);
	struct breakdown breakdown = { 0 };

	(void)user;
	if (!dispatch || dispatch->ready_ns == TB_UNKNOWN)
		return TB_CONTINUE;

	if (study.simulated) {
		breakdown_for(&breakdown, dispatch, dispatch->ready_ns);
		compare_with_truth(dispatch, &breakdown);
		if (dispatch->left.time_ns != TB_UNKNOWN)
			breakdown_for(&breakdown, dispatch, dispatch->left.time_ns);
		breakdown_free(&breakdown);
	}
	study.delays++;
	if (dispatch_delay_ns(dispatch) > study.worst_ns) {
		study.worst_ns = dispatch_delay_ns(dispatch);
		breakdown_choose(&study.worst, history_window(&study.history, dispatch->thread,
							      dispatch->ready_ns));
	}
	return TB_CONTINUE;
}

static void settle(void *user)
{
	(void)user;
	breakdown_settle(&study.worst, &study.history);
}

static int forget(void **state)
{
	(void)state;
	breakdown_free(&study.worst);
	findings_free(&study.findings);
	history_free(&study.history);
	tb_trace_close(study.trace);
	memset(&study, 0, sizeof(study));
	return 0;
}

static void examine(const char *path, bool simulated, uint64_t max_bytes)
{
	forget(NULL);
	study.simulated = simulated;
	study.history = (struct history){ .max_bytes = max_bytes, .ageing = settle };
	study.findings = (struct findings){ .history = &study.history,
					    .scope = &everything,
					    .rules = finding_rules };

	assert_int_equal(tb_trace_open(path, NULL, &study.trace, NULL), TB_OK);
	assert_int_equal(history_attach(&study.history, study.trace, NULL), TB_OK);
	assert_int_equal(findings_attach(&study.findings, NULL), TB_OK);
	assert_int_equal(tb_trace_on_entries(study.trace, TB_FIRST_PASS, on_entry, NULL, NULL), 0);
	assert_int_equal(tb_trace_process(study.trace, NULL), TB_OK);
	findings_finish(&study.findings);
	settle(NULL);
	assert_int_equal(history_status(&study.history, NULL), TB_OK);
}

static const struct finding *simulate(size_t findings)
{
	sim_free(&sim);
	scripted_schedule(&sim, &script);
	examine(sim.path, true, 0);
	assert_true(study.delays > 200);
	assert_int_equal(study.findings.list.count, findings);
	return study.findings.list.items;
}

TEST(clean_schedules_add_up_and_give_no_finding)
{
	for (uint64_t i = 0, seed = 1; i < SEEDS; i++) {
		start_clean(&seed);
		simulate(0);
	}
}

TEST(an_interrupt_burst_is_named)
{
	for (uint64_t i = 0, seed = 2; i < SEEDS; i++) {
		uint32_t count = between(&seed, 150, 600);
		const struct finding *storm;

		start_clean(&seed);
		script.burst_cpu = between(&seed, 0, SIM_CPUS - 1);
		script.burst_step = between(&seed, 1000, 8000);
		script.burst_count = count;
		script_add(&script, script.burst_step,
			   (struct script_thread){ script.burst_cpu, 1,
						   OPS(WORK(5), SLEEP(FOR_EVER)) });

		storm = simulate(1);
		assert_int_equal(storm->kind, FINDING_STORM);
		assert_int_equal(storm->subject, SCRIPT_BURST_IRQ);
		assert_int_equal(storm->cpu, script.burst_cpu);
		assert_int_equal(storm->storm.count, count);
		assert_int_equal(storm->duration_ns, count * SCRIPT_IRQ_STEPS * SCRIPT_STEP_NS);
		assert_int_equal(study.worst.parts.items->cause, CAUSE_IRQ);
		assert_int_equal(study.worst.parts.items->irq, SCRIPT_BURST_IRQ);
	}
}

/* The thread on CPU `n` takes that CPU's lock, and then wants the lock of CPU `wanted`. */
static unsigned int add_locker(uint32_t start, unsigned int n, int urgency, uint32_t work,
			       uint32_t wanted)
{
	return script_add(
		&script, start,
		(struct script_thread){ n, urgency,
					OPS(LOCK(LOCK_OF(n)), WORK(work), LOCK(LOCK_OF(wanted)),
					    WORK(10), UNLOCK(LOCK_OF(wanted)), UNLOCK(LOCK_OF(n)),
					    SLEEP(FOR_EVER)) });
}

TEST(a_chain_of_three_locks_across_cpus_leads_to_the_intruder)
{
	for (uint64_t i = 0, seed = 3; i < SEEDS; i++) {
		uint32_t hog_steps = between(&seed, 3000, 6000);
		const struct finding *finding;
		struct time_window since_then = { 0, UINT64_MAX };
		unsigned int chain[SIM_CPUS];
		unsigned int hog;

		start_clean(&seed);
		chain[3] = add_locker(0, 3, 1, 700, 4);
		hog = script_add(
			&script, 500,
			(struct script_thread){ 3, 5, OPS(WORK(hog_steps), SLEEP(FOR_EVER)) });
		for (unsigned int n = 0; n < 3; n++)
			chain[n] = add_locker(1500 - 400 * n, n, 9 - (int)n, 10, n + 1);

		/* Each of the three waiters suffers, and the last to come suffers least. */
		finding = simulate(3) + 2;
		assert_int_equal(finding->kind, FINDING_INVERSION);
		assert_int_equal(finding->dispatch.thread->id, chain[0]);
		assert_int_equal(finding->owner.thread->id, chain[3]);
		assert_int_equal(finding->intruder.thread->id, hog);
		for (unsigned int n = 0; n < 3; n++) {
			const struct dispatch *link = &finding->breakdown.chain.items[n].dispatch;

			assert_true(finding->breakdown.chain.count > n);
			assert_int_equal(link->left.object, LOCK_OF(n + 1));
			assert_int_equal(link->wakeup.readier->id, chain[n + 1]);
		}

		since_then.from_ns = finding->time_ns;
		assert_int_equal(finding->duration_ns,
				 truth_really_held(&sim, since_then, 3, hog, 0));
		assert_int_equal(finding->breakdown.parts.items->thread->id, hog);
		assert_int_equal(finding->breakdown.parts.items->ns, finding->duration_ns);
	}
}

TEST(an_inversion_that_the_trace_ends_in_is_found)
{
	const struct finding *finding;
	uint64_t seed = 4;
	unsigned int hog;

	start_clean(&seed);
	add_locker(0, 1, 1, 700, 4);
	hog = script_add(&script, 500, (struct script_thread){ 1, 5, OPS(WORK(FOR_EVER)) });
	add_locker(900, 0, 9, 10, 1);

	finding = simulate(1);
	assert_int_equal(finding->kind, FINDING_INVERSION);
	assert_true(finding->dispatch.waiting);
	assert_int_equal(finding->intruder.thread->id, hog);
}

TEST(a_deadlock_is_named_with_its_whole_cycle_and_no_bystander)
{
	for (uint64_t i = 0, seed = 5; i < SEEDS; i++) {
		unsigned int length = 1 + i % SIM_CPUS;
		const struct finding *finding;
		unsigned int first;

		start_clean(&seed);
		script_add(&script, 5000, (struct script_thread){ 0, 5, OPS(LOCK(LOCK_OF(0))) });
		first = script.thread_count + 1;
		for (unsigned int n = 0; n < length; n++)
			add_locker(1000, n, 5, between(&seed, 500, 900), (n + 1) % length);

		finding = simulate(1);
		assert_int_equal(finding->kind, FINDING_DEADLOCK);
		assert_int_equal(finding->cycle.count, length);
		for (unsigned int n = 0; n < length; n++) {
			assert_int_equal(finding->cycle.items[n].thread->id, first + n);
			assert_int_equal(finding->cycle.items[n].left.object,
					 LOCK_OF((n + 1) % length));
		}
	}
}

TEST(a_clock_that_is_behind_is_a_finding_with_its_time)
{
	const char *path = fake_start(fake_config(2, 64));

	fake_at(0, 100);
	tb_switch(0, 0, TB_PREEMPTED, 1, 1);
	fake_at(1, 150);
	tb_switch(0, 0, TB_PREEMPTED, 2, 1);
	fake_at(1, 200);
	tb_switch(2, 1, TB_WAIT, 0, 0);
	fake_at(1, 900);
	tb_switch(0, 0, TB_PREEMPTED, 2, 1);
	fake_at(0, 1000);
	tb_ready(2);

	examine(path, false, 0);
	assert_int_equal(study.findings.list.count, 1);
	assert_int_equal(study.findings.list.items->kind, FINDING_CLOCK);
	assert_int_equal(study.findings.list.items->time_ns, 900);
}

/* Thread 2 is ready while thread 1 takes `during` interrupts, and `after` more follow. */
static const char *write_long_delay(uint32_t during, uint32_t after)
{
	const char *path = fake_start(fake_config(1, 1u << 18));

	fake_at(0, 1000);
	tb_switch(0, 0, TB_PREEMPTED, 1, 5);
	tb_ready(2);
	for (uint32_t i = 0; i < during + after; i++) {
		if (i == during)
			tb_switch(1, 5, TB_WAIT, 2, 1);
		fake.tsc += 90;
		tb_irq_enter(7);
		fake.tsc += 10;
		tb_irq_exit(7);
	}
	return path;
}

TEST(a_delay_is_read_back_from_the_temporary_file)
{
	examine(write_long_delay(30000, 30000), false, 0);
	assert_true(study.history.occupants.file.fd >= 0);
	assert_int_equal(study.worst.parts.count, 2);
	assert_int_equal(study.worst.parts.items[0].ns, 30000 * 90);
	assert_int_equal(study.worst.parts.items[1].ns, 30000 * 10);
}

TEST(a_delay_is_explained_before_it_is_forgotten)
{
	examine(write_long_delay(3000, 100000), false, 2 << 20);
	assert_int_equal(study.worst.parts.count, 2);
	assert_int_equal(study.worst.parts.items[0].ns, 3000 * 90);
}

TEST(what_is_forgotten_of_a_delay_is_unknown)
{
	examine(write_long_delay(100000, 1), false, 2 << 20);
	assert_int_equal(sum_of(&study.worst), 100000 * 100);
	assert_int_equal(study.worst.parts.count, 3);
	assert_int_equal(study.worst.parts.items[0].cause, CAUSE_UNKNOWN);
	/* What is kept may begin with an interrupt, or with the 90 ns before one. */
	assert_in_range(study.worst.parts.items[1].ns, 9 * study.worst.parts.items[2].ns - 90,
			9 * study.worst.parts.items[2].ns + 90);
}

#define CASE(name) cmocka_unit_test_teardown(name, forget)

RUN_TESTS(CASE(clean_schedules_add_up_and_give_no_finding), CASE(an_interrupt_burst_is_named),
	  CASE(a_chain_of_three_locks_across_cpus_leads_to_the_intruder),
	  CASE(an_inversion_that_the_trace_ends_in_is_found),
	  CASE(a_deadlock_is_named_with_its_whole_cycle_and_no_bystander),
	  CASE(a_clock_that_is_behind_is_a_finding_with_its_time),
	  CASE(a_delay_is_read_back_from_the_temporary_file),
	  CASE(a_delay_is_explained_before_it_is_forgotten),
	  CASE(what_is_forgotten_of_a_delay_is_unknown))
