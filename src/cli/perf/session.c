#include "cli/perf/session.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

#include "cli/common/messages.h"
#include "cli/perf/child.h"
#include "perf/record/recorder.h"
#include "perf/trace/tracer.h"

#define SECOND_NS UINT64_C(1000000000)

enum {
	DRAIN_NS = 10000000,
	HURRIED_NS = 2000000,
	FIRST_COST_NS = 500000, // of a trace, until it has been measured
	SWITCHING_NS = 100000,  // what being stopped and woken costs a thread
	MAX_SAVED_TRACES = 4,
};

struct session {
	const struct session_options *options;
	struct collector *collector;
	struct child child;
	struct recorder recorder;
	struct tracer tracer;
	struct buffer records; // that have not been passed on yet
	FILE *perf_data;
	bool is_tracing;
	uint64_t usual_cost; // of a trace, in nanoseconds
	int64_t credit;
};

static uint64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * SECOND_NS + (uint64_t)time.tv_nsec;
}

static uint64_t now(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

static struct pgokit_error *pass_on(struct session *s)
{
	struct cursor in = cursor_new(buffer_contents(&s->records), "the recording", "record"),
		      record;
	struct pgokit_error *err = buffer_error(&s->records);

	in.big_endian = HOST_IS_BIG_ENDIAN;
	if (s->perf_data)
		fwrite(in.next, 1, cursor_left(&in), s->perf_data);
	while (!err && cursor_left(&in) &&
	       !(err = cursor_slice(&in, load_u16(in.next + 6, in.big_endian), &record)))
		err = collector_add(s->collector, record);
	s->records.len = 0;
	return err;
}

static void on_fault(int number)
{
	lookahead_abandon();
	signal(number, SIG_DFL);
	raise(number);
}

static void start_tracing(struct session *s)
{
	struct sigaction action = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };
	struct pgokit_error *err;

	if (!s->options->trace_overhead || recorder_has_branches(&s->recorder))
		return;
	if ((err = tracer_open(&s->tracer, &s->records))) {
		warning(&printed_warnings, "taking no branch traces: %s", err->message);
		error_free(err);
		return;
	}
	sigaction(SIGFPE, &action, NULL);
	sigaction(SIGILL, &action, NULL);
	s->is_tracing = true;
}

// Traces are paid for from a share of the processor time that the samples stand for, so a program
// that mostly waits is not slowed by more than that share either. Each costs the average, as
// otherwise code that is cheap to follow would be favoured.
static struct pgokit_error *trace(struct session *s, uint64_t new_samples)
{
	const struct sample_head *sample = &s->recorder.latest;
	int64_t price = (int64_t)s->usual_cost;
	uint64_t time = new_samples * SECOND_NS / s->recorder.event.sample_freq;

	s->credit += (int64_t)(time * s->options->trace_overhead / 100);
	s->credit = s->credit > MAX_SAVED_TRACES * price ? MAX_SAVED_TRACES * price : s->credit;
	if (!new_samples || s->credit < price)
		return NULL;
	if (!collector_runs_binary(s->collector, sample->pid)) {
		s->credit -= price;
		return NULL;
	}
	uint64_t start = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	bool is_taken = tracer_take(&s->tracer, sample, &s->records);
	struct pgokit_error *err = pass_on(s);
	uint64_t cost = read_clock(CLOCK_PROCESS_CPUTIME_ID) - start;
	if (is_taken)
		s->usual_cost = (7 * s->usual_cost + cost + SWITCHING_NS) / 8;
	s->credit -= is_taken ? price : (int64_t)cost;
	return err;
}

// It varies, so as not to fall into step with the program.
static uint64_t next_pause(const struct session *s, uint64_t new_samples)
{
	bool is_due = s->is_tracing && new_samples && s->credit >= (int64_t)s->usual_cost;
	uint64_t pause = is_due ? HURRIED_NS : DRAIN_NS;

	return pause / 2 + mix_u64(now()) % pause;
}

