#include "perf/record/budget.h"

#include <math.h>

#include "base/clock.h"

// The rest is a margin for the errors in the costs.
#define AIM 0.8
// A trace evicts the program's data from the caches. In the benchmarks, refilling them takes the
// program up to half as long as the trace took us.
#define TRACE_COST_FACTOR 1.5
// These are parts of the budget.
#define PLANNED_TIMER_PART 0.2
#define LARGEST_TIMER_PART 0.5
#define POLLING_PART 0.1
// Upkeep beyond this part is overspent rather than saved elsewhere, so that a profile can be made.
#define LARGEST_UPKEEP_PART 0.5

// A thread's last part of a period goes unsampled. Bursts start if that hides this much of the
// time.
#define TOLERABLE_UNSAMPLED 0.1
// Bursts end once the need for them has fallen to this part of what starts them.
#define HYSTERESIS 0.7
// For spacing its upkeep, a recording without a limit has this one, and a program keeps at least
// this share of a processor busy.
#define USUAL_LIMIT 0.05
#define LOWEST_LOAD 0.2
// Neither traces nor bursts are thinned out further, or whole phases of a program would be missed.
// Bursts give so few samples that they keep more, unless the budget is strict.
#define SMALLEST_SHARE (1.0 / 16)
#define SMALLEST_BURST_SHARE (1.0 / 3)

enum {
	USUAL_HZ = 997, // a prime, so as not to fall into step with the program
	LOWEST_HZ = 11,
	// A trace takes at least this long, and as long as some ticks for the machine's cold
	// caches. The guess is low, so that there are enough wakes to spend the budget on.
	SHORTEST_TRACE_NS = 60000,
	TICKS_IN_A_TRACE = 8,
	WAKES_IN_RESERVE = 3, // Only ticks in user code give samples, and a server has few.
	MEMORY_NS = 1000000000,
	SHORT_MEMORY_NS = 200000000,
	// The timer does not change to bursts on the evidence of less than this.
	FEWEST_ENDED_THREADS = 10,
	FEWEST_SWITCHES = 100,
};

static uint64_t prime_up_to(uint64_t number)
{
	for (uint64_t divisor = 2; divisor * divisor <= number; divisor++)
		if (number % divisor == 0)
			return prime_up_to(number - 1);
	return number;
}

static double timer_part(const struct budget *b, double beside_traces)
{
	return b->limits.wants_traces ? beside_traces : beside_traces / LARGEST_TIMER_PART;
}

void budget_plan(struct budget *b, struct budget_limits limits, struct unit_costs costs,
                 uint64_t burst_frequency)
{
	*b = (struct budget){ .limits = limits,
		              .costs = costs,
		              .burst_frequency = burst_frequency,
		              .frequency = limits.frequency ? limits.frequency : USUAL_HZ };
	double for_traces = limits.traces ? limits.traces : INFINITY;
	if (limits.whole) {
		double for_timer = AIM * limits.whole * timer_part(b, PLANNED_TIMER_PART);
		double affordable = fmax(for_timer * SECOND_NS / costs.tick, LOWEST_HZ);
		if (affordable < (double)b->frequency)
			b->frequency = prime_up_to((uint64_t)affordable);
		for_traces = fmin(for_traces, AIM * limits.whole - for_timer);
	}
	b->can_burst = 2 * b->frequency <= burst_frequency;
	double traces_per_second =
		for_traces * SECOND_NS / (SHORTEST_TRACE_NS + TICKS_IN_A_TRACE * costs.tick);
	if (limits.trace_rate)
		traces_per_second = fmin(traces_per_second, WAKES_IN_RESERVE * limits.trace_rate);
	b->stride = (uint32_t)fmax(1, (double)b->frequency / traces_per_second);
}

static double ratio(double part, double whole)
{
	return whole > 0 ? part / whole : 0;
}

// Each wake of a watcher costs the thread that it preempts a switch too, which is not counted here.
static double own_switches(const struct activity *a)
{
	return fmax(a->switches - a->wakes, 0);
}

