// Keeps the cost of a recording within a share of the recorded program's processor time.
//
// The steady timer gets a fifth of that share, through the frequency that is chosen at the
// start. Traces get what the timer and the upkeep leave: the budget sets how many of the watchers'
// wakes lead to a trace. While the timer would cost much more than planned, it runs in bursts,
// whose share of the time is cut to what its part pays for.
#pragma once

#include "perf/record/unit_costs.h"
#include "perf/trace/tracer.h"

// A limit of 0 is none, but either `whole` or `traces` must be set if traces are wanted.
struct budget_limits {
	double whole, traces; // shares of the program's processor time
	double allowance;     // nanoseconds on top of `whole`, for the sake of short recordings
	double trace_rate;    // in a second of that time
	uint64_t frequency;
	bool wants_traces;
};

// What has happened in a stretch of the recording. Times are processor time, in nanoseconds.
struct activity {
	double program;  // the time of the recorded threads, in user code and in the kernel
	double timed;    // the part of that with a timer on
	double switches; // of processors to those threads, apart from the first to each
	double new_threads, ended_threads, inherited_counters;
	double polls, bursts, samples, wakes, attempts;
	// The wall-clock time of the bursts, and the part of it whose samples were kept.
	double burst_length, counted_length;
	double tracing, toggling, polling; // pgokit's own time
};

// The costs in a stretch of the recording, in nanoseconds.
struct spending {
	double timer, traces;
	double threads; // passing counters on, which no setting can make cheaper
	double polling;
	double program; // what the program's time would have been without any of these
};

struct budget {
	struct budget_limits limits;
	struct unit_costs costs;
	uint64_t frequency, burst_frequency;
	uint32_t stride; // Every so many samples, one wakes a watcher.
	bool can_burst, is_bursting;
	double duty; // the share of the time that bursts should take up

	struct spending total;
	// In these sums, the past fades within about a second.
	struct spending recent;
	struct activity recent_activity;
	double recent_wall;
	struct {
		double planned, timed, cost;
	} recent_bursts;
	// These decide about bursts. They fade sooner, but only while the program runs.
	struct activity latest;

	double sampled_time;  // the user time that the samples so far stand for
	double bursting_time; // the program's time while the timer ran only in bursts
	double bursts;
	uint64_t last_time;
};

// Chooses the frequency and the stride.
void budget_plan(struct budget *budget, struct budget_limits limits, struct unit_costs costs,
                 uint64_t burst_frequency);

// Adds what has happened since the last call. It may change `is_bursting`.
void budget_account(struct budget *budget, const struct activity *activity, uint64_t now);

struct tracer_pace budget_pace(const struct budget *budget);

// How far apart a task of upkeep must be done to take only `part` of the budget, in nanoseconds.
double budget_spacing(const struct budget *budget, double cost, double part);

// How long a pause between polls keeps their cost small, in nanoseconds.
double budget_pause(const struct budget *budget);

static inline double spending_sum(struct spending spent)
{
	return spent.timer + spent.traces + spent.threads + spent.polling;
}