// False if the recording is to end.
static bool wait_until(struct session *s, uint64_t time, const sigset_t *signals, int *status)
{
	uint64_t pause = time - min_u64(time, now());
	siginfo_t cause;
	int number = sigtimedwait(signals, &cause, &(struct timespec){ .tv_nsec = (long)pause });
	bool is_request = number > 0 && number != SIGCHLD;

	if (!s->options->command)
		return !is_request && !recorder_is_over(&s->recorder);
	// What the terminal sends has reached the command already.
	if (is_request && cause.si_code != SI_KERNEL)
		kill(s->child.pid, number);
	return !child_has_ended(&s->child, false, status);
}

static struct pgokit_error *watch(struct session *s, const sigset_t *signals, int *status)
{
	double duration = s->options->duration;
	uint64_t end = duration > 0 ? now() + (uint64_t)(duration * (double)SECOND_NS) : UINT64_MAX;
	struct pgokit_error *err = NULL;
	uint64_t new_samples = 0;

	for (bool goes_on = true; goes_on && !err;) {
		uint64_t time = min_u64(now() + next_pause(s, new_samples), end);
		goes_on = wait_until(s, time, signals, status) && now() < end;
		new_samples = recorder_drain(&s->recorder, &s->records);
		if (!goes_on)
			recorder_total_lost(&s->recorder, &s->records);
		if (!(err = pass_on(s)) && goes_on && s->is_tracing)
			err = trace(s, new_samples);
	}
	if (s->tracer.refusal && !s->tracer.taken)
		warning(&printed_warnings,
		        "took no branch traces, so the profile is rougher: ptrace: %s; see "
		        "kernel.yama.ptrace_scope and CAP_SYS_PTRACE, or give --trace-overhead=0",
		        strerror(s->tracer.refusal));
	return err;
}

static struct pgokit_error *open_perf_data(struct session *s)
{
	AUTO(buffer_free) struct buffer header = { 0 };

	if (!(s->perf_data = fopen(s->options->perf_data, "we")))
		return error_system(errno, "Could not write %s", s->options->perf_data);
	synthesize_header(&header);
	if (!header.failed)
		fwrite(header.data, 1, header.len, s->perf_data);
	return buffer_error(&header);
}

static struct pgokit_error *start(struct session *s, const sigset_t *old_mask, int *status)
{
	const struct session_options *options = s->options;
	struct pgokit_error *err;
	struct rlimit files;

	if (options->command && (err = child_prepare(&s->child, options->command, old_mask)))
		return err;
	signal(SIGCHLD, SIG_DFL); // If it were ignored, no exit status would be kept.
	// Each thread needs a file for each processor.
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if ((err = recorder_start(&s->recorder, options->command ? s->child.pid : options->pid,
	                          !options->command, options->frequency, &printed_warnings,
	                          &s->records)) ||
	    (options->perf_data && (err = open_perf_data(s))))
		return err;
	start_tracing(s);
	return options->command ? child_release(&s->child, status) : NULL;
}

struct pgokit_error *session_run(const struct session_options *options, struct collector *collector,
                                 int *status)
{
	static const int awaited[] = { SIGCHLD, SIGHUP, SIGINT, SIGTERM };
	struct session s = { .options = options,
		             .collector = collector,
		             .usual_cost = FIRST_COST_NS };
	sigset_t signals, old_mask;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_LEN(awaited); i++) {
		struct sigaction action;
		// Under nohup, a hang-up must go on meaning nothing.
		if (awaited[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) != 0 ||
		    action.sa_handler != SIG_IGN)
			sigaddset(&signals, awaited[i]);
	}
	sigprocmask(SIG_BLOCK, &signals, &old_mask);
	struct pgokit_error *err = start(&s, &old_mask, status);
	if (!err)
		err = watch(&s, &signals, status);
	recorder_free(&s.recorder);
	tracer_free(&s.tracer);
	child_free(&s.child);
	buffer_free(&s.records);
	// A request to stop that came with the command's end has been met.
	while (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0)
		;
	sigprocmask(SIG_SETMASK, &old_mask, NULL);
	if (s.perf_data && (ferror(s.perf_data) | fclose(s.perf_data)) && !err)
		err = error_system(errno, "Could not write %s", options->perf_data);
	return err;
}
