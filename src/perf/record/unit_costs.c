#include "perf/record/unit_costs.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "perf/clock.h"

enum {
	TRIALS = 31,
	// A step of the clock is an interruption if it is this many times the shortest step.
	GAP_FACTOR = 8,
	MAX_SPIN_NS = 10000000,
	QUIET_PERIODS = 8,
	// Many counters are passed on at once, so that their cost stands out from the thread's.
	INHERITED_COUNTERS = 48,
};

// The median is immune to the trials in which another task took the processor.
static double median(uint64_t *times, size_t count)
{
	size_t middle = count / 2;

	mem_sort(times, count, sizeof(*times), compare_u64_items);
	return count ? (double)times[middle] : 0;
}

static double measure_tick(int timer)
{
	uint64_t gaps[TRIALS], shortest = UINT64_MAX / GAP_FACTOR;
	size_t count = 0;

	ioctl(timer, PERF_EVENT_IOC_ENABLE, 0);
	for (uint64_t before = clock_now(), spun = 0; count < TRIALS && spun < MAX_SPIN_NS;) {
		uint64_t step = clock_now() - before;
		if (step > GAP_FACTOR * shortest)
			gaps[count++] = step;
		else if (step)
			shortest = min_u64(shortest, step);
		before += step;
		spun += min_u64(step, MAX_SPIN_NS / TRIALS);
	}
	ioctl(timer, PERF_EVENT_IOC_DISABLE, 0);
	return median(gaps, count);
}

// Enabling and disabling an event does what a context switch does to it.
static double measure_toggle(int fd)
{
	uint64_t times[TRIALS];

	for (size_t i = 0; i < TRIALS; i++) {
		uint64_t start = clock_now();
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		times[i] = clock_now() - start;
	}
	return median(times, TRIALS);
}

static void *end_at_once(void *nothing)
{
	return nothing;
}

static double measure_thread(void)
{
	uint64_t times[TRIALS / 4];
	size_t count = 0;

	for (pthread_t thread; count < ARRAY_LEN(times);) {
		uint64_t start = clock_read(CLOCK_PROCESS_CPUTIME_ID);
		if (pthread_create(&thread, NULL, end_at_once, NULL) != 0)
			break;
		pthread_join(thread, NULL);
		times[count++] = clock_read(CLOCK_PROCESS_CPUTIME_ID) - start;
	}
	return median(times, count);
}

static double excess(double cost, double usual)
{
	return cost > usual ? cost - usual : 0;
}

static double measure_inheritance(struct perf_event_attr event)
{
	double usual = measure_thread();
	int counters[INHERITED_COUNTERS];
	size_t count = 0;

	while (count < INHERITED_COUNTERS && (counters[count] = event_open(event, 0, -1)) >= 0)
		count++;
	double each = count ? excess(measure_thread(), usual) / (double)count : 0;
	while (count)
		close(counters[--count]);
	return each;
}

struct pgokit_error *unit_costs_measure(const struct events *events, struct unit_costs *out)
{
	struct perf_event_attr timer = events->of[BURST_TIMER], plain = timer;

	plain.sample_period = plain.sample_type = plain.branch_sample_type = 0;
	plain.type = PERF_TYPE_SOFTWARE;
	plain.config = PERF_COUNT_SW_DUMMY;
	int timer_fd = event_open(timer, 0, -1);
	if (timer_fd < 0)
		return event_refusal(errno, 0);
	int plain_fd = event_open(plain, 0, -1);
	out->tick = measure_tick(timer_fd);
	// A longer period keeps ticks out of the next measurement.
	ioctl(timer_fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){ QUIET_PERIODS * timer.sample_period });
	out->turn = excess(measure_toggle(timer_fd), measure_toggle(plain_fd));
	close(timer_fd);
	if (plain_fd >= 0)
		close(plain_fd);
	out->new_thread = measure_inheritance(timer);
	return NULL;
}
