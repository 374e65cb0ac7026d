// A thread that is being created while its creator's timers are switched can inherit their old
// state, and then pass it on. So the switches are repeated.
#include "perf/record/bursts.h"

#include <stdatomic.h>

#include "base/clock.h"

enum {
	SHORTEST_BURST_NS = 200000,
	LONGEST_BURST_NS = 100000000,
	FORK_NS = 100000, // about how long the kernel takes to create a thread
	STEADY_SWITCHES = 4,
};

void bursts_set_mode(struct bursts *bursts, bool is_bursting)
{
	if (bursts->counters->is_bursting != is_bursting)
		bursts->steady_switches = STEADY_SWITCHES;
	bursts->counters->is_bursting = is_bursting;
	if (bursts->steady_switches) {
		bursts->steady_switches--;
		counters_switch(bursts->counters, STEADY_TIMER, !is_bursting);
	}
}

static void switch_off_after(const struct bursts *bursts, uint64_t nanoseconds)
{
	struct timespec span = clock_span(nanoseconds);

	nanosleep(&span, NULL);
	counters_switch(bursts->counters, BURST_TIMER, false);
}

uint64_t bursts_run(struct bursts *bursts, double length, bool threads_are_starting,
                    struct activity *activity)
{
	bursts->due += length;
	if (bursts->due < SHORTEST_BURST_NS)
		return 0;
	uint64_t planned = min_u64((uint64_t)bursts->due, LONGEST_BURST_NS);
	uint64_t start = clock_now(), own_start = clock_own_thread();

	bursts->due = 0;
	bursts->tracer->deadline =
		start + 2 * (planned + bursts->switching_time) + SHORTEST_BURST_NS;
	counters_switch(bursts->counters, BURST_TIMER, true);
	bursts->switching_time = clock_own_thread() - own_start;
	switch_off_after(bursts, planned);
	if (threads_are_starting)
		switch_off_after(bursts, FORK_NS);

	uint64_t end = clock_now(), deadline = atomic_exchange(&bursts->tracer->deadline, 0);
	activity->toggling += (double)(clock_own_thread() - own_start);
	activity->bursts++;
	activity->burst_length += (double)(end - start);
	activity->counted_length += (double)(min_u64(end, deadline) - start);
	return deadline;
}
