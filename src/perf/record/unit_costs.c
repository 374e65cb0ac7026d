#include "perf/record/unit_costs.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"

enum {
	TRIALS = 31,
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

// Returns the longest time between two readings of the clock.
static uint64_t longest_gap(uint64_t duration)
{
	uint64_t before = clock_now(), end = before + duration, longest = 0;

	while (before < end) {
		uint64_t now = clock_now();
		longest = max_u64(longest, now - before);
		before = now;
	}
	return longest;
}

// Each trial lasts longer than a period, so its longest gap is a tick.
static double measure_tick(int timer, uint64_t frequency)
{
	uint64_t gaps[TRIALS];

	ioctl(timer, PERF_EVENT_IOC_ENABLE, 0);
	for (size_t i = 0; i < TRIALS; i++)
		gaps[i] = longest_gap(SECOND_NS / frequency * 3 / 2);
	ioctl(timer, PERF_EVENT_IOC_DISABLE, 0);
	return median(gaps, TRIALS);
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
	struct timespec jiffy = { 0 };

	plain.sample_period = plain.sample_type = plain.branch_sample_type = 0;
	plain.type = PERF_TYPE_SOFTWARE;
	plain.config = PERF_COUNT_SW_DUMMY;
	int timer_fd = event_open(timer, 0, -1);
	if (timer_fd < 0)
		return event_refusal(errno, 0);
	int plain_fd = event_open(plain, 0, -1);
	out->tick = measure_tick(timer_fd, events->burst_frequency);
	// A longer period keeps ticks out of the next measurement.
	ioctl(timer_fd, PERF_EVENT_IOC_PERIOD, &(uint64_t){ QUIET_PERIODS * timer.sample_period });
	out->turn = excess(measure_toggle(timer_fd), measure_toggle(plain_fd));
	close(timer_fd);
	if (plain_fd >= 0)
		close(plain_fd);
	clock_getres(CLOCK_MONOTONIC_COARSE, &jiffy);
	out->kernel_tick = (double)jiffy.tv_nsec;
	out->new_thread = measure_inheritance(timer);
	return NULL;
}
