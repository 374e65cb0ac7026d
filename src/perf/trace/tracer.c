// Stopping a thread with PTRACE_INTERRUPT would interrupt its system calls. So the tracer attaches
// without stopping it, and has a timer that fires only in user code send it a signal, which causes
// a ptrace stop. The signal is one that the program ignores, so it does no harm if pgokit is killed
// before it can suppress it.
//
// Each attempt runs on a helper thread of its own. PTRACE_DETACH works only on a stopped thread, so
// the only way to detach from one that never stopped is for the tracing thread to exit.
#include "perf/trace/tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "perf/trace/thread_state.h"

enum {
	TIMER_NS = 20000,  // how long the thread runs before the timer fires
	WAIT_NS = 4000000, // the length of one wait for the thread to stop
	MAX_WAITS = 12,
	// Shorter traces are dropped, because timer samples measure such code better.
	FEWEST_BRANCHES = 100,
};

// Fields of /proc/PID/task/TID/stat, as proc(5) numbers them.
enum {
	STAT_NAME = 2,
	STAT_BLOCKED_SIGNALS = 32,
	STAT_HANDLED_SIGNALS = 34,
};

// The event ID of traces. The kernel numbers its own events from 1, and never gets this far.
static const uint64_t trace_id = UINT64_C(1) << 62;

struct attempt {
	struct tracer *tracer;
	struct sample_head sample;
	int signal;
	size_t branch_count;
};

struct pgokit_error *tracer_open(struct tracer *tracer, struct buffer *out)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.size = sizeof(event),
		.sample_period = 1,
		.sample_type = SYNTHESIZED_FIELDS | PERF_SAMPLE_BRANCH_STACK,
		.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
		.exclude_kernel = true,
		.sample_id_all = true,
	};
	struct pgokit_error *err;

	if (!THREAD_STATE_IS_KNOWN)
		return error_new(ERROR_UNSUPPORTED, "that needs an x86-64 processor");
	if ((err = lookahead_open(&tracer->lookahead)))
		return err;
	if (!(tracer->branches = mem_array(TRACE_BRANCHES, sizeof(*tracer->branches))))
		return error_no_memory();
	synthesize_event(&event, (struct str){ (const char *)&trace_id, sizeof(trace_id) }, out);
	return NULL;
}

// Returns a signal that the thread will ignore. Returns 0 if the thread is not running, or if it
// blocks or handles each of the signals that are suitable.
static int choose_signal(const struct sample_head *sample)
{
	static const int ignored_by_default[] = { SIGURG, SIGWINCH };
	struct str name, fields, field;
	uint64_t taken = 0, mask;
	char path[64], text[1024];

	snprintf(path, sizeof(path), "/proc/%u/task/%u/stat", sample->pid, sample->thread);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	ssize_t len = read(fd, text, sizeof(text));
	close(fd);
	if (len <= 0 || !str_split_last((struct str){ text, (size_t)len }, ')', &name, &fields) ||
	    !str_starts_with(fields, " R"))
		return 0;
	// `fields` starts with a space, so its first field is the empty remainder of the name.
	for (int number = STAT_NAME; str_split(fields, ' ', &field, &fields); number++)
		if ((number == STAT_BLOCKED_SIGNALS || number == STAT_HANDLED_SIGNALS) &&
		    str_to_u64(field, 10, &mask))
			taken |= mask;
	for (size_t i = 0; i < ARRAY_LEN(ignored_by_default); i++)
		if (!(taken >> (ignored_by_default[i] - 1) & 1))
			return ignored_by_default[i];
	return 0;
}

// Starts a one-shot timer that sends `signal` to the thread. Returns a file descriptor for the
// caller to close, or -1.
static int start_timer(pid_t thread, int signal)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.size = sizeof(event),
		.sample_period = TIMER_NS,
		.disabled = true,
		.exclude_kernel = true,
		.exclude_hv = true,
	};
	int fd = (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0 && (fcntl(fd, F_SETOWN_EX, &(struct f_owner_ex){ F_OWNER_TID, thread }) != 0 ||
	                fcntl(fd, F_SETSIG, signal) != 0 || fcntl(fd, F_SETFL, O_ASYNC) != 0 ||
	                ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) != 0)) {
		close(fd);
		return -1;
	}
	return fd;
}

// Returns whether the timer's signal stopped the thread. This waits several times as long as the
// thread is runnable, because on a busy machine it may have to queue for a processor. A stop for
// another signal is left alone, so the thread receives that signal once it is detached.
static bool wait_for_stop(const struct sample_head *sample, int signal)
{
	bool is_running = true;
	siginfo_t cause;
	sigset_t child;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	for (int waits = 0; ptrace(PTRACE_GETSIGINFO, (pid_t)sample->thread, NULL, &cause) != 0;
	     waits++) {
		if (!is_running || waits == MAX_WAITS)
			return false;
		if (sigtimedwait(&child, NULL, &(struct timespec){ .tv_nsec = WAIT_NS }) < 0)
			is_running = choose_signal(sample) == signal;
	}
	// The kernel sends POLL_HUP when a perf event has fired as often as it was armed to.
	return cause.si_signo == signal && cause.si_code == POLL_HUP;
}

static void *run_attempt(void *context)
{
	struct attempt *attempt = context;
	struct tracer *tracer = attempt->tracer;
	pid_t thread = (pid_t)attempt->sample.thread;

	if (ptrace(PTRACE_SEIZE, thread, NULL, NULL) != 0) {
		int cause = errno;

		// EPERM need not mean a lack of permission. It is also the answer for a thread that
		// has just exited, and for one that the previous helper still traces, because
		// pthread_join() returns before the kernel has detached that helper.
		if (!tracer->has_attached && choose_signal(&attempt->sample))
			tracer->refusal = cause;
		return NULL;
	}
	tracer->has_attached = true;
	tracer->refusal = 0;
	int timer = start_timer(thread, attempt->signal);
	if (timer < 0)
		return NULL;
	if (wait_for_stop(&attempt->sample, attempt->signal)) {
		if (thread_state_read(thread, tracer->lookahead.state)) {
			attempt->sample.address = tracer->lookahead.state->general[REGISTER_IP];
			attempt->branch_count =
				lookahead_run(&tracer->lookahead, thread, tracer->branches,
			                      (struct lookahead_limits){ TRACE_BRANCHES,
			                                                 64 * TRACE_BRANCHES })
					.branch_count;
		}
		ptrace(PTRACE_DETACH, thread, NULL, NULL);
	}
	close(timer);
	return NULL;
}

bool tracer_take(struct tracer *tracer, const struct sample_head *sample, struct buffer *out)
{
	struct attempt attempt = { tracer, *sample, choose_signal(sample), 0 };
	pthread_t helper;

	if (!attempt.signal || pthread_create(&helper, NULL, run_attempt, &attempt) != 0)
		return false;
	pthread_join(helper, NULL);
	uint64_t count = attempt.branch_count;
	if (count < FEWEST_BRANCHES)
		return false;
	attempt.sample.id = trace_id;
	attempt.sample.header.size =
		(uint16_t)(sizeof(attempt.sample) + sizeof(count) + count * BRANCH_SIZE);
	buffer_bytes(out, &attempt.sample, sizeof(attempt.sample));
	buffer_bytes(out, &count, sizeof(count));
	// A perf branch stack lists the newest branch first.
	while (count--)
		buffer_bytes(out, &tracer->branches[count], BRANCH_SIZE);
	return true;
}

void tracer_free(struct tracer *tracer)
{
	lookahead_free(&tracer->lookahead);
	free(tracer->branches);
	*tracer = (struct tracer){ 0 };
}
