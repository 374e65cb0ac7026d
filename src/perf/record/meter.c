#include "perf/record/meter.h"

#include <math.h>

#include "base/clock.h"

#define READING_PART 0.03 // of the budget

enum {
	// A reading that costs no more than this is also due when the recording's age has doubled,
	// or when this many threads have ended unsampled.
	CHEAP_READING_NS = 1000000,
	MANY_ENDED_THREADS = 10,
	// A reading is also due once sampling has cost this many times as much.
	SAMPLING_RATIO = 8,
};

void meter_start(struct meter *meter)
{
	*meter = (struct meter){ .start_time = clock_now(),
		                 .time = clock_now(),
		                 .main_time = clock_own_thread(),
		                 .own_time = clock_read(CLOCK_PROCESS_CPUTIME_ID) };
}

bool meter_is_due(const struct meter *meter, const struct budget *budget)
{
	uint64_t now = clock_now();
	bool has_news = now - meter->time >= meter->time - meter->start_time ||
	                (budget->can_burst && !budget->is_bursting &&
	                 meter->pending.ended_threads >= MANY_ENDED_THREADS);

	return (has_news && meter->cost <= CHEAP_READING_NS) ||
	       (double)(now - meter->time) >= budget_spacing(budget, meter->cost, READING_PART) ||
	       meter->pending.toggling + meter->pending.tracing >= SAMPLING_RATIO * meter->cost;
}

// Moves a running total on to `now`, and returns by how much it has grown.
static double advance(uint64_t *total, uint64_t now)
{
	double growth = now > *total ? (double)(now - *total) : 0;

	*total = max_u64(*total, now);
	return growth;
}

struct activity meter_read(struct meter *meter, struct roster *roster, struct tracer_tally tally)
{
	const struct counters *counters = roster->counters;
	struct activity activity = meter->pending;
	uint64_t start = clock_own_thread();

	activity.program = advance(&meter->program, counters_read(counters, TRACKER).time);
	activity.timed = counters->is_bursting ? 0 : activity.program;
	if (activity.bursts > 0)
		activity.timed =
			advance(&meter->burst_time, counters_read(counters, BURST_TIMER).time);
	activity.switches = (double)roster_count_switches(roster);
	activity.wakes = (double)(tally.wakes - meter->tally.wakes);
	activity.attempts = (double)(tally.attempts - meter->tally.attempts);

	double main_time = advance(&meter->main_time, clock_own_thread());
	double own_time = advance(&meter->own_time, clock_read(CLOCK_PROCESS_CPUTIME_ID));
	activity.polling = main_time - activity.tracing - activity.toggling;
	activity.tracing += fmax(own_time - main_time, 0);

	meter->pending = (struct activity){ 0 };
	meter->tally = tally;
	meter->time = clock_now();
	meter->cost = (double)(meter->main_time - start);
	return activity;
}
