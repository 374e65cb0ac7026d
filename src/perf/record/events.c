#include "perf/record/events.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "perf/trace/sampled_state.h"
#include "perf/trace/task_files.h"

enum {
	BURST_HZ = 19997,
	CYCLES_PER_NS = 3, // roughly; the rate of bursts need not be exact
};

int event_open(struct perf_event_attr event, pid_t thread, int processor)
{
	return (int)syscall(SYS_perf_event_open, &event, thread, processor, -1,
	                    PERF_FLAG_FD_CLOEXEC);
}

static bool is_accepted(struct perf_event_attr event)
{
	int fd = event_open(event, 0, -1);

	return fd >= 0 && close(fd) == 0;
}

static void add_tracking(struct perf_event_attr *event)
{
	event->mmap = event->mmap2 = event->comm = event->comm_exec = event->task = true;
}

static struct perf_event_attr choose_tracker(struct perf_event_attr tracker)
{
	tracker.config = PERF_COUNT_SW_DUMMY;
	add_tracking(&tracker);
	tracker.build_id = true;
	tracker.build_id = is_accepted(tracker); // Since Linux 5.12.
	return tracker;
}

static struct perf_event_attr choose_timer(struct perf_event_attr clock, uint64_t period_ns)
{
	struct perf_event_attr cycles = clock;

	clock.sample_period = period_ns;
	cycles.sample_period = period_ns * CYCLES_PER_NS;
	cycles.type = PERF_TYPE_HARDWARE;
	cycles.config = PERF_COUNT_HW_CPU_CYCLES;
	cycles.sample_type |= PERF_SAMPLE_BRANCH_STACK;
	cycles.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
	return is_accepted(cycles) ? cycles : clock;
}

void events_choose(struct events *events)
{
	long limit = kernel_setting("perf_event_max_sample_rate", 0);
	struct perf_event_attr common = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.size = sizeof(common),
		.sample_type = SYNTHESIZED_FIELDS,
		.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING | READ_LOST,
		.disabled = true,
		.inherit = true,
		.exclude_kernel = true,
		.exclude_hv = true,
		.sample_id_all = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
	};

	if (!is_accepted(common)) // READ_LOST needs Linux 6.0.
		common.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
	events->burst_frequency = limit > 0 ? min_u64((uint64_t)limit, BURST_HZ) : BURST_HZ;
	events->of[TRACKER] = choose_tracker(common);
	events->of[BURST_TIMER] = choose_timer(common, SECOND_NS / events->burst_frequency);
	events->of[STEADY_TIMER] = events->of[BURST_TIMER];
	events->of[STEADY_TIMER].freq = true;
}

struct perf_event_attr events_timer_with_tracking(const struct events *events)
{
	struct perf_event_attr event = events->of[STEADY_TIMER];

	add_tracking(&event);
	event.build_id = events->of[TRACKER].build_id;
	return event;
}

void events_prepare_traces(struct events *events, uint32_t stride)
{
	for (int kind = STEADY_TIMER; kind <= BURST_TIMER; kind++) {
		events->of[kind].sample_type |= PERF_SAMPLE_REGS_USER;
		events->of[kind].sample_regs_user = SAMPLED_REGISTERS;
		events->of[kind].wakeup_events = stride;
	}
}

struct pgokit_error *event_refusal(int errnum, pid_t process)
{
	bool is_denied = errnum == EACCES || errnum == EPERM;
	const char *advice = "";

	if (errnum == ESRCH)
		return error_new(ERROR_USAGE, "there is no process %d", process);
	if (is_denied && process)
		advice = "; run pgokit as the user of that process, or with CAP_PERFMON, which a "
			 "container also needs";
	else if (is_denied && kernel_setting("perf_event_paranoid", 0) > 2)
		advice = "; as root, run: sysctl kernel.perf_event_paranoid=2";
	else if (is_denied || errnum == ENOSYS)
		advice = "; in a container, add CAP_PERFMON or let its seccomp profile allow the "
			 "call; the kernel needs CONFIG_PERF_EVENTS";
	else if (errnum == EMFILE)
		advice = "; each thread needs a file for each processor, so raise ulimit -n";
	if (process)
		return error_new(ERROR_SYSTEM,
		                 "the kernel refuses perf_event_open for process %d: %s%s", process,
		                 strerror(errnum), advice);
	return error_new(ERROR_SYSTEM, "the kernel refuses perf_event_open: %s%s", strerror(errnum),
	                 advice);
}
