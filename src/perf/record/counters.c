#include "perf/record/counters.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

static int open_set(struct counter_set *set, const struct rings *rings,
                    struct perf_event_attr event, pid_t thread, bool starts_now)
{
	if (!VECTOR_RESERVE(set, set->len + rings->len))
		return ENOMEM;
	FOR_EACH(ring, rings) {
		int fd = event_open(event, thread, (int)ring->processor);
		if (fd < 0)
			return errno;
		set->items[set->len++] = (struct pollfd){ .fd = fd };
		if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0 ||
		    (starts_now && ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) != 0))
			return errno;
	}
	return 0;
}

int counters_follow(struct counters *counters, pid_t thread, bool is_running)
{
	int errnum = 0;

	for (int kind = 0; kind < counters_kinds(counters) && !errnum; kind++) {
		struct perf_event_attr event =
			counters->is_lean ? events_timer_with_tracking(counters->events)
					  : counters->events->of[kind];
		bool is_on = kind == TRACKER || (kind == STEADY_TIMER && !counters->is_bursting);
		event.enable_on_exec = is_on && !is_running;
		errnum = open_set(&counters->sets[kind], counters->rings, event, thread,
		                  is_on && is_running);
	}
	return errnum;
}

static void add_reading(int fd, struct counter_totals *totals)
{
	// A kernel that does not count lost records leaves the last field out.
	struct {
		uint64_t count, time, lost;
	} reading = { 0 };

	if (read(fd, &reading, sizeof(reading)) > 0) {
		totals->time += reading.time;
		totals->lost += reading.lost;
	}
}

struct counter_totals counters_read(const struct counters *counters, enum event_kind kind)
{
	struct counter_totals totals = counters->sets[kind].closed;

	FOR_EACH(counter, &counters->sets[kind])
		add_reading(counter->fd, &totals);
	return totals;
}

static void close_counters(struct counter_set *set, bool keeps_live_ones)
{
	size_t kept = 0;

	FOR_EACH(counter, set) {
		if (keeps_live_ones && !counter->revents) {
			set->items[kept++] = *counter;
		} else {
			add_reading(counter->fd, &set->closed);
			close(counter->fd);
		}
	}
	set->len = kept;
}

bool counters_prune(struct counters *counters)
{
	// No poll events are requested, so a counter is ready only when it hangs up. The trackers
	// come first, and the timers hang up when they do.
	for (struct counter_set *set = counters->sets;
	     set != counters->sets + EVENT_KINDS &&
	     (!set->len || poll(set->items, set->len, 0) > 0);
	     set++)
		close_counters(set, true);
	return counters->sets[TRACKER].len;
}

void counters_switch(const struct counters *counters, enum event_kind kind, bool is_on)
{
	FOR_EACH(counter, &counters->sets[kind])
		ioctl(counter->fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void counters_free(struct counters *counters)
{
	for (int kind = 0; kind < EVENT_KINDS; kind++) {
		close_counters(&counters->sets[kind], false);
		free(counters->sets[kind].items);
	}
	*counters = (struct counters){ 0 };
}