// Starting or stopping a timer is costly only if it is due before the kernel's own, since the
// hardware must then be reprogrammed. Both are at a random point of their periods.
static double turn_cost(const struct budget *b, bool in_burst)
{
	double periods =
		ratio(b->costs.kernel_tick * (double)(in_burst ? b->burst_frequency : b->frequency),
	              SECOND_NS);

	return b->costs.turn * (periods >= 1 ? 1 - 0.5 / periods : periods / 2);
}

static struct spending price(const struct budget *b, const struct activity *a)
{
	double rate = (double)(b->is_bursting ? b->burst_frequency : b->frequency) / SECOND_NS;
	double turn = turn_cost(b, b->is_bursting) * fmin(ratio(a->timed, a->program), 1);
	double ticks = a->timed * rate * b->costs.tick, turns = own_switches(a) * turn;
	double threads = a->inherited_counters * b->costs.new_thread + a->new_threads * turn;
	double preemptions = a->wakes * turn_cost(b, b->is_bursting);

	// Toggling a timer interrupts the thread that has it for about as long as it keeps us busy.
	return (struct spending){ .timer = ticks + turns + 2 * a->toggling,
		                  .traces = TRACE_COST_FACTOR * a->tracing + preemptions,
		                  .threads = threads,
		                  .polling = a->polling,
		                  .program = fmax(a->program - ticks - turns - threads,
		                                  a->program / 2) };
}

static void add_spending(struct spending *sum, double kept, struct spending more)
{
	*sum = (struct spending){ kept * sum->timer + more.timer, kept * sum->traces + more.traces,
		                  kept * sum->threads + more.threads,
		                  kept * sum->polling + more.polling,
		                  kept * sum->program + more.program };
}

static void add_activity(struct activity *sum, double kept, const struct activity *more)
{
	sum->program = kept * sum->program + more->program;
	sum->switches = kept * sum->switches + more->switches;
	sum->ended_threads = kept * sum->ended_threads + more->ended_threads;
	sum->polls = kept * sum->polls + more->polls;
	sum->wakes = kept * sum->wakes + more->wakes;
	sum->attempts = kept * sum->attempts + more->attempts;
}

// Returns what the timer and the traces may cost together.
static double usable(const struct budget *b, const struct spending *spent)
{
	double allowed = b->limits.whole ? AIM * b->limits.whole * spent->program : INFINITY;

	allowed += spent == &b->total ? AIM * b->limits.allowance : 0;
	return allowed - fmin(spent->threads + spent->polling, LARGEST_UPKEEP_PART * allowed);
}

static bool is_timer_too_dear(const struct budget *b, const struct spending *spent)
{
	return spent->timer > timer_part(b, LARGEST_TIMER_PART) * usable(b, spent);
}

static bool has_short_threads(const struct budget *b, double margin)
{
	const struct activity *latest = &b->latest;
	double unsampled = latest->ended_threads * SECOND_NS / (double)b->frequency / 2;

	return latest->ended_threads >= margin * FEWEST_ENDED_THREADS &&
	       unsampled > margin * TOLERABLE_UNSAMPLED * latest->program;
}

// Whether context switches would make the steady timer cost more than its part. Savings may pay for
// that, unless it would take the whole budget.
static bool has_dear_switches(const struct budget *b, double margin)
{
	const struct activity *latest = &b->latest;
	bool has_savings = !b->is_bursting && !is_timer_too_dear(b, &b->total);
	double part = has_savings ? b->limits.whole
	                          : timer_part(b, LARGEST_TIMER_PART) *
	                                    ratio(usable(b, &b->recent), b->recent.program);
	double ticks = latest->program * (double)b->frequency / SECOND_NS * b->costs.tick;

	return b->limits.whole && own_switches(latest) >= margin * FEWEST_SWITCHES &&
	       own_switches(latest) * turn_cost(b, false) >
	               margin * (part * latest->program - ticks);
}

static bool needs_bursts(const struct budget *b)
{
	double margin = b->is_bursting ? HYSTERESIS : 1;

	return b->can_burst && (has_short_threads(b, margin) || has_dear_switches(b, margin));
}

// At this duty, bursts give as many samples as the steady timer would.
static double full_duty(const struct budget *b)
{
	return (double)b->frequency / (double)b->burst_frequency;
}

