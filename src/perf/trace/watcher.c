#include "perf/trace/watcher.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"
#include "perf/trace/ring_bytes.h"
#include "perf/trace/task_files.h"
#include "perf/trace/thread_state.h"
#include "perf/trace/thread_stop.h"

enum {
	// This is shorter than the kernel's default time slice, and longer than most traces take.
	SLICE_NS = 600000,
	// A task that preempts another as it wakes is charged no waiting time, or next to none.
	MAX_WAIT_NS = 1000,
	// A thread seldom sleeps if it has done so only as it started, and then this rarely.
	STARTING_SLEEPS = 8,
	RUN_BETWEEN_SLEEPS_NS = 100000000,
};

// The kernel's sched_attr, which older C libraries do not declare.
struct scheduling {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t slice, deadline, period;
};

// A real-time task always preempts an ordinary one. Without that privilege, a task that has slept
// usually does; from Linux 6.12 on, it does if it has the shorter time slice. So that is
// asked for if this fails.
static bool become_real_time(void)
{
	struct scheduling real_time = { sizeof(real_time), SCHED_FIFO, .priority = 1 };
	struct scheduling brief = { sizeof(brief), SCHED_OTHER, .nice = nice(0),
		                    .slice = SLICE_NS };

	if (syscall(SYS_sched_setattr, 0, &real_time, 0) == 0)
		return true;
	syscall(SYS_sched_setattr, 0, &brief, 0);
	return false;
}

bool watcher_enter(struct watcher *w, unsigned processor)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(processor, &only);
	if (sched_setaffinity(0, sizeof(only), &only) != 0)
		return false;
	w->caught_schedule = -1;
	w->is_real_time = become_real_time();
	w->own_schedule = task_open((pid_t)syscall(SYS_gettid), "schedstat");
	return w->own_schedule >= 0;
}

void watcher_leave(struct watcher *w)
{
	close(w->own_schedule);
	if (w->caught_schedule >= 0)
		close(w->caught_schedule);
}

void watcher_get_ready(struct watcher *w)
{
	struct task_schedule own = { 0 };

	task_read_schedule(w->own_schedule, &own);
	w->ready_waited = own.waited;
	w->ready_time = clock_now();
}

// Copies the newest record, and returns whether it is a sample that was taken while we slept.
static bool read_sample(struct watcher *w)
{
	size_t size = sizeof(w->sample);

	ring_copy(w->ring, ring_head(w->ring) - size, size, &w->sample);
	return w->sample.head.header.type == PERF_RECORD_SAMPLE &&
	       w->sample.head.header.size == size && w->sample.head.time >= w->ready_time;
}

// Whether we have had the processor ever since the sample woke us. A kernel that keeps no
// statistics gives zeros.
static bool has_preempted(const struct watcher *w)
{
	struct task_schedule own;

	return task_read_schedule(w->own_schedule, &own) && own.turns &&
	       own.waited - w->ready_waited <= MAX_WAIT_NS;
}

static bool is_still_waiting(int schedule, const struct task_schedule *caught)
{
	struct task_schedule now;

	return task_read_schedule(schedule, &now) && now.turns == caught->turns;
}

static bool is_refused(pid_t thread)
{
	char byte;

	// Permission is checked before the address is.
	return process_vm_readv(thread, &(struct iovec){ &byte, 1 }, 1, &(struct iovec){ NULL, 1 },
	                        1, 0) < 0 &&
	       (errno == EPERM || errno == ENOSYS);
}

static void look_ahead(struct watcher *w)
{
	w->sample.head.address = w->lookahead.state->general[REGISTER_IP];
	w->trace = lookahead_run(&w->lookahead, (pid_t)w->sample.head.thread, w->branches,
	                         (struct lookahead_limits){ TRACE_BRANCHES, TRACE_INSTRUCTIONS });
}

static _Atomic uint32_t *stop_count(const struct watcher *w)
{
	return &w->stops->of[w->sample.head.thread % ARRAY_LEN(w->stops->of)];
}

// Traces the thread again with all of its registers. The first trace stands if that fails.
static void look_ahead_stopped(struct watcher *w)
{
	pid_t thread = (pid_t)w->sample.head.thread;
	struct thread_stop stop = { thread, thread == w->own_child, 0 };

	if (!thread_stop_begin(&stop))
		return;
	++*stop_count(w);
	if (thread_state_read(thread, w->lookahead.state))
		look_ahead(w);
	thread_stop_end(&stop);
}

// Without real-time priority, we can lose the processor just before the stop, which then finds the
// thread wherever it has got to. It must not find it halfway through a long write.
static bool may_risk_stop(const struct watcher *w, const struct task_schedule *thread)
{
	char path[40];

	snprintf(path, sizeof(path), "/proc/%u/status", w->sample.head.thread);
	return w->is_real_time ||
	       read_labelled_number(path, "voluntary_ctxt_switches:") <=
	               *stop_count(w) + STARTING_SLEEPS + thread->ran / RUN_BETWEEN_SLEEPS_NS;
}

// Returns false, with errno set, if the thread has gone or is hidden from us.
static bool read_caught_schedule(struct watcher *w, pid_t thread, struct task_schedule *out)
{
	if (thread == w->caught_thread && task_read_schedule(w->caught_schedule, out))
		return true;
	if (w->caught_schedule >= 0)
		close(w->caught_schedule);
	w->caught_thread = thread;
	w->caught_schedule = task_open(thread, "schedstat");
	return w->caught_schedule >= 0 && task_read_schedule(w->caught_schedule, out);
}

enum watch_outcome watcher_trace(struct watcher *w)
{
	struct task_schedule caught;

	if (!read_sample(w))
		return WATCH_MISSED;
	pid_t process = (pid_t)w->sample.head.pid, thread = (pid_t)w->sample.head.thread;
	if (!read_caught_schedule(w, thread, &caught))
		return errno == EACCES || errno == EPERM ? WATCH_REFUSED : WATCH_UNTRACEABLE;
	if (!has_preempted(w))
		return WATCH_MISSED;
	if (!sampled_state_read(&w->sample, w->lookahead.state))
		return WATCH_UNTRACEABLE;
	look_ahead(w);
	if (!w->trace.instruction_count && is_refused(thread))
		return WATCH_REFUSED;
	bool should_stop = w->trace.needs_registers && thread_stop_is_harmless(process, thread) &&
	                   may_risk_stop(w, &caught);
	if (!is_still_waiting(w->caught_schedule, &caught))
		return WATCH_MISSED;
	if (should_stop)
		look_ahead_stopped(w);
	return WATCH_TRACED;
}
