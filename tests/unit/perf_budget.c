// Runs the budget against simulated programs, and adds up what its decisions would cost.
#include "unit.h"

#include <math.h>

#include "perf/record/budget.h"

#define POLL_NS 50e6

// These are typical of a nested virtual machine, where the budget has most to do. With so slow a
// kernel timer, every turn has its full cost.
static const struct unit_costs costs = {
	.tick = 17000, .turn = 13000, .new_thread = 1000, .kernel_tick = 1e9
};

struct program_model {
	double user_share, switches_per_second, threads_per_second, trace_ns;
};

struct simulation {
	struct budget budget;
	double cost, time, traces, weight;
};

static struct simulation start(double limit)
{
	struct simulation s = { 0 };

	budget_plan(&s.budget, (struct budget_limits){ .whole = limit, .wants_traces = true },
	            costs, 19997);
	return s;
}

static void run(struct simulation *s, struct program_model model, double seconds)
{
	struct budget *b = &s->budget;

	for (int polls = (int)(seconds * 1e9 / POLL_NS); polls--;) {
		struct tracer_pace pace = budget_pace(b);
		struct activity a = { .program = POLL_NS, .polling = 50000, .polls = 1 };
		a.timed = b->is_bursting ? b->duty * POLL_NS : POLL_NS;
		a.burst_length = a.counted_length = a.timed;
		a.toggling = b->is_bursting && a.timed > 0 ? 30000 : 0;
		double ticks = a.timed * 1e-9 *
		               (double)(b->is_bursting ? b->burst_frequency : b->frequency);
		a.samples = ticks * model.user_share;
		a.wakes = a.samples / b->stride;
		a.attempts = a.wakes * pace.share;
		a.tracing = a.attempts * model.trace_ns;
		a.switches = model.switches_per_second * POLL_NS * 1e-9 + a.wakes;
		a.ended_threads = model.threads_per_second * POLL_NS * 1e-9;
		s->cost += ticks * costs.tick + 1.5 * a.tracing + a.polling + 2 * a.toggling +
		           (model.switches_per_second * a.timed * 1e-9 + a.wakes) * costs.turn;
		s->time += POLL_NS;
		s->traces += a.attempts;
		s->weight += a.wakes * pace.weight;
		budget_account(b, &a, (uint64_t)s->time);
	}
}

static void the_cost_stays_within_the_limit_and_uses_most_of_it(void **state)
{
	static const struct program_model models[] = {
		{ 1, 0, 0, 150000 },       { 1, 0, 0, 1000000 },        { 0.3, 20000, 0, 200000 },
		{ 0.1, 50000, 0, 200000 }, { 0.8, 5000, 4000, 150000 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(models); i++)
		for (int percent = 1; percent <= 5; percent++) {
			struct simulation s = start(percent / 100.0);
			run(&s, models[i], 60);
			assert_in_range((int)(1000 * s.cost / s.time), 4 * percent,
			                10 * percent - 1);
			assert_in_range((int)s.traces, 10, 60000);
		}
}

static void bursts_last_as_long_as_short_threads_or_costly_switches(void **state)
{
	static const struct {
		struct program_model model;
		bool needs_bursts;
	} cases[] = {
		{ { 1, 50, 2, 150000 }, false },
		{ { 1, 20000, 0, 150000 }, true },
		{ { 1, 0, 500, 150000 }, true },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		struct simulation s = start(0.02);
		run(&s, cases[i].model, 5);
		assert_int_equal(s.budget.is_bursting, cases[i].needs_bursts);
		run(&s, cases[0].model, 2);
		assert_false(s.budget.is_bursting);
	}
}

static void a_phase_keeps_its_weight_when_its_sampling_is_thinned(void **state)
{
	struct simulation s = start(0.02);

	(void)state;
	run(&s, (struct program_model){ 1, 0, 0, 150000 }, 30);
	double first = s.weight;
	run(&s, (struct program_model){ 1, 200000, 0, 900000 }, 30);
	assert_true(fabs((s.weight - first) / first - 1) < 0.15);
	assert_true(fabs(s.budget.sampled_time / s.time - 1) < 0.1);
	assert_true(s.cost < 0.02 * s.time);
}

static void a_service_gets_no_more_traces_than_its_rate(void **state)
{
	struct budget_limits limits = { .whole = 0.02, .trace_rate = 6, .wants_traces = true };
	struct simulation s = { 0 };

	(void)state;
	budget_plan(&s.budget, limits, costs, 19997);
	run(&s, (struct program_model){ 0.6, 0, 0, 100000 }, 60);
	assert_in_range((int)s.traces, 5 * 60, 6 * 60 + 5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_cost_stays_within_the_limit_and_uses_most_of_it),
		cmocka_unit_test(bursts_last_as_long_as_short_threads_or_costly_switches),
		cmocka_unit_test(a_phase_keeps_its_weight_when_its_sampling_is_thinned),
		cmocka_unit_test(a_service_gets_no_more_traces_than_its_rate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