// Returns the processor time that a sample stands for, in periods of the steady timer. Traces take
// up part of each burst, so the timer runs for less than the planned time.
static double sample_weight(const struct budget *b)
{
	if (!b->is_bursting)
		return 1;
	double shortfall = ratio(b->recent_bursts.planned, b->recent_bursts.timed);
	return full_duty(b) / b->duty * (shortfall > 0 ? shortfall : 1);
}

// Debts are paid back within about a second, and savings are spent more slowly.
static double spendable(const struct budget *b, double income, double savings)
{
	return income + fmin(savings, fmax(income / 4, b->limits.allowance));
}

static double bounded_share(const struct budget *b, double share)
{
	return fmax(b->limits.allowance && b->is_bursting ? SMALLEST_BURST_SHARE : SMALLEST_SHARE,
	            fmin(share, 1));
}

static double choose_duty(const struct budget *b)
{
	double part = timer_part(b, LARGEST_TIMER_PART);
	double at_full_duty = full_duty(b) * b->recent.program *
	                      ratio(b->recent_bursts.cost, b->recent_bursts.planned);
	double allowed = spendable(b, part * usable(b, &b->recent),
	                           part * usable(b, &b->total) - b->total.timer);

	return full_duty(b) * (at_full_duty > 0 ? bounded_share(b, allowed / at_full_duty) : 1);
}

void budget_account(struct budget *b, const struct activity *activity, uint64_t now)
{
	double passed = (double)(now - b->last_time), kept = exp(-passed / MEMORY_NS);
	struct spending spent = price(b, activity);

	b->last_time = now;
	b->recent_wall = kept * b->recent_wall + fmin(passed, MEMORY_NS);
	add_spending(&b->total, 1, spent);
	add_spending(&b->recent, kept, spent);
	add_activity(&b->recent_activity, kept, activity);
	add_activity(&b->latest, exp(-activity->program / SHORT_MEMORY_NS), activity);
	if (b->is_bursting) {
		b->recent_bursts.planned =
			kept * b->recent_bursts.planned + b->duty * activity->program;
		b->recent_bursts.timed =
			kept * b->recent_bursts.timed +
			activity->timed * ratio(activity->counted_length, activity->burst_length);
		b->recent_bursts.cost = kept * b->recent_bursts.cost + spent.timer;
	}
	b->bursts += activity->bursts;
	b->bursting_time += b->is_bursting ? spent.program : 0;
	b->sampled_time += activity->samples * sample_weight(b) * SECOND_NS / (double)b->frequency;
	b->is_bursting = needs_bursts(b);
	b->duty = choose_duty(b);
}

static double left_for_traces(const struct budget *b, const struct spending *spent)
{
	return fmin(usable(b, spent) - spent->timer,
	            b->limits.traces ? b->limits.traces * spent->program : INFINITY);
}

// The share follows from the average cost of recent traces, and so does not favour code that is
// cheap to follow.
struct tracer_pace budget_pace(const struct budget *b)
{
	const struct activity *recent = &b->recent_activity;
	// A wake has a cost even if no trace follows.
	double waking = fmin(recent->wakes * (b->costs.tick + turn_cost(b, b->is_bursting)),
	                     b->recent.traces / 2);
	double for_all_wakes = recent->wakes * ratio(b->recent.traces - waking, recent->attempts);
	double income = left_for_traces(b, &b->recent) - waking;
	double savings = left_for_traces(b, &b->total) - b->total.traces;
	double share = for_all_wakes > 0
	                       ? bounded_share(b, spendable(b, income, savings) / for_all_wakes)
	                       : 1;

	if (b->limits.trace_rate && recent->wakes > 0)
		share = fmin(share,
		             b->limits.trace_rate * b->recent.program / SECOND_NS / recent->wakes);
	return (struct tracer_pace){ share, sample_weight(b) };
}

double budget_spacing(const struct budget *b, double cost, double part)
{
	double load = fmax(ratio(b->recent.program, b->recent_wall), LOWEST_LOAD);

	return cost / (part * (b->limits.whole ? b->limits.whole : USUAL_LIMIT) * load);
}

double budget_pause(const struct budget *b)
{
	return budget_spacing(b, ratio(b->recent.polling, b->recent_activity.polls), POLLING_PART);
}
